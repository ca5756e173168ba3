package checker

import (
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// retention looks for a holder that loses the lock with nothing to blame.
type retention struct {
	suspects
	unsure  map[*timeline.Grant]bool // an extend went unanswered, so the lease may have any length
	kept    int64
	longest time.Duration
}

func newRetention(w *world) judge {
	return &retention{w: w, unsure: map[*timeline.Grant]bool{}}
}

func (r *retention) observe(e *timeline.Call) {
	g := e.Grant
	if g == nil || g.Forgotten {
		return
	}
	switch {
	case g.Lost.Happened() || r.unsure[g]:
	case e.Phase == timeline.ClaimUnknown && e.F == history.Extend:
		r.unsure[g] = true
	case e.Phase == timeline.ClaimMade && (g.Owner.TTL > 0 || g.Owner.Renews) && !r.w.Touched(g.Owner, g.Asked.Time):
		if !g.Claimed.Happened() {
			r.kept++
		}
		r.longest = max(r.longest, e.Sent.Time-g.Granted.Time)
	case e.ToldLost() && r.w.Healthy(g):
		r.judgeLoss(e)
	}
	if e.Phase == timeline.ReleaseDone || g.Owner.Dead {
		delete(r.unsure, g)
	}
}

func (r *retention) judgeLoss(e *timeline.Call) {
	g, ttl := e.Grant, e.Owner.TTL
	// However long the wait, a lease must not be over by the time it is handed out.
	atOnce := g.Owner.Watched && !g.Folded && !g.Claimed.Happened() && e.Sent.Time-g.Granted.Time < ttl/10 && e.Time-g.Granted.Time < ttl/4
	if !atOnce && e.Time >= g.SurelyLeased() {
		return
	}
	faults := "with no fault"
	if r.w.AnyFault.Since(g.Granted.Time) {
		faults = "with a fault only on another client"
	}
	r.add(max(g.Granted.Time, g.Claimed.Time)-ttl, ttl, func() *Witness {
		w := newWitness(e.Key, g.Granted.Time, e.Time, "%s was told that %q was lost %s after its grant, within its lease and %s",
			g.Owner, e.Key.Name, timeline.Round(e.Time-g.Granted.Time), faults)
		if atOnce {
			w = newWitness(e.Key, w.From, w.To, "%s had lost %q as soon as it was granted, %s", g.Owner, e.Key.Name, faults)
		}
		return w.about(g).citeGrant(g).
			cite(g.Asked, "%s asks for the lock, whose TTL is %s", g.Owner, ttl).
			cite(g.Claimed, "%s still holds it", g.Owner).
			cite(e.Moment, "%s's %s answers that the lock is lost", g.Owner, e.F)
	})
}

func (r *retention) result() Result {
	if r.kept == 0 {
		return unexercised("no holder with a known lease was checked while free of faults")
	}
	return upheld("%s free of faults, none lost within its lease; the longest lasted %s", count(r.kept, "hold"), timeline.Round(r.longest))
}
