package hunt

import (
	"maps"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// call is what one step of a play asks of the lock, and the state that it meets. It is
// worked out once for each step. A step that makes no call has no kind.
type call struct {
	client   string
	kind     history.Func // A run counts as an acquire.
	until    workloads.Point
	wait     span.Span
	whole    bool // It is a run, which goes on to its release.
	stale    bool
	otherKey bool

	depths map[string]int // each client's acquires that have had no release before it
	busy   []string       // the clients that hold the lock or are asking for it, in the order in which they get it
}

func callOf(step scenarios.Step) call {
	switch s := step.(type) {
	case scenarios.Acquire:
		return call{client: s.Client, kind: history.Acquire, until: s.Until, wait: s.Wait, otherKey: s.Key != ""}
	case scenarios.Run:
		return call{client: s.Client, kind: history.Acquire, until: s.Until, wait: s.Wait, otherKey: s.Key != "", whole: true}
	case scenarios.Release:
		return call{client: s.Client, kind: history.Release, stale: s.Stale}
	case scenarios.Extend:
		return call{client: s.Client, kind: history.Extend, stale: s.Stale}
	case scenarios.Check:
		return call{client: s.Client, kind: history.Check, stale: s.Stale}
	case scenarios.Keep:
		return call{client: s.Client, kind: history.Check, whole: true}
	case scenarios.Cancel:
		return call{client: s.Client, kind: history.Cancel}
	}
	return call{}
}

// callsOf follows a play, whose clients are named in the order in which they get the lock.
func callsOf(s *scenarios.Scenario) (calls []call) {
	depths, asking := map[string]int{}, map[string]bool{}
	for _, step := range s.Steps {
		c := callOf(step)
		c.depths = maps.Clone(depths)
		c.busy = slices.DeleteFunc(slices.Clone(s.Clients), func(client string) bool { return depths[client] <= 0 })
		switch calls = append(calls, c); {
		case c.kind == history.Acquire && !c.whole:
			if !asking[c.client] { // Or else the step only waits for the answer.
				depths[c.client]++
			}
			asking[c.client] = c.until == workloads.Queued
		case c.kind == history.Acquire && c.until != "":
			depths[c.client] = 1
		case c.kind == history.Acquire, c.kind == history.Release && !c.stale:
			depths[c.client]--
		}
	}
	return calls
}

// asks reports whether the call begins an acquire by the client.
func (c call) asks(client string) bool {
	return c.client == client && c.kind == history.Acquire && !slices.Contains(c.busy, client)
}

// leases reports whether the call gives the client a new lease at once.
func (c call) leases(client string) bool {
	return c.client == client && !c.stale && (c.kind == history.Extend || c.asks(client) && c.until != workloads.Queued && len(c.busy) == 0)
}

// rivalHolder returns the client that holds the lock before the call, unless that is the given one.
func (c call) rivalHolder(client string) string {
	if len(c.busy) > 0 && c.busy[0] != client {
		return c.busy[0]
	}
	return ""
}

// plainRefusal reports whether the story waits at a step for an acquire that one holder
// keeps out. After a stale call, a wrong grant would be put down to that call.
func (p *play) plainRefusal(step int) bool {
	c := p.calls[step]
	return c.asks(c.client) && c.until != workloads.Queued && !c.otherKey && len(c.busy) == 1 &&
		!slices.ContainsFunc(p.calls[:step], func(earlier call) bool { return earlier.stale })
}

// outstays reports whether a rival waits out the lease that a step begins or extends.
func (p *play) outstays(step int, settings *scenarios.Settings) bool {
	if c := p.calls[step]; step+1 == len(p.calls) || !c.leases(c.client) {
		return false
	}
	next := p.calls[step+1]
	return next.until != workloads.Queued && settings.Length(next.wait) > settings.TTL
}
