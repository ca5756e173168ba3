package checker

import (
	"cmp"
	"time"
)

// patience is how long a try may take before slowness stops being a likely cause.
const patience = 500 * time.Millisecond

// try looks for an acquire without a wait that waited for the holder anyway.
type try struct {
	w        *world
	against  map[*grant]*grant // open tries, and who held the lock when each was sent
	suspects suspects
	slow     suspects // took long, but not evidently for the holder
	prompt   int64
}

func newTry(w *world) judge {
	return &try{w: w, against: map[*grant]*grant{}, suspects: suspects{w: w}, slow: suspects{w: w}}
}

func (t *try) observe(e *event) {
	switch e.phase {
	case askSent:
		h := e.key.latest
		if h != nil && len(h.owner.nests[e.key]) > 0 {
			h = h.owner.nests[e.key][0] // the outermost grant outlasts the latest
		}
		if e.grant.try && t.w.caps[capTry] && h.standing() && h.owner != e.owner {
			t.against[e.grant] = h
		}
	case askGranted, askBusy, askUnknown:
		if h := t.against[e.grant]; h != nil {
			delete(t.against, e.grant)
			t.judge(e, h)
		}
	}
}

func (t *try) judge(e *event, holder *grant) {
	g, took := e.grant, e.Time-e.sent.Time
	switch {
	case took < patience:
		if e.phase == askBusy && holder.open() {
			t.prompt++
		}
	case e.abandoned || !t.w.healthy(g) || t.w.touched(holder.owner, e.sent.Time):
	// A converted log does not show the pause that may have made a try slow.
	case e.phase == askGranted && g.owner.watched && holder.claimed.Time-e.sent.Time >= patience && (holder.released.happened() || holder.lost.happened()):
		t.suspects.add(e.sent.Time, patience, func() *Witness {
			return newWitness(e.key, e.sent.Time, e.Time, "%s's try for %q waited %s, until %s was done", g.owner, e.key.name, brief(took), holder.owner).
				about(g, holder).citeGrant(holder).citeGrant(g).
				cite(e.sent, "%s tries the lock, with no wait", g.owner).
				cite(holder.claimed, "%s still holds it", holder.owner).
				cite(cmp.Or(holder.released, holder.lost), "%s's hold is over", holder.owner)
		})
	default:
		t.slow.add(e.sent.Time, patience, func() *Witness {
			return newWitness(e.key, e.sent.Time, e.Time, "the try on line %d took %s, and may have been waiting for the holder", e.sent.Line, brief(took))
		})
	}
}

func (t *try) result() Result {
	if result, found := t.suspects.result(); found {
		return result
	}
	if result, found := t.slow.result(); result.Witness != nil {
		return inconclusive("%s", result.Witness.Summary)
	} else if found {
		return result
	}
	if t.prompt == 0 {
		return unexercised("no try was answered while another client held the lock")
	}
	return upheld("a try answered busy %s while the holder kept the lock", count(t.prompt, "time"))
}
