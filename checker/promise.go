package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// promises holds a lock to its grants: each promises that nobody else is granted its
// room until its release, or the end of its lease. That needs no claim from the first
// holder, which a lock whose check asks the server would never make.
type promises struct {
	w       *world
	pending []*timeline.Grant // those that found no room, which a later line with the same time may still excuse
	// extending holds those that are explained unless the first grant's open extend succeeds.
	extending map[*timeline.Grant]overtaking
	broken    suspects
	doubt     string // the first overtaking that proves nothing, yet may be a broken promise
}

// overtaking is a grant that came before another owner's had been released.
type overtaking struct{ first, second *timeline.Grant }

// advance settles the pending overtakings once the time has moved past them.
func (p *promises) advance(now time.Duration) {
	if len(p.pending) > 0 && now > p.pending[0].Granted.Time {
		p.settle()
	}
}

func (p *promises) observe(e *timeline.Call) {
	p.advance(e.Time)
	if o, ok := p.extending[e.Grant]; ok && (e.Phase == timeline.ClaimMade || e.Phase == timeline.ClaimDenied || e.Phase == timeline.ClaimUnknown) {
		// The lease that seemed to have ended was being extended, and that worked.
		if delete(p.extending, e.Grant); e.Phase == timeline.ClaimMade && o.second.Granted.Time+p.w.Tick < e.Sent.Time+e.Owner.TTL*9/10 {
			p.doubt = cmp.Or(p.doubt, o.doubt())
		}
	}
	if e.Phase == timeline.Granted && e.Key.Full(e.Grant.Whole) {
		p.pending = append(p.pending, e.Grant)
	}
}

func (p *promises) settle() {
	for _, second := range p.pending {
		if len(p.broken.list) < maxSuspects {
			p.judge(second)
		}
	}
	p.pending = p.pending[:0]
}

// judge sorts the earlier holders by how surely they still had the lock, and finds the surest that leave a grant no room.
func (p *promises) judge(second *timeline.Grant) {
	var proved, unexplained, extending []*timeline.Grant
	for _, first := range slices.Backward(second.Key.Unreleased) {
		switch o := (overtaking{first, second}); {
		case first.Granted.Line >= second.Granted.Line:
		case p.explained(o):
			if first.Extending && !o.concurrent() {
				extending = append(extending, first)
			}
		case p.proved(o):
			proved = append(proved, first)
		default:
			unexplained = append(unexplained, first)
		}
	}
	// rivals returns the few among some holders that leave the grant no room, or none.
	rivals := func(holders ...[]*timeline.Grant) []*timeline.Grant {
		all := slices.DeleteFunc(slices.Concat(holders...), func(g *timeline.Grant) bool {
			return (g.Whole || second.Whole) && g.Owner == second.Owner || !g.Whole && !second.Whole && p.w.Permits == 0
		})
		if all = append([]*timeline.Grant{second}, all...); !crowdOf(all).over(&p.w.Room) {
			return nil
		}
		return slices.DeleteFunc(fewest(all, &p.w.Room), func(g *timeline.Grant) bool { return g == second })
	}
	if firsts := rivals(proved); firsts != nil {
		p.suspect(firsts, second)
	} else if firsts = rivals(proved, unexplained); firsts != nil {
		p.doubt = cmp.Or(p.doubt, overtaking{firsts[len(firsts)-1], second}.doubt())
	} else if rivals(proved, unexplained, extending) != nil {
		for _, first := range extending {
			p.extending[first] = overtaking{first, second}
		}
	}
}

// concurrent reports whether the server may have given the two grants in the other order.
func (o overtaking) concurrent() bool { return o.second.Asked.Time <= o.first.Granted.Time }

// explained reports whether one of the grants may well have ended before the other began.
func (p *promises) explained(o overtaking) bool {
	first, second := o.first, o.second
	switch {
	case first.Lost.Happened() && first.Lost.Time < second.Asked.Time:
		return true
	case p.mayHaveEnded(first, second.Granted.Time):
		return true
	case second.Released.Happened() && second.Released.Time <= first.Granted.Time: // The second came and went within one tick of the log's clock.
		return true
	}
	return o.concurrent() && !second.Calm && p.mayHaveEnded(second, first.Granted.Time)
}

// mayHaveEnded reports whether a sound lock could have let a grant's lease end by t.
func (p *promises) mayHaveEnded(g *timeline.Grant, t time.Duration) bool {
	o := g.Owner
	if o.Renews || o.Connection {
		// A claim shows that the holder came through the faults that ended a whole lease before it.
		faults := p.w.FaultsOn(o, max(g.Asked.Time, g.Claimed.Time)-o.TTL)
		if o.Connection && slices.ContainsFunc(faults, (*timeline.Fault).ClosesConnections) {
			return true
		}
		if o.Renews {
			return len(faults) > 0 && t >= max(faults[0].Began.Time, g.Asked.Time)+o.TTL/4
		}
	}
	// Servers round a lease, and a log rounds its times.
	t += p.w.Tick
	return o.TTL > 0 && t >= g.LeaseAsked+o.TTL-o.TTL/50 && (g.Folded || t >= p.answerSent(g)+o.TTL-o.TTL/10) && p.w.Tick <= o.TTL/10
}

// answerSent returns the earliest time at which the server may have begun a grant's lease, but for stalls.
func (p *promises) answerSent(g *timeline.Grant) time.Duration {
	sent := g.LeaseGiven
	for _, f := range p.w.FaultsOn(g.Owner, g.LeaseAsked) {
		switch {
		case f.Began.Time > g.LeaseGiven || f.Class == history.ClockClass:
		case f.Kind == "latency" && f.Delay > 0:
			sent = max(sent-4*f.Delay, min(sent, f.Began.Time)) // an acquire may take a few round trips
		default:
			sent = min(sent, f.Began.Time)
		}
	}
	return sent
}

// proved reports whether only a broken promise, or a stall, accounts for an overtaking.
func (p *promises) proved(o overtaking) bool {
	first, second := o.first, o.second
	if first.Lost.Happened() || first.Extending || !p.stands(first, second.Granted.Time) {
		return false
	}
	if !first.Owner.Watched {
		// A converted log says nothing of pauses, so the leases alone must rule them out.
		return !first.Owner.Renews && (!o.concurrent() || first.Granted.Time < second.SurelyLeased())
	}
	return first.Calm && (second.Calm || !o.concurrent())
}

// stands reports whether a grant's promise surely covers t.
func (p *promises) stands(g *timeline.Grant, t time.Duration) bool {
	o := g.Owner
	if !o.Renews && !o.Connection {
		return g.LeasedAt(t)
	}
	// After most faults a client may give up its session, and so its lock, of its own accord.
	faults := p.w.FaultsOn(o, g.Asked.Time-o.TTL)
	for _, f := range faults {
		asleep := f.Class == "pause" && !f.OnNodes
		unnoticed := f.OnNodes && !o.Connection && (f.Class == "amnesia" || f.Class == history.ClockClass)
		if !asleep && !unnoticed || t >= f.Began.Time+o.TTL/4 {
			return false
		}
	}
	return len(faults) < timeline.EnoughFaults && g.LeasedAt(t)
}

func (p *promises) suspect(firsts []*timeline.Grant, second *timeline.Grant) {
	slices.Reverse(firsts)
	from, ttl := second.Granted.Time, firsts[0].Owner.TTL
	for _, first := range firsts {
		if from = min(from, first.LeaseAsked); first.Owner.Renews {
			from = min(from, first.Asked.Time-ttl)
		}
		if (overtaking{first, second}).concurrent() {
			from = min(from, second.Asked.Time)
		}
	}
	p.broken.add(from, ttl, func() *Witness {
		first, key := firsts[0], second.Key
		summary := fmt.Sprintf("%s was granted %q%s %s after %s, which had not released it and was still within its lease",
			second.Owner, key.Name, second.Purpose(), timeline.Round(second.Granted.Time-first.Granted.Time), first.Owner)
		if !first.Whole && !second.Whole {
			summary = fmt.Sprintf("%s was granted %q while all its %d permits were with %s, unreleased and within their leases",
				second.Owner, key.Name, key.Room().Permits, ownersOf(firsts))
		}
		w := newWitness(key, second.Granted.Time, second.Granted.Time, "%s", summary).about(firsts...).about(second)
		for _, g := range firsts {
			w.citeGrant(g)
		}
		return w.cite(first.Asked, "%s asks for the lock, whose TTL is %s", first.Owner, ttl).
			cite(second.Asked, "%s asks for the lock%s", second.Owner, second.Purpose()).
			cite(second.Granted, "%s is granted the lock too", second.Owner)
	})
}

func (o overtaking) doubt() string {
	first, second := o.first, o.second
	text := fmt.Sprintf("%s was granted the lock (line %d) before %s had released it (granted on line %d)",
		second.Owner, second.Granted.Line, first.Owner, first.Granted.Line)
	switch {
	case first.Owner.Watched:
		return text + ", earlier than its lease should have ended; a fault or a late answer may explain that"
	case first.Owner.TTL == 0:
		return text + ", and nothing says whether both held it: log a check before each release, and the TTL in an init event"
	}
	return text + ", and nothing says whether both held it: log a check before each release"
}

// verdict gives the result if any promise was, or may have been, broken.
func (p *promises) verdict() (Result, bool) {
	p.settle()
	if result, found := p.broken.verdict(); found || p.doubt == "" {
		return result, found
	}
	return inconclusive("%s", p.doubt), true
}
