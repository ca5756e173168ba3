package checker

// fairness looks for a waiter that was served after one who came later. Only a
// queued event says that a waiter had its place: its request may be slow.
type fairness struct {
	w        *world
	keys     perKey[queue]
	suspects suspects

	inOrder, inOrderHealthy int64
	excused                 bool // a waiter was overtaken, but a fault may have cost it its place
}

// queue holds, of the grants so far, the last one and the one asked for latest.
// If any grant overtook a waiter, the one asked for latest did.
type queue struct {
	last                    *grant
	youngest, youngestSound *grant
}

func newFairness(w *world) judge { return &fairness{w: w, suspects: suspects{w: w}} }

func (f *fairness) observe(e *event) {
	// A holder that enters again does not queue.
	if e.phase != askGranted || e.grant.outer != nil || !f.w.caps[capFair] {
		return
	}
	q, g := f.keys.of(e.key), e.grant
	sound := f.w.healthy(g) && !g.cancelled
	switch b := q.youngestSound; {
	case sound && behind(b, g) && b.granted.Time < e.Time:
		f.suspects.add(b.granted.Time-g.owner.ttl, g.owner.ttl, func() *Witness { return overtaken(g, b) })
	case behind(q.youngest, g):
		f.excused = true
	case q.last != nil && behind(g, q.last) && g.queued.happened() && g.queued.Line < q.last.granted.Line:
		f.inOrder++
		if sound {
			f.inOrderHealthy++
		}
	}
	q.last = g
	if q.youngest == nil || g.asked.Line > q.youngest.asked.Line {
		q.youngest = g
	}
	if sound && (q.youngestSound == nil || g.asked.Line > q.youngestSound.asked.Line) {
		q.youngestSound = g
	}
}

// behind reports whether b asked only after a had its place in the queue.
func behind(b, a *grant) bool {
	return b != nil && a.queued.happened() && b.asked.Time > a.queued.Time && b.owner != a.owner
}

func overtaken(a, b *grant) *Witness {
	return newWitness(a.key, b.granted.Time, a.granted.Time, "%s was granted %q ahead of %s, which had queued first", b.owner, a.key.name, a.owner).
		about(a, b).
		cite(a.queued, "%s has its place in the queue", a.owner).
		cite(b.asked, "%s asks for the lock", b.owner).
		citeGrant(b).citeGrant(a)
}

func (f *fairness) result() Result {
	if result, found := f.suspects.result(); found {
		return result
	}
	switch {
	case f.inOrder == 0:
		return unexercised("no two waiters that queued one after the other were both granted")
	case f.excused && f.inOrderHealthy == 0:
		return unexercised("faults touched the waiters, and may have changed their order")
	}
	return upheld("%s that queued one after the other, served in that order", count(f.inOrder, "pair")+" of waiters")
}
