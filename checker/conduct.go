package checker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
)

// maxDoubts keeps a run in which everything went wrong readable.
const maxDoubts = 10

// conduct checks that the run did what it set out to do.
type conduct struct {
	w        *world
	found    []string
	more     int64
	steps    int
	finished int
	sawEnd   bool
	unproven map[int]string // faults not yet seen to bite

	unknowns, orphans skipped
}

// skipped counts events of one sort that could not be judged.
type skipped struct {
	n    int64
	line int64
	f    history.Func
}

func (s *skipped) add(e *event) {
	if s.n++; s.n == 1 {
		s.line, s.f = e.Line, e.F
	}
}

func newConduct(w *world) *conduct { return &conduct{w: w, unproven: map[int]string{}} }

func (c *conduct) observe(e *event) {
	switch {
	case e.phase == unknown:
		c.unknowns.add(e)
	case e.phase == orphan && e.Type != history.Info:
		c.orphans.add(e)
	case e.phase != aside:
	case e.F == history.Start:
		c.steps = e.Value.Steps
	case e.F == history.Step:
		c.finished++
		if e.Error != "" {
			c.doubt("step %d%s did not fire: %s", e.Value.Step, parenthesis(e.Value.Text), e.Error)
		}
	case e.F == history.End:
		c.sawEnd = true
		if e.Error != "" {
			c.doubt("the run did not finish: %s", e.Error)
		}
	case e.F == history.Fault:
		c.observeFault(e)
	}
}

func (c *conduct) observeFault(e *event) {
	v := e.Value
	switch e.Type {
	case history.Invoke:
		c.unproven[v.Fault] = cmp.Or(v.Text, v.Kind)
	case history.Fail:
		c.doubt("fault %d%s did not bite: %s", v.Fault, parenthesis(c.unproven[v.Fault]), cmp.Or(e.Error, v.Text, "no evidence"))
		fallthrough
	case history.OK:
		delete(c.unproven, v.Fault)
	}
}

func (c *conduct) doubt(format string, args ...any) {
	if len(c.found) < maxDoubts {
		c.found = append(c.found, fmt.Sprintf(format, args...))
	} else {
		c.more++
	}
}

// doubts is called once, at the end.
func (c *conduct) doubts() []string {
	if !c.w.now.happened() {
		c.doubt("the history has no events")
	}
	if c.w.scripted {
		if !c.sawEnd {
			c.doubt("the history stops before the run's end")
		}
		if c.finished < c.steps {
			c.doubt("only %d of %s ran", c.finished, count(int64(c.steps), "step"))
		}
		for _, n := range slices.Sorted(maps.Keys(c.unproven)) {
			c.doubt("fault %d%s was not seen to bite", n, parenthesis(c.unproven[n]))
		}
		if c.orphans.n > 0 {
			c.doubt("line %d completes a %s that was never invoked", c.orphans.line, c.orphans.f)
		}
	}
	if c.more > 0 {
		return append(c.found, fmt.Sprintf("and %d more", c.more))
	}
	return c.found
}

// notes adds to the reader's. Only a newer version's run has an unknown "f": in a converted log it is an error.
func (c *conduct) notes(r *history.Reader) []string {
	notes := r.Notes()
	if s := c.unknowns; s.n > 0 {
		notes = append(notes, fmt.Sprintf("skipped %s with an unknown \"f\", first %q on line %d", count(s.n, "event"), s.f, s.line))
	}
	return notes
}

func parenthesis(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
