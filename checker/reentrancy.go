package checker

import "github.com/lockpick/lockpick/checker/history"

// reentrancy checks a lock's count of its owner's grants: the owner gets in
// again, rivals stay out until the last release, and then they get in.
type reentrancy struct {
	w        *world
	keys     perKey[nest]
	suspects suspects
	counted  int64
}

// nest is the latest re-entry on a key, followed until a rival is granted.
type nest struct {
	inner   *grant
	partial mark   // a release was answered that left a grant open
	left    *grant // that grant
	keptOut bool

	refusedIn *grant // a grant whose owner was refused re-entry
	refusal   mark
}

func newReentrancy(w *world) judge { return &reentrancy{w: w, suspects: suspects{w: w}} }

func (r *reentrancy) observe(e *event) {
	g := e.grant
	if g == nil || !r.w.caps[capReentrant] {
		return
	}
	n := r.keys.of(e.key)
	switch {
	case e.phase == askBusy && g.outer.standing() && !g.cancelled && r.w.healthy(g.outer):
		n.refusedIn, n.refusal = g.outer, e.at
	case e.phase == claimMade && g == n.refusedIn && e.sent.Line > n.refusal.Line:
		r.refusedReentry(n, e)
	case e.phase == askGranted && g.outer.standing():
		if n.inner == nil || n.inner.owner != e.owner {
			*n = nest{}
		}
		n.inner = g
	case n.inner == nil:
	case e.owner == n.inner.owner:
		r.observeOwner(n, e)
	default:
		r.observeRival(n, e)
	}
}

func (r *reentrancy) observeOwner(n *nest, e *event) {
	switch open := e.owner.nests[e.key]; {
	case e.grant == n.left && e.toldLost() && !n.left.lost.happened():
		r.freedEarly(n, e, "%s is told that it has lost the lock")
	case e.phase == releaseSent && !e.grant.forgotten && len(open) > 1:
		// A rival may be granted before this release is answered.
		if n.left = open[0]; n.left == e.grant {
			n.left = open[1]
		}
		n.partial = e.at
	case e.phase == releaseDone && e.Type != history.OK:
		*n = nest{}
	case e.phase == askGranted:
		*n = nest{}
	}
}

func (r *reentrancy) observeRival(n *nest, e *event) {
	switch {
	case e.phase == askBusy && n.left.standing():
		n.keptOut = n.keptOut || e.sent.Line > n.partial.Line || e.outwaited(n.partial)
	case e.phase == askBusy && r.w.refusedFree(e.grant) && !e.grant.cancelled:
		r.neverFreed(n, e)
	case e.phase == askGranted && n.left.standing():
		if e.sent.Time > n.left.granted.Time || !r.w.touched(e.owner, e.sent.Time) {
			r.freedEarly(n, e, "%s is granted the lock")
		}
	case e.phase == askGranted:
		waited := n.left != nil && e.sent.Line < n.left.released.Line
		if (n.keptOut || waited) && e.key.holders == 0 && n.left.released.happened() {
			r.counted++
		}
		*n = nest{}
	}
}

func (r *reentrancy) refusedReentry(n *nest, e *event) {
	g, refusal := n.refusedIn, n.refusal
	n.refusedIn = nil
	if !g.leasedAt(refusal.Time) {
		return
	}
	r.suspects.add(g.leaseGiven-g.owner.ttl, g.owner.ttl, func() *Witness {
		return newWitness(e.key, g.granted.Time, refusal.Time, "%s was refused %q while it held it", g.owner, e.key.name).
			about(g).citeGrant(g).
			cite(refusal, "%s asks again and is told that the lock is busy", g.owner).
			cite(e.sent, "%s still holds it", g.owner)
	})
}

func (r *reentrancy) freedEarly(n *nest, e *event, text string) {
	was := *n
	*n = nest{}
	g := was.left
	if !r.w.healthy(g) || !g.leasedAt(e.Time) {
		return
	}
	r.suspects.add(max(g.leaseGiven, g.claimed.Time)-g.owner.ttl, g.owner.ttl, func() *Witness {
		return newWitness(e.key, was.partial.Time, e.Time, "%s lost %q before it had released it as often as it had acquired it", g.owner, e.key.name).
			about(g, was.inner, e.grant).
			cite(was.inner.granted, "%s is granted it again", g.owner).citeGrant(g).
			cite(was.partial, "%s releases one grant and keeps another", g.owner).
			cite(e.at, text, e.owner)
	}).unless(e.tied())
}

func (r *reentrancy) neverFreed(n *nest, e *event) {
	was := *n
	*n = nest{}
	if was.left == nil {
		return
	}
	o := was.inner.owner
	r.suspects.add(e.sent.Time, o.ttl, func() *Witness {
		return newWitness(e.key, e.sent.Time, e.Time, "%q stayed locked after %s had released it as often as it had acquired it", e.key.name, o).
			about(was.left, was.inner, e.grant).
			cite(was.inner.granted, "%s is granted it again", o).citeGrant(was.left).
			cite(was.partial, "%s releases one grant and keeps another", o).
			cite(was.left.released, "%s releases that one too", o).
			cite(e.at, "%s is told that the lock is busy", e.owner)
	}).unless(e.tied())
}

func (r *reentrancy) result() Result {
	if result, found := r.suspects.result(); found {
		return result
	}
	if r.counted == 0 {
		return unexercised("no holder entered again with a rival asking before its last release and granted after it")
	}
	return upheld("%s kept a rival out until the last release, and then let it in", count(r.counted, "nested hold"))
}
