package checker

import (
	"cmp"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// patience is how long a try may take before slowness stops being a likely cause.
const patience = 500 * time.Millisecond

// try looks for an acquire without a wait that waited for the holder anyway.
type try struct {
	suspects
	against map[*timeline.Grant]*timeline.Grant // open tries, and who held the lock when each was sent
	slow    suspects                            // tries that took long, but were not evidently waiting for the holder
	prompt  int64
}

func newTry(w *world) judge {
	return &try{against: map[*timeline.Grant]*timeline.Grant{}, w: w, slow: suspects{w: w}}
}

func (t *try) observe(e *timeline.Call) {
	switch e.Phase {
	case timeline.AcquireSent:
		h := e.Key.Latest
		if h != nil && len(h.Owner.Nests[e.Key]) > 0 {
			h = h.Owner.Nests[e.Key][0] // the outermost grant outlasts the latest
		}
		if e.Grant.Try() && t.w.Caps[timeline.CapTry] && h.Standing() && h.Owner != e.Owner && e.Key.Full(e.Grant.Whole) {
			t.against[e.Grant] = h
		}
	case timeline.Granted, timeline.Busy, timeline.AcquireUnknown:
		if h := t.against[e.Grant]; h != nil {
			delete(t.against, e.Grant)
			t.judge(e, h)
		}
	}
}

func (t *try) judge(e *timeline.Call, holder *timeline.Grant) {
	g, took := e.Grant, e.Took()
	switch {
	case took < patience:
		if e.Phase == timeline.Busy && holder.Open() {
			t.prompt++
		}
	case e.Abandoned || !t.w.Healthy(g) || t.w.Touched(holder.Owner, e.Sent.Time):
	// A converted log does not show the pause that may have made a try slow.
	case e.Phase == timeline.Granted && g.Owner.Watched && holder.Claimed.Time-e.Sent.Time >= patience && (holder.Released.Happened() || holder.Lost.Happened()):
		t.add(e.Sent.Time, patience, func() *Witness {
			return newWitness(e.Key, e.Sent.Time, e.Time, "%s's try for %q waited %s, until %s was done", g.Owner, e.Key.Name, timeline.Round(took), holder.Owner).
				about(g, holder).citeGrant(holder).citeGrant(g).
				cite(e.Sent, "%s tries the lock, with no wait", g.Owner).
				cite(holder.Claimed, "%s still holds it", holder.Owner).
				cite(cmp.Or(holder.Released, holder.Lost), "%s's hold is over", holder.Owner)
		})
	default:
		t.slow.add(e.Sent.Time, patience, func() *Witness {
			return newWitness(e.Key, e.Sent.Time, e.Time, "the try on line %d took %s, and may have been waiting for the holder", e.Sent.Line, timeline.Round(took))
		})
	}
}

func (t *try) result() Result {
	if result, found := t.slow.verdict(); result.Witness != nil {
		return inconclusive("%s", result.Witness.Summary)
	} else if found {
		return result
	}
	if t.prompt == 0 {
		return unexercised("no try was answered while another client held the lock")
	}
	return upheld("a try answered busy %s while the holder kept the lock", count(t.prompt, "time"))
}
