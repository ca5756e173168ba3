package checker

import (
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// exclusion looks for certain holds of two owners that overlap, and for broken promises.
type exclusion struct {
	w        *world
	keys     perKey[exclusionKey]
	longest  overlap
	promises promises
	keptOut  keptOut
}

type exclusionKey struct {
	requests       requests
	grants, claims int64
}

// hold is a certain hold: from its grant to the sending of a claim.
type hold struct {
	*timeline.Grant
	until timeline.Moment
}

type overlap struct {
	a, b   hold
	length time.Duration
}

func (o *overlap) consider(rival hold) {
	length := min(o.a.until.Time, rival.until.Time) - max(o.a.Granted.Time, rival.Granted.Time)
	if rival.Owner != o.a.Owner && length > o.length {
		o.b, o.length = rival, length
	}
}

func newExclusion(w *world) judge {
	return &exclusion{w: w, promises: promises{w: w, extending: map[*timeline.Grant]overtaking{}, broken: suspects{w: w}}, keptOut: keptOut{w: w}}
}

func (x *exclusion) observe(e *timeline.Call) {
	switch e.Phase {
	case timeline.Granted:
		x.keys.of(e.Key).grants++
	case timeline.ClaimSent:
		if e.Grant.Open() {
			x.keys.of(e.Key).requests.send(hold{e.Grant, e.Moment})
		}
	case timeline.ClaimMade, timeline.ClaimDenied, timeline.ClaimUnknown:
		x.answer(e)
	}
	x.promises.observe(e)
	x.keptOut.observe(e)
}

func (x *exclusion) notice(e timeline.Event) { x.promises.advance(e.At().Time) }

func (x *exclusion) answer(e *timeline.Call) {
	k := x.keys.of(e.Key)
	o, found := k.requests.answer(e.Sent)
	if !found || e.Phase != timeline.ClaimMade || o.a.until.Time == o.a.Granted.Time {
		return
	}
	k.claims++
	if o.length > x.longest.length {
		x.longest = o
	}
	k.requests.confirm(o.a)
}

func (x *exclusion) result() Result {
	if x.longest.length > 0 {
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
	case keptOut == 0:
		return unexercised("no rival was seen to be refused, or kept waiting, during a hold")
	}
	return upheld("%s and %s on %s, with no overlap; a rival was kept out %s",
		count(grants, "grant"), count(claims, "claim"), count(keys, "contended key"), count(keptOut, "time"))
}

func (o overlap) witness() *Witness {
	a, b := o.a, o.b
	if b.Granted.Line < a.Granted.Line {
		a, b = b, a
	}
	w := newWitness(a.Key, b.Granted.Time, b.Granted.Time+o.length,
		"%s and %s both held %q for %s", a.Owner, b.Owner, a.Key.Name, timeline.Round(o.length)).about(a.Grant, b.Grant)
	for _, h := range []hold{a, b} {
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
