package checker

import "slices"

// truthful looks for a busy from a lock that nobody could have been holding.
type truthful struct {
	w        *world
	keys     perKey[truthfulKey]
	refusals []refusal
	granted  int64
}

// refusal is a busy from the free lock. It rests on no timing, so a stall does not excuse it.
type refusal struct {
	witness *Witness
	tied    func() bool
}

type truthfulKey struct {
	askedFree bool // and not granted since
	freed     mark
	by        *owner
}

func newTruthful(w *world) judge { return &truthful{w: w} }

func (t *truthful) observe(e *event) {
	switch e.phase {
	case askSent:
		if e.grant.foundFree {
			t.keys.of(e.key).askedFree = true
		}
	case askGranted:
		if k := t.keys.of(e.key); k.askedFree {
			k.askedFree = false
			t.granted++
		}
	case releaseDone:
		if k := t.keys.of(e.key); !e.grant.forgotten {
			k.freed, k.by = e.at, e.owner
		}
	case askBusy:
		if t.w.refusedFree(e.grant) && !e.grant.cancelled {
			t.refused(e)
		}
	}
}

func (t *truthful) refused(e *event) {
	k, tied := t.keys.of(e.key), e.tied()
	t.refusals = slices.DeleteFunc(t.refusals, func(r refusal) bool { return r.tied() })
	if len(t.refusals) < maxSuspects {
		t.refusals = append(t.refusals, refusal{tied: tied, witness: newWitness(e.key, e.sent.Time, e.Time,
			"%s was told that %q was busy, though nobody held it or was asking for it", e.owner, e.key.name).
			about(e.grant).
			cite(k.freed, "%s's release answers ok, and no grant is left", k.by).
			cite(e.sent, "%s asks for the free lock, with no fault active", e.owner).
			cite(e.at, "%s is told that it is busy", e.owner)})
	}
}

func (t *truthful) result() Result {
	for _, r := range t.refusals {
		if !r.tied() {
			return refuted(r.witness)
		}
	}
	if t.granted == 0 {
		return unexercised("nobody was granted the lock after asking when it was known to be free")
	}
	return upheld("the lock was asked for %s when known to be free, and was granted", count(t.granted, "time"))
}
