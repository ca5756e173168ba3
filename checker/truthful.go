package checker

import (
	"fmt"
	"slices"

	"github.com/lockpick/lockpick/checker/timeline"
)

// truthful looks for a busy from a lock that surely had room.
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
	askedFree bool // the lock was asked for while known to be free, and has not been granted since
	freed     timeline.Moment
	by        *timeline.Owner
}

func newTruthful(w *world) judge { return &truthful{w: w} }

func (t *truthful) observe(e *timeline.Call) {
	switch e.Phase {
	case timeline.AcquireSent:
		if e.Grant.FoundFree {
			t.keys.of(e.Key).askedFree = true
		}
	case timeline.Granted:
		if k := t.keys.of(e.Key); k.askedFree {
			k.askedFree = false
			t.granted++
		}
	case timeline.ReleaseDone:
		if k := t.keys.of(e.Key); !e.Grant.Forgotten {
			k.freed, k.by = e.Moment, e.Owner
		}
	case timeline.Busy:
		if t.w.RefusedFree(e.Grant) {
			t.refused(e)
		}
	}
}

func (t *truthful) refused(e *timeline.Call) {
	k, tied := t.keys.of(e.Key), e.Tied()
	t.refusals = slices.DeleteFunc(t.refusals, func(r refusal) bool { return r.tied() })
	if len(t.refusals) == maxSuspects {
		return
	}
	summary := fmt.Sprintf("%s was told that %q was busy, though nobody held it or was asking for it", e.Owner, e.Key.Name)
	freed, lock := "%s's release answers ok, and no grant is left", "the free lock"
	if holders := e.Key.Unreleased; len(holders) > 0 {
		summary = fmt.Sprintf("%s was refused %q%s, though there was room beside %s and nobody else was asking", e.Owner, e.Key.Name, e.Grant.Purpose(), ownersOf(holders))
		freed, lock = "%s's release answers ok", "the lock, which has room"
	}
	t.refusals = append(t.refusals, refusal{tied: tied, witness: newWitness(e.Key, e.Sent.Time, e.Time, "%s", summary).
		about(e.Grant).
		cite(k.freed, freed, k.by).
		cite(e.Sent, "%s asks for %s, with no fault active", e.Owner, lock).
		cite(e.Moment, "%s is told that it is busy", e.Owner)})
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
