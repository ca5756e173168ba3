package checker

// truthful looks for a busy from a lock that nobody could have been holding.
type truthful struct {
	w       *world
	keys    perKey[truthfulKey]
	witness *Witness
	granted int64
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
		if t.witness == nil && t.w.refusedFree(e.grant) && !e.grant.cancelled {
			k := t.keys.of(e.key)
			t.witness = newWitness(e.key, e.sent.Time, e.Time, "%s was told that %q was busy, though nobody held it or was asking for it", e.owner, e.key.name).
				about(e.grant).
				cite(k.freed, "%s's release answers ok, and no grant is left", k.by).
				cite(e.sent, "%s asks for the free lock, with no fault active", e.owner).
				cite(e.at, "%s is told that it is busy", e.owner)
		}
	}
}

func (t *truthful) result() Result {
	switch {
	case t.witness != nil:
		return refuted(t.witness)
	case t.granted == 0:
		return unexercised("nobody was granted the lock after asking when it was known to be free")
	}
	return upheld("the lock was asked for %s when known to be free, and was granted", count(t.granted, "time"))
}
