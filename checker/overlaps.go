package checker

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// overlaps finds where the certain holds of one key are more than it has room for.
//
// A crowd is at its largest just as its last member is granted, so only the instants of
// grants need counting. A claim is known only once it is answered, maybe much later,
// and then adds its grant to each instant that the hold has grown to cover.
type overlaps struct {
	instants []*instant        // in the order of their times
	grants   []*timeline.Grant // includes every open one
	claims   []*timeline.Call  // includes every one that awaits its answer
	limit    int               // on the instants and claims together, before the next pruning
}

// instant is the time of a grant, with the certain holds that are known to cover it.
type instant struct {
	time time.Duration
	crowd
	extra int // holds that it has taken since it was over, in case they overlap for longer
}

const mostExtra = 3

func (o *overlaps) grant(g *timeline.Grant, room *timeline.Room) {
	o.prune(g.Granted.Time, room)
	o.instants, o.grants = append(o.instants, &instant{time: g.Granted.Time}), append(o.grants, g)
}

func (o *overlaps) send(claim *timeline.Call, room *timeline.Room) {
	o.prune(claim.Time, room)
	o.claims = append(o.claims, claim)
}

// confirm lengthens a hold to when a claim was sent, and calls found for each instant that is over the room as a result.
func (o *overlaps) confirm(claim *timeline.Call, room *timeline.Room, found func(*instant)) {
	g := claim.Grant
	first := sort.Search(len(o.instants), func(i int) bool { return o.instants[i].time >= g.HeldUntil })
	for _, at := range o.instants[first:] {
		switch {
		case at.time >= claim.Sent.Time:
			return
		case at.over(room):
			if at.extra < mostExtra {
				at.extra++
				at.add(g)
			}
		case at.several && !g.Whole && room.Permits == 0: // Two readers keep out all that more would.
		default:
			if at.add(g); at.over(room) {
				found(at)
			}
		}
	}
}

// prune keeps the memory to the number of open holds. A hold can only grow from where it ends
// now, to where a claim was sent. Instants with no such time between them will all be given
// the same holds, so only the fullest of them matter.
func (o *overlaps) prune(now time.Duration, room *timeline.Room) {
	if len(o.instants)+len(o.claims) < o.limit {
		return
	}
	o.grants = slices.DeleteFunc(o.grants, func(g *timeline.Grant) bool { return !g.Open() })
	o.claims = slices.DeleteFunc(o.claims, func(c *timeline.Call) bool { return c.Phase != timeline.ClaimSent })
	edges := append(make([]time.Duration, 0, 1+len(o.grants)+2*len(o.claims)), now)
	for _, g := range o.grants {
		edges = append(edges, g.HeldUntil)
	}
	for _, c := range o.claims {
		edges = append(edges, c.Grant.HeldUntil, c.Sent.Time)
	}
	slices.Sort(edges)
	// A holder that has entered again adds no permit to an instant that has it already. A released hold may still grow, by a late answer.
	mayGrow := func(g *timeline.Grant) bool {
		return len(g.Owner.Nests[g.Key]) > 0 || g.Nested && slices.ContainsFunc(o.claims, func(c *timeline.Call) bool { return c.Owner == g.Owner })
	}
	reentered := func(at *instant) bool { return room.Permits > 1 && slices.ContainsFunc(at.grants, mayGrow) }
	kept, left := o.instants[:0], o.instants
	for i, edge := range edges {
		n := sort.Search(len(left), func(i int) bool { return left[i].time >= edge })
		if i > 0 { // No hold can reach back before the first edge.
			kept = append(kept, fullest(left[:n], reentered)...)
		}
		left = left[n:]
	}
	kept = append(kept, left...)
	clear(o.instants[len(kept):])
	o.instants, o.limit = kept, 2*(len(kept)+len(o.claims))+8
}

// fullest returns, in place, enough of some instants that holds which would overfill any of them overfill one of these.
func fullest(instants []*instant, reentered func(*instant) bool) []*instant {
	most := func(among func(*instant) bool) (best *instant) {
		for _, at := range instants {
			if len(at.grants) > 0 && among(at) && !reentered(at) &&
				(best == nil || cmp.Or(at.load.Wholes-best.load.Wholes, at.load.Parts-best.load.Parts) > 0) {
				best = at
			}
		}
		return best
	}
	// The new holds may all belong to the only owner in the fullest instant, so one with another owner stays too.
	first := most(func(*instant) bool { return true })
	second := most(func(at *instant) bool {
		return first != nil && (at.several || at.grants[0].Owner != first.grants[0].Owner)
	})
	// If none has a hold yet, any one will do.
	var last *instant
	if len(instants) > 0 {
		last = instants[len(instants)-1]
	}
	return slices.DeleteFunc(instants, func(at *instant) bool { return at != first && at != second && at != last && !reentered(at) })
}
