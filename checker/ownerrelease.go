package checker

import (
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// ownerRelease watches the current holder after a former one has released or
// extended. The stale call's own answer proves nothing either way.
type ownerRelease struct {
	suspects
	keys   perKey[staleCall]
	calls  int64
	probed int64
}

// staleCall is the latest one that a key's holder was exposed to.
type staleCall struct {
	successor, stale *timeline.Grant
	f                history.Func
	sent, answered   timeline.Moment
	probed           bool
}

func newOwnerRelease(w *world) judge { return &ownerRelease{w: w} }

func (o *ownerRelease) observe(e *timeline.Call) {
	if e.Grant == nil {
		return
	}
	s := o.keys.of(e.Key)
	if (e.F == history.Release || e.F == history.Extend) && o.isStale(e) {
		o.expose(s, e)
		return
	}
	b := s.successor
	if b == nil {
		return
	}
	switch {
	case e.Grant == b && e.ToldLost() && !b.Lost.Happened():
		o.suspect(s, e, "was told that it had lost the lock", "%s is told that it has lost the lock")
	case !b.Standing():
	case e.Phase == timeline.Granted && e.Owner != b.Owner && o.w.overfilled(e, b):
		// A grant that a fault held up may be older than the successor's, or be that fault's own doing.
		if !o.w.Touched(e.Owner, e.Sent.Time) {
			o.suspect(s, e, "lost the lock to "+e.Owner.Name, "%s is granted the lock")
		}
	case e.Phase == timeline.Busy && e.Owner != b.Owner && !e.Grant.Cancelled && e.Key.Full(e.Grant.Whole),
		e.Phase == timeline.ClaimMade && e.Grant == b && e.F == history.Extend:
		// A check may be answered from a local deadline, but these reach the server.
		if s.answered.Happened() && e.Line > s.answered.Line && (e.Sent.Line > s.answered.Line || e.Outwaited(s.answered)) && !s.probed {
			s.probed = true
			o.probed++
		}
	}
}

// isStale reports whether a call is on a grant that has ended, while another
// stands. That two grants overlap is exclusion's business, not staleness.
func (o *ownerRelease) isStale(e *timeline.Call) bool {
	g, b := e.Grant, e.Key.Newest()
	if !b.Standing() || b == g || g.Owner.Dead || g.Owner == b.Owner && g.Owner.Reentrant {
		return false
	}
	expired := (g.Displaced || g.Whole || b.Whole) && g.Owner.TTL > 0 && b.Granted.Time > g.LeaseGiven+g.Owner.TTL*3/4 &&
		(!g.Owner.Renews || o.w.Touched(g.Owner, g.Asked.Time))
	// A release that was on its way when the successor was granted is how the
	// lock changes hands, unless a fault held it up.
	inTime := e.Sent.Line < b.Granted.Line && !o.w.Touched(g.Owner, e.Sent.Time)
	return e.Outcome == history.Fail || g.Forgotten || g.Lost.Happened() || expired && !inTime
}

func (o *ownerRelease) expose(s *staleCall, e *timeline.Call) {
	if s.sent != e.Sent || s.successor != e.Key.Newest() {
		o.calls++
		*s = staleCall{successor: e.Key.Newest(), stale: e.Grant, f: e.F, sent: e.Sent}
	}
	if e.Outcome == history.OK || e.Outcome == history.Fail {
		s.answered = e.Moment
	}
}

func (o *ownerRelease) suspect(s *staleCall, e *timeline.Call, outcome, text string) {
	call, b := *s, s.successor
	*s = staleCall{}
	// Of two grants with one time, either may be the later.
	if !o.w.Healthy(b) || !b.LeasedAt(e.Time+o.w.Tick) || e.Phase == timeline.Granted && e.Time == b.Granted.Time {
		return
	}
	// Stalls explain it only if they could have used up what is left of the lease.
	ttl := b.Owner.TTL
	o.addWithin(b.LeaseGiven-ttl, max(ttl/10, b.LeaseGiven+ttl/2-e.Time), func() *Witness {
		a := call.stale
		return newWitness(e.Key, call.sent.Time, e.Time, "after %s's stale %s of %q, its successor %s %s within its lease",
			a.Owner, call.f, e.Key.Name, b.Owner, outcome).
			about(a, b, e.Grant).citeGrant(a).citeGrant(b).
			cite(call.sent, "%s calls %s on a grant that is no longer its own", a.Owner, call.f).
			cite(e.Moment, text, e.Owner)
	}).unless(e.Tied())
}

func (o *ownerRelease) result() Result {
	switch {
	case o.calls == 0:
		return unexercised("no former holder released or extended while another client held the lock")
	case o.probed == 0:
		return unexercised("after a stale release or extend, no rival tried the lock to see whether the successor still had it")
	}
	return upheld("the successor still had the lock after %s", count(o.probed, "stale call"))
}
