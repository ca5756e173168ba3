package timeline

import (
	"cmp"
	"slices"
	"time"
)

// Load is how much of a lock some grants take. A mutex's grant or a writer's takes
// the whole lock. A reader's, or one of a semaphore's permits, takes a part.
type Load struct{ Wholes, Parts int }

// With returns the load with one more grant.
func (l Load) With(g *Grant) Load { return l.add(g.Whole, 1) }

func (l Load) add(whole bool, n int) Load {
	if whole {
		return Load{l.Wholes + n, l.Parts}
	}
	return Load{l.Wholes, l.Parts + n}
}

// Room says how many may hold a lock at once.
type Room struct {
	Permits   int  `json:"permits,omitempty"`    // zero unless the lock is a semaphore
	ReadWrite bool `json:"read_write,omitempty"` // it has readers, who are limited only by any permits
}

// Mutex reports whether every grant takes the whole lock.
func (r *Room) Mutex() bool { return r.Permits <= 1 && !r.ReadWrite }

// Semaphore reports whether no grant does.
func (r *Room) Semaphore() bool { return r.Permits > 1 && !r.ReadWrite }

// Fits reports whether the lock may carry a load.
func (r *Room) Fits(l Load) bool {
	return l.Wholes+l.Parts <= 1 || l.Wholes == 0 && (r.Permits == 0 || l.Parts <= r.Permits)
}

// occupancy follows who has a key.
type occupancy struct {
	room *Room
	// Current has the grants that the lock may still count, oldest first. A grant leaves when
	// it is released, or when a later one is given its place. A crash does not take it out.
	Current []*Grant

	open      Load // of the grants whose living owners have yet to call release
	orphans   Load // of the current grants whose owners were killed
	current   Load
	unsettled Load // of the grants that have had no release answered ok
	filled    bool // The history has shown the lock full, so nobody holds it from before the history began.

	// For how long in all there had been no room for a part, and for the whole, by heldUntil.
	heldForPart, heldForWhole, heldUntil time.Duration
}

// Full reports whether the holders, and those that were killed holding, leave no room for a part or for the whole.
func (o *occupancy) Full(whole bool) bool {
	return !o.room.Fits(Load{o.open.Wholes + o.orphans.Wholes, o.open.Parts + o.orphans.Parts}.add(whole, 1))
}

// Vacant reports whether the living holders leave room for any request.
func (o *occupancy) Vacant() bool { return o.room.Fits(o.open.add(!o.room.Semaphore(), 1)) }

// Holders returns how many grants are open.
func (o *occupancy) Holders() int { return o.open.Wholes + o.open.Parts }

// Orphans returns how many holders were killed, and have not been replaced.
func (o *occupancy) Orphans() int { return o.orphans.Wholes + o.orphans.Parts }

// Fills reports whether a grant that has just been given leaves no room for another.
func (o *occupancy) Fills(g *Grant) bool { return !o.room.Fits(o.current.With(g).add(false, 1)) }

// Newest returns the latest of the current grants, or nil.
func (o *occupancy) Newest() *Grant {
	if len(o.Current) == 0 {
		return nil
	}
	return o.Current[len(o.Current)-1]
}

// HeldFor returns for how long in all, by now, the lock has had no room for a part or for the whole.
func (o *occupancy) HeldFor(whole bool, now time.Duration) time.Duration {
	held := o.heldForPart
	if whole {
		held = o.heldForWhole
	}
	if o.Full(whole) {
		held += now - o.heldUntil
	}
	return held
}

// HeldMeanwhile returns for how much of an acquire's time the lock had no room for it.
func (c *Call) HeldMeanwhile() time.Duration {
	return c.Key.HeldFor(c.Grant.Whole, c.Time) - c.Grant.heldBefore
}

// advance must come before each change of the holders, so that HeldFor is right.
func (o *occupancy) advance(now time.Duration) {
	o.heldForPart, o.heldForWhole, o.heldUntil = o.HeldFor(false, now), o.HeldFor(true, now), now
}

// displacedBy returns the current grants that must have ended for a new one to fit.
func (o *occupancy) displacedBy(g *Grant) []*Grant {
	switch {
	case o.room.Fits(o.current.With(g)), g.Outer.Standing() && !g.Outer.Displaced && (g.Outer.Whole || !g.Whole):
		return nil
	case g.Whole:
		return slices.Clone(o.Current)
	case o.current.Wholes > 0:
		return slices.DeleteFunc(slices.Clone(o.Current), func(h *Grant) bool { return !h.Whole })
	}
	// Nothing says whose permit it got. A killed holder's is not taken for it while another's lease may be over.
	rank := func(h *Grant) int {
		switch {
		case h.Owner.Dead:
			return 1
		case h.Lost.Happened() || g.Granted.Time >= h.SurelyLeased():
			return 0
		}
		return 2
	}
	return []*Grant{slices.MinFunc(o.Current, func(a, b *Grant) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.LeaseGiven, b.LeaseGiven)) })}
}

func (o *occupancy) enter(c *Call) {
	g := c.Grant
	o.advance(c.Time)
	o.filled = o.filled || o.Fills(g)
	for _, h := range c.Displaced {
		o.drop(h)
		h.Displaced = true
	}
	o.Current, o.current, o.unsettled = append(o.Current, g), o.current.With(g), o.unsettled.With(g)
	if g.Owner.Dead {
		o.orphans = o.orphans.With(g)
	} else {
		o.open = o.open.With(g)
	}
}

func (o *occupancy) leave(g *Grant, now time.Duration) {
	o.advance(now)
	if o.open = o.open.add(g.Whole, -1); !g.Displaced {
		o.drop(g)
	}
}

func (o *occupancy) orphan(g *Grant, now time.Duration) {
	o.advance(now)
	if o.open = o.open.add(g.Whole, -1); !g.Displaced {
		o.orphans = o.orphans.With(g)
	}
}

func (o *occupancy) drop(g *Grant) {
	o.Current, o.current = without(o.Current, g), o.current.add(g.Whole, -1)
	if g.Owner.Dead {
		o.orphans = o.orphans.add(g.Whole, -1)
	}
}

func without(grants []*Grant, g *Grant) []*Grant {
	if i := slices.Index(grants, g); i >= 0 {
		return slices.Delete(grants, i, i+1)
	}
	return grants
}

// Purpose says what a grant of a read-write lock is for, to follow its verb.
func (g *Grant) Purpose() string {
	switch {
	case g.Shared:
		return " to read"
	case g.Key.Room().ReadWrite:
		return " to write"
	}
	return ""
}
