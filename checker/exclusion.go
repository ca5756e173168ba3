package checker

import "time"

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
	*grant
	until mark
}

type overlap struct {
	a, b   hold
	length time.Duration
}

func (o *overlap) consider(rival hold) {
	length := min(o.a.until.Time, rival.until.Time) - max(o.a.granted.Time, rival.granted.Time)
	if rival.owner != o.a.owner && length > o.length {
		o.b, o.length = rival, length
	}
}

func newExclusion(w *world) judge {
	return &exclusion{w: w, promises: promises{w: w, extending: map[*grant]overtaking{}, broken: suspects{w: w}}, keptOut: keptOut{w: w}}
}

func (x *exclusion) observe(e *event) {
	switch e.phase {
	case askGranted:
		x.keys.of(e.key).grants++
	case claimSent:
		if e.grant.open() {
			x.keys.of(e.key).requests.send(hold{e.grant, e.at})
		}
	case claimMade, claimDenied, claimUnknown:
		x.answer(e)
	}
	x.promises.observe(e)
	x.keptOut.observe(e)
}

func (x *exclusion) answer(e *event) {
	k := x.keys.of(e.key)
	o, found := k.requests.answer(e.sent)
	if !found || e.phase != claimMade || o.a.until.Time == o.a.granted.Time {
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
	if result, found := x.promises.result(); found {
		return result
	}
	var keys, grants, claims int64
	for _, key := range x.w.keys {
		if k := x.keys.of(key); key.contended {
			keys, grants, claims = keys+1, grants+k.grants, claims+k.claims
		}
	}
	keptOut := x.keptOut.count()
	switch {
	case keys == 0:
		return unexercised(noContention)
	case grants == 0:
		return unexercised("the lock was never granted")
	case claims == 0 && x.w.scripted:
		return unexercised("no holder ever confirmed that it held the lock")
	case keptOut == 0:
		return unexercised("no rival was seen to be refused, or kept waiting, during a hold")
	}
	return upheld("%s and %s on %s, with no overlap; a rival was kept out %s",
		count(grants, "grant"), count(claims, "claim"), count(keys, "contended key"), count(keptOut, "time"))
}

func (o overlap) witness() *Witness {
	a, b := o.a, o.b
	if b.granted.Line < a.granted.Line {
		a, b = b, a
	}
	w := newWitness(a.key, b.granted.Time, b.granted.Time+o.length,
		"%s and %s both held %q for %s", a.owner, b.owner, a.key.name, brief(o.length)).about(a.grant, b.grant)
	for _, h := range []hold{a, b} {
		w.citeGrant(h.grant).cite(h.until, "%s is asked, and answers that it has held the lock ever since", h.owner)
	}
	return w
}

func (x *exclusion) figures() []Figure {
	if x.longest.length == 0 || x.w.caps[capLockless] {
		return nil
	}
	return []Figure{millis("longest-overlap", "longest overlap", x.longest.length)}
}
