package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// promises holds a lock to its grants: each promises that nobody else is granted the
// lock until its release, or the end of its lease. That needs no claim from the first
// holder, which a lock whose check asks the server would never make.
type promises struct {
	w       *world
	pending []overtaking // a later line with the same time may still excuse them
	// extending holds those that are explained unless the first grant's open extend succeeds.
	extending map[*grant]overtaking
	broken    suspects
	doubt     string // the first overtaking that proves nothing, yet may be a broken promise
}

// overtaking is a grant that came before another owner's had been released.
type overtaking struct{ first, second *grant }

func (p *promises) observe(e *event) {
	if len(p.pending) > 0 && e.Time > p.pending[0].second.granted.Time {
		p.settle()
	}
	if o, ok := p.extending[e.grant]; ok && (e.phase == claimMade || e.phase == claimDenied || e.phase == claimUnknown) {
		// The lease that seemed to have ended was being extended, and that worked.
		if delete(p.extending, e.grant); e.phase == claimMade && o.second.granted.Time+p.w.tick < e.sent.Time+e.owner.ttl*9/10 {
			p.doubt = cmp.Or(p.doubt, o.doubt())
		}
	}
	if e.phase != askGranted {
		return
	}
	for _, first := range e.key.unreleased {
		if first.open() && first.owner != e.owner {
			p.pending = append(p.pending, overtaking{first, e.grant})
		}
	}
}

func (p *promises) settle() {
	for _, o := range p.pending {
		switch {
		case !o.first.open():
		case p.explained(o):
			if o.first.extending && !o.concurrent() {
				p.extending[o.first] = o
			}
		case p.proved(o):
			p.suspect(o)
		case p.doubt == "":
			p.doubt = o.doubt()
		}
	}
	p.pending = p.pending[:0]
}

// concurrent reports whether the server may have given the two grants in the other order.
func (o overtaking) concurrent() bool { return o.second.asked.Time <= o.first.granted.Time }

// explained reports whether one of the grants may well have ended before the other began.
func (p *promises) explained(o overtaking) bool {
	first, second := o.first, o.second
	switch {
	case first.lost.happened() && first.lost.Time < second.asked.Time:
		return true
	case p.mayHaveEnded(first, second.granted.Time):
		return true
	case second.released.happened() && second.released.Time <= first.granted.Time: // all within one tick of the log's clock
		return true
	}
	return o.concurrent() && !second.calm && p.mayHaveEnded(second, first.granted.Time)
}

// mayHaveEnded reports whether a sound lock could have let a grant's lease end by t.
func (p *promises) mayHaveEnded(g *grant, t time.Duration) bool {
	o := g.owner
	if o.renews || o.connection {
		// A claim shows that the holder came through the faults that ended a whole lease before it.
		faults := p.w.faultsOn(o, max(g.asked.Time, g.claimed.Time)-o.ttl)
		if o.connection && slices.ContainsFunc(faults, (*fault).closesConnections) {
			return true
		}
		if o.renews {
			return len(faults) > 0 && t >= max(faults[0].began.Time, g.asked.Time)+o.ttl/4
		}
	}
	// Servers round a lease, and a log rounds its times.
	t += p.w.tick
	return o.ttl > 0 && t >= g.leaseAsked+o.ttl-o.ttl/50 && (g.folded || t >= p.answerSent(g)+o.ttl-o.ttl/10) && p.w.tick <= o.ttl/10
}

// answerSent returns the earliest time at which the server may have begun a grant's lease, but for stalls.
func (p *promises) answerSent(g *grant) time.Duration {
	sent := g.leaseGiven
	for _, f := range p.w.faultsOn(g.owner, g.leaseAsked) {
		switch {
		case f.began.Time > g.leaseGiven || f.class == history.ClockClass:
		case f.kind == "latency" && f.delay > 0:
			sent = max(sent-4*f.delay, min(sent, f.began.Time)) // an acquire may take a few round trips
		default:
			sent = min(sent, f.began.Time)
		}
	}
	return sent
}

// proved reports whether only a broken promise, or a stall, accounts for an overtaking.
func (p *promises) proved(o overtaking) bool {
	first, second := o.first, o.second
	if first.lost.happened() || first.extending || !p.stands(first, second.granted.Time) {
		return false
	}
	if !first.owner.watched {
		// A converted log says nothing of pauses, so the leases alone must rule them out.
		return !first.owner.renews && (!o.concurrent() || first.granted.Time < second.surelyLeased())
	}
	return first.calm && (second.calm || !o.concurrent())
}

// stands reports whether a grant's promise surely covers t.
func (p *promises) stands(g *grant, t time.Duration) bool {
	o := g.owner
	if !o.renews && !o.connection {
		return g.leasedAt(t)
	}
	// After most faults a client may give up its session, and so its lock, of its own accord.
	faults := p.w.faultsOn(o, g.asked.Time-o.ttl)
	for _, f := range faults {
		asleep := f.class == "pause" && !f.onNodes
		unnoticed := f.onNodes && !o.connection && (f.class == "amnesia" || f.class == history.ClockClass)
		if !asleep && !unnoticed || t >= f.began.Time+o.ttl/4 {
			return false
		}
	}
	return len(faults) < enoughFaults && g.leasedAt(t)
}

func (p *promises) suspect(o overtaking) {
	first, second := o.first, o.second
	from, ttl := first.leaseAsked, first.owner.ttl
	if first.owner.renews {
		from = first.asked.Time - ttl
	}
	if o.concurrent() {
		from = min(from, second.asked.Time)
	}
	p.broken.add(from, ttl, func() *Witness {
		return newWitness(first.key, second.granted.Time, second.granted.Time,
			"%s was granted %q %s after %s, which had not released it and was still within its lease",
			second.owner, first.key.name, brief(second.granted.Time-first.granted.Time), first.owner).
			about(first, second).citeGrant(first).
			cite(first.asked, "%s asks for the lock, whose TTL is %s", first.owner, ttl).
			cite(second.asked, "%s asks for the lock", second.owner).
			cite(second.granted, "%s is granted the lock too", second.owner)
	})
}

func (o overtaking) doubt() string {
	first, second := o.first, o.second
	text := fmt.Sprintf("%s was granted the lock (line %d) before %s had released it (granted on line %d)",
		second.owner, second.granted.Line, first.owner, first.granted.Line)
	switch {
	case first.owner.watched:
		return text + ", earlier than its lease should have ended; a fault or a late answer may explain that"
	case first.owner.ttl == 0:
		return text + ", and nothing says whether both held it: log a check before each release, and the TTL in an init event"
	}
	return text + ", and nothing says whether both held it: log a check before each release"
}

// result gives the verdict if any promise was, or may have been, broken.
func (p *promises) result() (Result, bool) {
	p.settle()
	if result, found := p.broken.result(); found || p.doubt == "" {
		return result, found
	}
	return inconclusive("%s", p.doubt), true
}
