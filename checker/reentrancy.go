package checker

import (
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// reentrancy checks a lock's count of its owner's grants: the owner gets in
// again, rivals stay out until the last release, and then they get in.
type reentrancy struct {
	suspects
	keys    perKey[nest]
	counted int64
}

// nest is the latest re-entry on a key, followed until a rival is granted.
type nest struct {
	inner   *timeline.Grant
	partial timeline.Moment // when a release was called that left another grant open
	left    *timeline.Grant // the grant that it left open
	keptOut bool

	refusedIn *timeline.Grant // a grant whose owner was refused re-entry
	refusal   timeline.Moment
}

func newReentrancy(w *world) judge { return &reentrancy{w: w} }

func (r *reentrancy) observe(e *timeline.Call) {
	g := e.Grant
	if g == nil || !r.w.Caps[timeline.CapReentrant] {
		return
	}
	n := r.keys.of(e.Key)
	switch {
	case e.Phase == timeline.Busy && g.Outer.Standing() && g.Shared == g.Outer.Shared && !g.Cancelled && r.w.Healthy(g.Outer):
		n.refusedIn, n.refusal = g.Outer, e.Moment
	case e.Phase == timeline.ClaimMade && g == n.refusedIn && e.Sent.Line > n.refusal.Line:
		r.refusedReentry(n, e)
	case e.Phase == timeline.Granted && g.Outer.Standing():
		if n.inner == nil || n.inner.Owner != e.Owner {
			*n = nest{}
		}
		n.inner = g
	case n.inner == nil:
	case e.Owner == n.inner.Owner:
		r.observeOwner(n, e)
	default:
		r.observeRival(n, e)
	}
}

func (r *reentrancy) observeOwner(n *nest, e *timeline.Call) {
	switch open := e.Owner.Nests[e.Key]; {
	case e.Grant == n.left && e.ToldLost() && !n.left.Lost.Happened():
		r.freedEarly(n, e, "%s is told that it has lost the lock")
	case e.Phase == timeline.ReleaseSent && !e.Grant.Forgotten && len(open) > 1:
		// A rival may be granted before this release is answered.
		if n.left = open[0]; n.left == e.Grant {
			n.left = open[1]
		}
		n.partial = e.Moment
	case e.Phase == timeline.ReleaseDone && e.Outcome != history.OK:
		*n = nest{}
	case e.Phase == timeline.Granted:
		*n = nest{}
	}
}

func (r *reentrancy) observeRival(n *nest, e *timeline.Call) {
	switch {
	case e.Phase == timeline.Busy && n.left.Standing():
		n.keptOut = n.keptOut || e.Sent.Line > n.partial.Line || e.Outwaited(n.partial)
	case e.Phase == timeline.Busy && r.w.RefusedFree(e.Grant):
		r.neverFreed(n, e)
	case e.Phase == timeline.Granted && n.left.Standing():
		if (e.Sent.Time > n.left.Granted.Time || !r.w.Touched(e.Owner, e.Sent.Time)) && r.w.overfilled(e, n.left) {
			r.freedEarly(n, e, "%s is granted the lock")
		}
	case e.Phase == timeline.Granted:
		waited := n.left != nil && e.Sent.Line < n.left.Released.Line
		if (n.keptOut || waited) && e.Key.Vacant() && n.left.Released.Happened() {
			r.counted++
		}
		*n = nest{}
	}
}

func (r *reentrancy) refusedReentry(n *nest, e *timeline.Call) {
	g, refusal := n.refusedIn, n.refusal
	n.refusedIn = nil
	if !g.LeasedAt(refusal.Time) {
		return
	}
	r.add(g.LeaseGiven-g.Owner.TTL, g.Owner.TTL, func() *Witness {
		return newWitness(e.Key, g.Granted.Time, refusal.Time, "%s was refused %q while it held it", g.Owner, e.Key.Name).
			about(g).citeGrant(g).
			cite(refusal, "%s asks again and is told that the lock is busy", g.Owner).
			cite(e.Sent, "%s still holds it", g.Owner)
	})
}

func (r *reentrancy) freedEarly(n *nest, e *timeline.Call, text string) {
	was := *n
	*n = nest{}
	g := was.left
	if !r.w.Healthy(g) || !g.LeasedAt(e.Time) {
		return
	}
	r.add(max(g.LeaseGiven, g.Claimed.Time)-g.Owner.TTL, g.Owner.TTL, func() *Witness {
		return newWitness(e.Key, was.partial.Time, e.Time, "%s lost %q before it had released it as often as it had acquired it", g.Owner, e.Key.Name).
			about(g, was.inner, e.Grant).
			cite(was.inner.Granted, "%s is granted it again", g.Owner).citeGrant(g).
			cite(was.partial, "%s releases one grant and keeps another", g.Owner).
			cite(e.Moment, text, e.Owner)
	}).unless(e.Tied())
}

func (r *reentrancy) neverFreed(n *nest, e *timeline.Call) {
	was := *n
	*n = nest{}
	if was.left == nil {
		return
	}
	o := was.inner.Owner
	r.add(e.Sent.Time, o.TTL, func() *Witness {
		return newWitness(e.Key, e.Sent.Time, e.Time, "%q stayed locked after %s had released it as often as it had acquired it", e.Key.Name, o).
			about(was.left, was.inner, e.Grant).
			cite(was.inner.Granted, "%s is granted it again", o).citeGrant(was.left).
			cite(was.partial, "%s releases one grant and keeps another", o).
			cite(was.left.Released, "%s releases that one too", o).
			cite(e.Moment, "%s is told that the lock is busy", e.Owner)
	}).unless(e.Tied())
}

func (r *reentrancy) result() Result {
	if r.counted == 0 {
		return unexercised("no holder entered again with a rival asking before its last release and granted after it")
	}
	return upheld("%s kept a rival out until the last release, and then let it in", count(r.counted, "nested hold"))
}
