package history

import (
	"cmp"
	"fmt"
	"hash/maphash"
)

const mendGrant = `put one id on the acquire's invoke, its answer and all later calls on that grant, or leave "grant" out of them all`

// standing is what became of the acquires with one process, key and grant id.
type standing uint8

const (
	neverAsked standing = iota
	ungranted           // the latest acquire is open, was refused or has an unknown outcome
	granted             // it may have been released since
	doubled             // it was granted twice over, and then released once
)

// hold is a grant whose process has not called release.
type hold struct {
	key   string
	line  int64
	depth int // above 1 if it was granted again while held
	lost  bool
}

// grantCheck follows the grants of a converted log. A stale handle may be used at any
// later time, so each is remembered, as a hash to keep a long log small.
type grantCheck struct {
	seed        maphash.Seed
	standings   map[uint64]standing
	keysGranted map[string]bool

	earlyNote, twiceNote string
}

func newGrantCheck() grantCheck {
	return grantCheck{seed: maphash.MakeSeed(), standings: map[uint64]standing{}, keysGranted: map[string]bool{}}
}

func (c *grantCheck) hash(e *Event) uint64 {
	return maphash.Comparable(c.seed, [...]string{e.Process, e.Key, e.Grant})
}

func (c *grantCheck) standingOf(e *Event) standing { return c.standings[c.hash(e)] }

// send takes the invoke of a call on the lock.
func (c *grantCheck) send(p *process, e *Event) (standing, error) {
	h, holds := p.holds[e.Handle()]
	switch {
	case holds && h.key != e.Key:
		return 0, fmt.Errorf(`the grant %.40q is of the key %.40q (line %d), not of %.40q: give each acquire its own "grant"`, e.Grant, h.key, h.line, e.Key)
	case e.F == Acquire:
		p.firstAsk = cmp.Or(p.firstAsk, e.Line)
		return ungranted, nil
	case !holds:
		return c.sendWithoutHold(p, e)
	case e.F == Release:
		c.release(p, e, h)
	}
	return granted, nil
}

func (c *grantCheck) release(p *process, e *Event, h hold) {
	if h.depth--; h.depth > 0 && p.reentrant && e.Grant == "" {
		p.holds[e.Handle()] = h
		return
	}
	delete(p.holds, e.Handle())
	if p.namedGrants[e.Key] == h.line {
		delete(p.namedGrants, e.Key)
	}
	if h.depth > 0 {
		c.standings[c.hash(e)] = doubled
	}
}

// sendWithoutHold takes a check, extend or release that matches no grant now held.
func (c *grantCheck) sendWithoutHold(p *process, e *Event) (standing, error) {
	s := c.standingOf(e)
	if _, asking := p.open[callID{Acquire, e.Handle()}]; asking && s == neverAsked {
		s = ungranted
	}
	switch {
	case s == neverAsked && e.Grant != "":
		return s, fmt.Errorf(`the %s names the grant %.40q, but no acquire of %.40q by %.40q has that id: %s; if the acquire came before the log begins, leave its calls out`,
			e.F, e.Grant, e.Key, e.Process, mendGrant)
	case s == doubled && e.F == Release:
		return s, fmt.Errorf(`%.40q was granted %.40q twice over, and its releases cannot be told apart: `+
			`give each thread its own "process" or each acquire its own "grant", or declare the cap "reentrant" in an init event`, e.Process, e.Key)
	case e.Grant == "" && p.namedGrants[e.Key] > 0:
		return s, fmt.Errorf(`the %s has no "grant", but the acquire on line %d has one: %s`, e.F, p.namedGrants[e.Key], mendGrant)
	}
	return s, nil
}

// settle takes the answer to a call on the lock.
func (c *grantCheck) settle(p *process, e *Event, sent openCall) error {
	switch {
	case e.F == Acquire && e.Type == OK:
		c.grant(p, e, sent)
	case e.F == Acquire:
		if _, holds := p.holds[e.Handle()]; !holds {
			c.standings[c.hash(e)] = ungranted
		}
	case e.Type == Fail && e.F != Release:
		if h, holds := p.holds[e.Handle()]; holds && h.line < sent.line {
			h.lost = true
			p.holds[e.Handle()] = h
		}
	case e.Type != OK:
	case sent.standing == neverAsked && !p.wasGranted && !c.keysGranted[e.Key]:
		c.earlyNote = cmp.Or(c.earlyNote, fmt.Sprintf("the %s on line %d is about a hold from before the log begins, and such holds are not judged", e.F, sent.line))
	case sent.standing == neverAsked:
		return fmt.Errorf(`the %s succeeds, but %.40q has not asked for %.40q: give it the "process" and "key" of its acquire; `+
			`if that came before the log begins, leave its calls out`, e.F, e.Process, e.Key)
	case sent.standing == ungranted && e.F != Release:
		return fmt.Errorf("the %s says that %.40q holds %.40q, but its acquire was not answered ok before line %d: log the acquire's ok, or leave the %[1]s out",
			e.F, e.Process, e.Key, sent.line)
	}
	return nil
}

func (c *grantCheck) grant(p *process, e *Event, sent openCall) {
	c.standings[c.hash(e)] = granted
	if sent.life != p.life {
		return
	}
	h := p.holds[e.Handle()]
	if h.lost && !p.reentrant {
		h.depth = 0
	}
	if h.depth > 0 && !p.reentrant && c.twiceNote == "" {
		c.twiceNote = fmt.Sprintf(`on line %d, %.40q is granted %.40q again without a release; the grants of one process never conflict, so give each thread its own "process"`,
			e.Line, e.Process, e.Key)
	}
	p.holds[e.Handle()] = hold{key: e.Key, line: e.Line, depth: h.depth + 1}
	p.wasGranted, c.keysGranted[e.Key] = true, true
	if e.Grant != "" {
		p.namedGrants[e.Key] = e.Line
	} else {
		delete(p.namedGrants, e.Key)
	}
}
