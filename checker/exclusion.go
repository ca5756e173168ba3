package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// exclusion looks for more certain holds at once than the lock has room for, and for broken promises.
type exclusion struct {
	w        *world
	keys     perKey[exclusionKey]
	found    []*instant // those that are over the room, and whose holds may still grow
	longest  overlap
	promises promises
	keptOut  keptOut
}

type exclusionKey struct {
	overlaps       overlaps
	grants, claims int64
}

// overlap is a violation: holds that are too many, and for how long they all stood.
type overlap struct {
	holds  []hold // in the order of their grants
	length time.Duration
}

// hold is a certain hold: from its grant to the sending of a claim.
type hold struct {
	*timeline.Grant
	until timeline.Moment
}

// mostFound is how many overlaps are followed at a time, to find the longest.
const mostFound = 64

func newExclusion(w *world) judge {
	return &exclusion{w: w, promises: promises{w: w, extending: map[*timeline.Grant]overtaking{}, broken: suspects{w: w}}, keptOut: keptOut{w: w}}
}

func (x *exclusion) observe(e *timeline.Call) {
	switch g := e.Grant; {
	case e.Phase == timeline.Granted:
		k := x.keys.of(e.Key)
		k.grants++
		k.overlaps.grant(g, &x.w.Room)
	case e.Phase == timeline.ClaimSent && !g.Forgotten:
		x.keys.of(e.Key).overlaps.send(e, &x.w.Room)
	case e.Phase == timeline.ClaimMade && !g.Forgotten && e.Sent.Time > g.Granted.Time:
		if len(x.found) >= mostFound {
			x.measure()
		}
		k := x.keys.of(e.Key)
		k.claims++
		k.overlaps.confirm(e, &x.w.Room, func(at *instant) { x.found = append(x.found, at) })
	}
	x.promises.observe(e)
	x.keptOut.observe(e)
}

func (x *exclusion) notice(e timeline.Event) { x.promises.advance(e.At().Time) }

// measure notes the longest of the overlaps found, and forgets most of them.
func (x *exclusion) measure() {
	for _, at := range x.found {
		longer := slices.DeleteFunc(slices.Clone(at.grants), func(g *timeline.Grant) bool { return g.HeldUntil-at.time <= x.longest.length })
		if !crowdOf(longer).over(&x.w.Room) {
			continue
		}
		slices.SortStableFunc(longer, func(a, b *timeline.Grant) int { return cmp.Compare(b.HeldUntil, a.HeldUntil) })
		x.longest = overlapOf(fewest(longer, &x.w.Room))
	}
	x.found = slices.DeleteFunc(x.found, func(at *instant) bool { return !crowdOf(openOf(at.grants)).over(&x.w.Room) })
	x.found = x.found[:min(len(x.found), mostFound/2)]
}

func openOf(grants []*timeline.Grant) []*timeline.Grant {
	return slices.DeleteFunc(slices.Clone(grants), func(g *timeline.Grant) bool { return !g.Open() })
}

func overlapOf(grants []*timeline.Grant) (o overlap) {
	slices.SortFunc(grants, func(a, b *timeline.Grant) int { return a.Granted.Compare(b.Granted) })
	end := grants[0].HeldUntil
	for _, g := range grants {
		o.holds, end = append(o.holds, hold{g, g.Claimed}), min(end, g.HeldUntil)
	}
	o.length = end - grants[len(grants)-1].Granted.Time
	return o
}

func (x *exclusion) result() Result {
	if x.measure(); x.longest.length > 0 {
		return refuted(x.longest.witness())
	}
	if result, found := x.promises.verdict(); found {
		return result
	}
	var keys, grants, claims int64
	for _, key := range x.w.Keys {
		if k := x.keys.of(key); key.Contended {
			keys, grants, claims = keys+1, grants+k.grants, claims+k.claims
		}
	}
	keptOut := x.keptOut.count()
	switch {
	case keys == 0:
		return unexercised(noContention)
	case grants == 0:
		return unexercised("the lock was never granted")
	case claims == 0 && x.w.Scripted:
		return unexercised("no holder ever confirmed that it held the lock")
	case keptOut == 0 && !x.w.Mutex():
		return unexercised("no rival was seen to be refused, or kept waiting, while the holders left no room for it")
	case keptOut == 0:
		return unexercised("no rival was seen to be refused, or kept waiting, during a hold")
	}
	return upheld("%s and %s on %s, with %s; a rival was kept out %s",
		count(grants, "grant"), count(claims, "claim"), count(keys, "contended key"), kept(&x.w.Room), count(keptOut, "time"))
}

// kept says what a lock with this room has kept to.
func kept(room *timeline.Room) string {
	limit := fmt.Sprintf("never more than %d holders", room.Permits)
	switch {
	case room.Mutex():
		return "no overlap"
	case room.Semaphore():
		return limit
	case room.Permits == 0:
		return "no writer beside anyone"
	}
	return limit + " and no writer beside anyone"
}

func (o overlap) witness() *Witness {
	var grants []*timeline.Grant
	for _, h := range o.holds {
		grants = append(grants, h.Grant)
	}
	a, b, length := grants[0], grants[len(grants)-1], timeline.Round(o.length)
	summary := fmt.Sprintf("%s and %s both held %q%s for %s", a.Owner, b.Owner, a.Key.Name, a.Purpose(), length)
	switch {
	case !a.Whole && !b.Whole:
		summary = fmt.Sprintf("%s held %d permits of %q for %s, though it has only %d", ownersOf(grants), len(grants), a.Key.Name, length, a.Key.Room().Permits)
	case a.Shared != b.Shared:
		summary = fmt.Sprintf("%s held %q%s while %s held it%s, for %s", a.Owner, a.Key.Name, a.Purpose(), b.Owner, b.Purpose(), length)
	}
	w := newWitness(a.Key, b.Granted.Time, b.Granted.Time+o.length, "%s", summary).about(grants...)
	for _, h := range o.holds {
		w.citeGrant(h.Grant).cite(h.until, "%s is asked, and answers that it has held the lock ever since", h.Owner)
	}
	return w
}

func (x *exclusion) figures() []Figure {
	if x.longest.length == 0 || x.w.Caps[timeline.CapLockless] {
		return nil
	}
	return []Figure{millis("longest-overlap", "longest overlap", x.longest.length)}
}
