package checker

import "github.com/lockpick/lockpick/checker/timeline"

// fairness looks for a waiter that was served after one who came later. Only a
// queued event says that a waiter had its place: its request may be slow.
type fairness struct {
	suspects
	keys perKey[queue]

	inOrder, inOrderHealthy int64
	excused                 bool // a waiter was overtaken, but a fault may have cost it its place
}

// queue holds, of the grants so far, the last one and the one asked for latest.
// If any grant overtook a waiter, the one asked for latest did.
type queue struct {
	last                    *timeline.Grant
	youngest, youngestSound *timeline.Grant
	// A waiter for a part is overtaken only by a grant that leaves no room for it. Otherwise its answer may just be slower.
	youngestFilling *timeline.Grant
}

func newFairness(w *world) judge { return &fairness{w: w} }

func (f *fairness) observe(e *timeline.Call) {
	// A holder that enters again does not queue.
	if e.Phase != timeline.Granted || e.Grant.Outer != nil || !f.w.Caps[timeline.CapFair] {
		return
	}
	q, g := f.keys.of(e.Key), e.Grant
	sound := f.w.Healthy(g) && !g.Cancelled
	b := q.youngestSound
	if !g.Whole {
		b = q.youngestFilling
	}
	switch {
	case sound && behind(b, g) && b.Granted.Time < e.Time:
		f.add(b.Granted.Time-g.Owner.TTL, g.Owner.TTL, func() *Witness { return overtaken(g, b) })
	case behind(q.youngest, g):
		f.excused = true
	case q.last != nil && behind(g, q.last) && g.Queued.Happened() && g.Queued.Line < q.last.Granted.Line:
		f.inOrder++
		if sound {
			f.inOrderHealthy++
		}
	}
	q.last = g
	if q.youngest == nil || g.Asked.Line > q.youngest.Asked.Line {
		q.youngest = g
	}
	if sound && (q.youngestSound == nil || g.Asked.Line > q.youngestSound.Asked.Line) {
		q.youngestSound = g
	}
	if sound && (q.youngestFilling == nil || g.Asked.Line > q.youngestFilling.Asked.Line) && f.fills(e) {
		q.youngestFilling = g
	}
}

// fills reports whether a grant takes the last room that the holders surely leave.
func (f *fairness) fills(e *timeline.Call) bool {
	if e.Grant.Whole || !e.Key.Fills(e.Grant) {
		return e.Grant.Whole
	}
	return f.w.overfilled(e, &timeline.Grant{Owner: new(timeline.Owner)})
}

// behind reports whether b asked only after a had its place in the queue.
func behind(b, a *timeline.Grant) bool {
	return b != nil && a.Queued.Happened() && b.Asked.Time > a.Queued.Time && b.Owner != a.Owner
}

func overtaken(a, b *timeline.Grant) *Witness {
	return newWitness(a.Key, b.Granted.Time, a.Granted.Time, "%s was granted %q ahead of %s, which had queued first", b.Owner, a.Key.Name, a.Owner).
		about(a, b).
		cite(a.Queued, "%s has its place in the queue", a.Owner).
		cite(b.Asked, "%s asks for the lock", b.Owner).
		citeGrant(b).citeGrant(a)
}

func (f *fairness) result() Result {
	switch {
	case f.inOrder == 0:
		return unexercised("no two waiters that queued one after the other were both granted")
	case f.excused && f.inOrderHealthy == 0:
		return unexercised("faults touched the waiters, and may have changed their order")
	}
	return upheld("%s that queued one after the other, served in that order", count(f.inOrder, "pair")+" of waiters")
}
