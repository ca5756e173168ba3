package checker

import (
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// retention looks for a holder that loses the lock with nothing to blame.
type retention struct {
	w        *world
	suspects suspects
	unsure   map[*grant]bool // an extend went unanswered, so the lease may have any length
	kept     int64
	longest  time.Duration
}

func newRetention(w *world) judge {
	return &retention{w: w, suspects: suspects{w: w}, unsure: map[*grant]bool{}}
}

func (r *retention) observe(e *event) {
	g := e.grant
	if g == nil || g.forgotten {
		return
	}
	switch {
	case g.lost.happened() || r.unsure[g]:
	case e.phase == claimUnknown && e.F == history.Extend:
		r.unsure[g] = true
	case e.phase == claimMade && (g.owner.ttl > 0 || g.owner.renews) && !r.w.touched(g.owner, g.asked.Time):
		if !g.claimed.happened() {
			r.kept++
		}
		r.longest = max(r.longest, e.sent.Time-g.granted.Time)
	case e.toldLost() && r.w.healthy(g):
		r.judgeLoss(e)
	}
	if e.phase == releaseDone || g.owner.dead {
		delete(r.unsure, g)
	}
}

func (r *retention) judgeLoss(e *event) {
	g, ttl := e.grant, e.owner.ttl
	// However long the wait, a lease must not be over by the time it is handed out.
	atOnce := g.owner.watched && !g.folded && !g.claimed.happened() && e.sent.Time-g.granted.Time < ttl/10 && e.Time-g.granted.Time < ttl/4
	if !atOnce && e.Time >= g.surelyLeased() {
		return
	}
	faults := "with no fault"
	if r.w.anyFault.since(g.granted.Time) {
		faults = "with a fault only on another client"
	}
	r.suspects.add(max(g.granted.Time, g.claimed.Time)-ttl, ttl, func() *Witness {
		w := newWitness(e.key, g.granted.Time, e.Time, "%s was told that %q was lost %s after its grant, within its lease and %s",
			g.owner, e.key.name, brief(e.Time-g.granted.Time), faults)
		if atOnce {
			w = newWitness(e.key, w.From, w.To, "%s had lost %q as soon as it was granted, %s", g.owner, e.key.name, faults)
		}
		return w.about(g).citeGrant(g).
			cite(g.asked, "%s asks for the lock, whose TTL is %s", g.owner, ttl).
			cite(g.claimed, "%s still holds it", g.owner).
			cite(e.at, "%s's %s answers that the lock is lost", g.owner, e.F)
	})
}

func (r *retention) result() Result {
	if result, found := r.suspects.result(); found {
		return result
	}
	if r.kept == 0 {
		return unexercised("no holder with a known lease was checked while free of faults")
	}
	return upheld("%s free of faults, none lost within its lease; the longest lasted %s", count(r.kept, "hold"), brief(r.longest))
}
