package hunt

import (
	"slices"
	"sort"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// situation is the state of the lock and of one client, as far as the lock's code can tell it.
// A fault at the same command in the same situation is one placement, whichever play it occurs in.
type situation struct {
	call    history.Func // the one that the client is in; empty between calls
	try     bool
	stale   bool // The call is on a grant that was released already.
	own     tenure
	rival   tenure // the strongest among the other clients'
	sibling tenure // that of another client in its process
	// A lock that several may hold can also tell these.
	reads, rivalReads bool
	holders           int // other than the client
}

// tenure is what a client has of the lock, the weakest first.
type tenure int

const (
	nothing tenure = iota
	asking
	overdue // It has not released, but its lease is over.
	holding
	nested
)

// moment is what the clients of a play are doing at some time.
type moment struct {
	time    time.Duration
	step    int // the one under way, from 0
	changed int // the step in which the lock last changed hands
	calls   []openCall
	grants  []openGrant
}

type openCall struct {
	*timeline.Call
	step  int // in which it was sent
	stale bool
}

type openGrant struct {
	*timeline.Grant
	ends time.Duration // as far as was known then
}

// course is a play's history, as the moments at which something changed.
type course struct {
	moments  []moment
	stepEnds []time.Duration
	hosts    map[string]string // by client
	servers  []history.Server
}

func readCourse(reader *history.Reader) (*course, error) {
	c := &course{moments: []moment{{}}, hosts: map[string]string{}, servers: reader.Header().Servers}
	return c, timeline.New().Read(reader, c.observe)
}

func (c *course) observe(e timeline.Event) {
	now := c.moments[len(c.moments)-1]
	switch e := e.(type) {
	case timeline.Init:
		if !slices.Contains(occupants, e.Client) {
			c.hosts[e.Client] = e.Host
		}
		return
	case timeline.Step:
		if e.Number <= now.step {
			return // a fault's then steps
		}
		now.step, c.stepEnds = e.Number, append(c.stepEnds, e.Time)
	case *timeline.Call:
		if e.Phase == timeline.WorkSent || e.Phase == timeline.WorkDone || slices.Contains(occupants, e.Owner.Name) {
			return
		}
		now.follow(e)
	default:
		return
	}
	now.time = e.At().Time
	c.moments = append(c.moments, now)
}

// follow copies what it changes, since earlier moments share their lists.
func (m *moment) follow(e *timeline.Call) {
	if e.Outcome == history.Invoke {
		m.calls = append(slices.Clip(m.calls), openCall{e, m.step, e.Grant != nil && e.Grant.Forgotten})
	} else {
		m.calls = slices.DeleteFunc(slices.Clone(m.calls), func(open openCall) bool { return open.Sent == e.Sent })
	}
	leased := e.Phase == timeline.Granted || e.Phase == timeline.ClaimMade && e.F == history.Extend && !e.Grant.Forgotten
	if leased || e.Phase == timeline.ReleaseDone {
		m.grants = slices.DeleteFunc(slices.Clone(m.grants), func(g openGrant) bool { return g.Grant == e.Grant })
	}
	if ends := e.Time + e.Owner.TTL; leased && e.Owner.Renews {
		m.grants = append(m.grants, openGrant{e.Grant, never})
	} else if leased {
		m.grants = append(m.grants, openGrant{e.Grant, ends - e.Owner.TTL/4})
	}
	if e.Phase == timeline.ReleaseSent && !e.Grant.Forgotten {
		m.changed = m.step
	}
}

// at returns the last moment that is no later than a time.
func (c *course) at(t time.Duration) moment {
	m := c.moments[sort.Search(len(c.moments), func(i int) bool { return c.moments[i].time > t })-1]
	m.time = t
	return m
}

// length returns how long a step took.
func (c *course) length(step int) time.Duration {
	if step < 1 || step >= len(c.stepEnds) {
		return 0
	}
	return c.stepEnds[step] - c.stepEnds[step-1]
}

// callOn returns the latest open call in a process.
func (c *course) callOn(host string, m moment) (openCall, bool) {
	for _, call := range slices.Backward(m.calls) {
		if c.hosts[call.Owner.Name] == host {
			return call, true
		}
	}
	return openCall{}, false
}

// situationOf returns a client's situation between calls.
func (c *course) situationOf(client string, m moment) (s situation) {
	for other, host := range c.hosts {
		has := m.tenureOf(other, other == client)
		if other != client && has >= holding {
			s.holders, s.rivalReads = s.holders+1, s.rivalReads || m.reads(other)
		}
		switch {
		case other == client:
			s.own, s.reads = has, m.reads(client)
		case host == c.hosts[client]:
			s.sibling = max(s.sibling, has)
		default:
			s.rival = max(s.rival, min(has, holding))
		}
	}
	return s
}

// tenureOf takes another client's release as done once it is sent, since a waiter may act on it before the answer.
func (m moment) tenureOf(client string, own bool) (has tenure) {
	for _, g := range m.grants {
		releasing := slices.ContainsFunc(m.calls, func(c openCall) bool { return c.Grant == g.Grant && c.F == history.Release })
		switch {
		case g.Owner.Name != client || releasing && !own:
		case m.time > g.ends:
			has = max(has, overdue)
		case has >= holding:
			has = nested
		default:
			has = holding
		}
	}
	if has == nothing && slices.ContainsFunc(m.calls, func(c openCall) bool { return c.Owner.Name == client && c.F == history.Acquire }) {
		return asking
	}
	return has
}

// reads reports whether a client holds the lock, or asks for it, as a reader.
func (m moment) reads(client string) bool {
	shared := func(g *timeline.Grant) bool { return g != nil && g.Shared && g.Owner.Name == client }
	return slices.ContainsFunc(m.grants, func(g openGrant) bool { return shared(g.Grant) }) ||
		slices.ContainsFunc(m.calls, func(c openCall) bool { return shared(c.Grant) })
}
