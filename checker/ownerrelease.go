package checker

import "github.com/lockpick/lockpick/checker/history"

// ownerRelease watches the current holder after a former one has released or
// extended. The stale call's own answer proves nothing either way.
type ownerRelease struct {
	w        *world
	keys     perKey[staleCall]
	suspects suspects
	calls    int64
	probed   int64
}

// staleCall is the latest one that a key's holder was exposed to.
type staleCall struct {
	successor, stale *grant
	f                history.Func
	sent, answered   mark
	probed           bool
}

func newOwnerRelease(w *world) judge { return &ownerRelease{w: w, suspects: suspects{w: w}} }

func (o *ownerRelease) observe(e *event) {
	if e.grant == nil {
		return
	}
	s := o.keys.of(e.key)
	if (e.F == history.Release || e.F == history.Extend) && o.isStale(e) {
		o.expose(s, e)
		return
	}
	b := s.successor
	if b == nil {
		return
	}
	switch {
	case e.grant == b && e.toldLost() && !b.lost.happened():
		o.suspect(s, e, "was told that it had lost the lock", "%s is told that it has lost the lock")
	case !b.standing():
	case e.phase == askGranted && e.owner != b.owner:
		// A grant that a fault held up may be older than the successor's.
		if e.sent.Time > b.granted.Time || !o.w.touched(e.owner, e.sent.Time) {
			o.suspect(s, e, "lost the lock to "+e.owner.name, "%s is granted the lock")
		}
	case e.phase == askBusy && e.owner != b.owner && !e.grant.cancelled, e.phase == claimMade && e.grant == b && e.F == history.Extend:
		// A check may be answered from a local deadline, but these reach the server.
		if s.answered.happened() && e.Line > s.answered.Line && (e.sent.Line > s.answered.Line || e.outwaited(s.answered)) && !s.probed {
			s.probed = true
			o.probed++
		}
	}
}

// outwaited reports whether a waiting acquire spent most of its time after m.
func (e *event) outwaited(m mark) bool {
	return e.phase == askBusy && !e.grant.try && e.Time-m.Time > m.Time-e.sent.Time
}

// isStale reports whether a call is on a grant that has ended, while another
// stands. That two grants overlap is exclusion's business, not staleness.
func (o *ownerRelease) isStale(e *event) bool {
	g, b := e.grant, e.key.latest
	if !b.standing() || b == g || g.owner.dead || g.owner == b.owner && g.owner.reentrant {
		return false
	}
	expired := g.owner.ttl > 0 && b.granted.Time > g.leaseGiven+g.owner.ttl*3/4 &&
		(!g.owner.renews || o.w.touched(g.owner, g.asked.Time))
	// A release that was on its way when the successor was granted is how the
	// lock changes hands, unless a fault held it up.
	inTime := e.sent.Line < b.granted.Line && !o.w.touched(g.owner, e.sent.Time)
	return e.Type == history.Fail || g.forgotten || g.lost.happened() || expired && !inTime
}

func (o *ownerRelease) expose(s *staleCall, e *event) {
	if s.sent != e.sent || s.successor != e.key.latest {
		o.calls++
		*s = staleCall{successor: e.key.latest, stale: e.grant, f: e.F, sent: e.sent}
	}
	if e.Type == history.OK || e.Type == history.Fail {
		s.answered = e.at
	}
}

func (o *ownerRelease) suspect(s *staleCall, e *event, outcome, text string) {
	call, b := *s, s.successor
	*s = staleCall{}
	// Of two grants with one time, either may be the later.
	if !o.w.healthy(b) || !b.leasedAt(e.Time+o.w.tick) || e.phase == askGranted && e.Time == b.granted.Time {
		return
	}
	// Stalls explain it only if they could have used up what is left of the lease.
	ttl := b.owner.ttl
	o.suspects.addWithin(b.leaseGiven-ttl, max(ttl/10, b.leaseGiven+ttl/2-e.Time), func() *Witness {
		a := call.stale
		return newWitness(e.key, call.sent.Time, e.Time, "after %s's stale %s of %q, its successor %s %s within its lease",
			a.owner, call.f, e.key.name, b.owner, outcome).
			about(a, b, e.grant).citeGrant(a).citeGrant(b).
			cite(call.sent, "%s calls %s on a grant that is no longer its own", a.owner, call.f).
			cite(e.at, text, e.owner)
	}).unless(e.tied())
}

func (o *ownerRelease) result() Result {
	if r, found := o.suspects.result(); found {
		return r
	}
	switch {
	case o.calls == 0:
		return unexercised("no former holder released or extended while another client held the lock")
	case o.probed == 0:
		return unexercised("after a stale release or extend, no rival tried the lock to see whether the successor still had it")
	}
	return upheld("the successor still had the lock after %s", count(o.probed, "stale call"))
}
