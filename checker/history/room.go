package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The modes of an acquire. With none, it is exclusive.
const (
	Shared    = "shared"
	Exclusive = "exclusive"
)

var modeWords = vocabulary{{Shared, "read reader reading r s rlock"}, {Exclusive, "write writer writing w x"}}

// roomCheck makes sure that a converted log says plainly how many may hold its locks.
// A reader that was taken for a writer, or a semaphore for a mutex, would refute a sound lock.
type roomCheck struct {
	permits     int
	permitsLine int64
	firstAsk    int64
	shared      map[string]bool // whether each process that had an init declared the cap
	anyShared   bool
}

func (c *roomCheck) admit(e *Event) error {
	switch {
	case e.F == Init:
		return c.declare(e)
	case e.F == Acquire && e.Type == Invoke:
		c.firstAsk = cmp.Or(c.firstAsk, e.Line)
		return c.ask(e)
	}
	return nil
}

func (c *roomCheck) declare(e *Event) error {
	v := &e.Value
	c.shared[e.Process] = slices.Contains(v.Caps, Shared)
	c.anyShared = c.anyShared || c.shared[e.Process]
	switch {
	case v.Permits == 0 && !slices.Contains(v.Caps, "counting"):
		return nil
	case v.Permits < 1:
		return errors.New(`a semaphore needs at least one permit: write how many it has as "value":{"permits":…} in each init`)
	case c.permits == 0 && c.firstAsk > 0:
		return fmt.Errorf(`the permits are declared after the acquire on line %d: put an init with "value.permits" before the first acquire`, c.firstAsk)
	case c.permits > 0 && v.Permits != c.permits:
		return fmt.Errorf("the semaphore has %d permits here, and %d on line %d: check each size of semaphore in a log of its own", v.Permits, c.permits, c.permitsLine)
	}
	c.permits, c.permitsLine = v.Permits, e.Line
	return nil
}

func (c *roomCheck) ask(e *Event) error {
	mode := strings.ToLower(string(e.Value.Mode))
	switch declared, hadInit := c.shared[e.Process]; {
	case mode == "" || mode == Exclusive:
	case mode != Shared && (c.anyShared || modeWords.meant(mode) == Shared):
		return fmt.Errorf(`unknown "value.mode" %.40q: write shared or exclusive%s`, e.Value.Mode, modeWords.hint(mode))
	case mode == Shared && (hadInit && !declared || c.permits > 0 && !c.anyShared):
		return fmt.Errorf(`the acquire is shared, but %.40q has not declared the cap "shared": add that to "value.caps" in its init`, e.Process)
	}
	e.Value.Mode = Word(mode)
	return nil
}
