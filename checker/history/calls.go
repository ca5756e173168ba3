package history

import (
	"fmt"
	"slices"
	"time"
)

type callID struct {
	f Func
	Handle
}

// openCall is an invoke that has yet to be answered.
type openCall struct {
	line         int64
	time         time.Duration
	key          string
	life         int
	waits, token bool
	standing     standing // of the grant that it is about, when it was sent
}

// process is what a converted log has shown of one client.
type process struct {
	name        string
	open        map[callID]openCall
	holds       map[Handle]hold
	namedGrants map[string]int64 // by key, the line of its latest hold, if that has an id
	life        int              // how often it has exited
	firstAsk    int64            // the line of its first acquire

	reentrant, hasTTL, wasGranted bool
}

// callCheck makes sure that each answer belongs to one invoke, and each call to one grant.
type callCheck struct {
	processes map[string]*process
	grantCheck
}

func newCallCheck() *callCheck {
	return &callCheck{processes: map[string]*process{}, grantCheck: newGrantCheck()}
}

func (c *callCheck) processOf(e *Event) *process {
	p := c.processes[e.Process]
	if p == nil {
		p = &process{name: e.Process, open: map[callID]openCall{}, holds: map[Handle]hold{}, namedGrants: map[string]int64{}}
		c.processes[e.Process] = p
	}
	return p
}

// aside takes an event that is no call.
func (c *callCheck) aside(e *Event) error {
	switch p := c.processOf(e); e.F {
	case Init:
		p.hasTTL, p.reentrant = e.Value.TTL > 0, slices.Contains(e.Value.Caps, "reentrant")
	case Exit:
		p.life++
		clear(p.holds)
		clear(p.namedGrants)
	case Queued, Cancel:
		if _, open := p.open[callID{Acquire, e.Handle()}]; !open && c.standingOf(e) == neverAsked {
			return fmt.Errorf(`%q is about an acquire, but %.40q has invoked none with this "key" and "grant": log that first, or leave the event out`, e.F, e.Process)
		}
	}
	return nil
}

func (c *callCheck) invoke(e *Event) error {
	p, id := c.processOf(e), callID{e.F, e.Handle()}
	if earlier, open := p.open[id]; open && earlier.life == p.life {
		return fmt.Errorf(`%.40q invokes %s while the one on line %d is unanswered, so their answers cannot be told apart: `+
			`give each thread its own "process" or each acquire its own "grant", or end the first call with an info`, e.Process, e.F, earlier.line)
	}
	call := openCall{line: e.Line, time: e.Time, key: e.Key, life: p.life, waits: e.Value.Wait > 0, token: e.Token != ""}
	var err error
	if roleOf(e.F) == lockCall {
		call.standing, err = c.send(p, e)
	}
	p.open[id] = call
	return err
}

// answer returns the invoke that e answers.
func (c *callCheck) answer(e *Event) (openCall, error) {
	p, id := c.processOf(e), callID{e.F, e.Handle()}
	call, open := p.open[id]
	switch {
	case !open:
		return call, unmatched(p, e)
	case call.key != e.Key:
		return call, fmt.Errorf(`the %s has the key %.40q, but %.40q on line %d: give an invoke and its answer the same "key"`, e.F, e.Key, call.key, call.line)
	case e.F == Acquire && e.Type == OK && call.token && e.Token == "":
		return call, fmt.Errorf(`the "token" is on the invoke on line %d, where it does not count: put it on the acquire's ok`, call.line)
	}
	delete(p.open, id)
	if roleOf(e.F) != lockCall {
		return call, nil
	}
	return call, c.settle(p, e, call)
}

// unmatched explains an answer that has no invoke, by an open call that differs from it in one field.
func unmatched(p *process, e *Event) error {
	var nearest int64
	var differs string
	for id, call := range p.open {
		sameF, sameKey, sameGrant := id.f == e.F, call.key == e.Key, id.Handle == HandleOf(e.Grant, call.key)
		switch {
		case call.line < nearest:
		case sameF && sameKey:
			nearest, differs = call.line, "grant"
		case sameF && sameGrant:
			nearest, differs = call.line, "key"
		case sameKey && sameGrant:
			nearest, differs = call.line, "f"
		}
	}
	problem := fmt.Sprintf("the %s by %.40q is answered %s, but has no invoke", e.F, e.Process, e.Type)
	const mend = `log an invoke with the same "process" before each answer, and keep it first if their times are equal`
	switch differs {
	case "":
		return fmt.Errorf("%s: %s", problem, mend)
	case "grant":
		return fmt.Errorf(`%s with the same "grant" (see line %d): %s`, problem, nearest, mendGrant)
	}
	return fmt.Errorf("%s: %s; if it answers line %d, give both the same %q", problem, mend, nearest, differs)
}

// ttlNote names a client that lacks a TTL although another has one, since one
// init is easily taken to speak for all.
func (c *callCheck) ttlNote() string {
	var first *process
	declared := false
	for _, p := range c.processes {
		declared = declared || p.hasTTL
		if !p.hasTTL && p.firstAsk > 0 && (first == nil || p.firstAsk < first.firstAsk) {
			first = p
		}
	}
	if !declared || first == nil {
		return ""
	}
	return fmt.Sprintf("%.40q has no TTL: an init event speaks only for its own process", first.name)
}
