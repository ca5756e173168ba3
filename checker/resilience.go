package checker

import (
	"cmp"
	"slices"
	"strings"
)

// resilience looks for a lock that keeps its promises, but gives up more than it has to.
type resilience struct {
	w        *world
	suspects suspects

	survived, resumed int64
	lastSurvived      *grant
	lastResumed       map[*owner]mark // the end of the last fault after which each was granted
}

func newResilience(w *world) judge {
	return &resilience{w: w, suspects: suspects{w: w}, lastResumed: map[*owner]mark{}}
}

func (r *resilience) observe(e *event) {
	switch g := e.grant; e.phase {
	case askGranted:
		r.countResumed(e)
		for _, holder := range e.key.unreleased {
			// A grant that a fault held up may be older than the holder's.
			if holder.standing() && holder.owner != e.owner && (g.calm || e.sent.Time > holder.granted.Time) {
				r.judgeLoss(holder, e, "%s is granted the lock")
			}
		}
	case claimDenied:
		// Not a release: one that is sent again after a lost reply finds its own work done.
		if g.standing() {
			r.judgeLoss(g, e, "%s is told that it has lost the lock")
		}
	case claimMade:
		r.countSurvived(e)
	}
}

// survivable returns the faults on a renewing holder, if it ought to have come through them all.
func (r *resilience) survivable(g *grant) (faults []*fault, mild bool) {
	o := g.owner
	faults = r.w.faultsOn(o, g.asked.Time-o.ttl)
	for i, f := range faults {
		// Mild faults add up to a harsh one, unless the lease had time to be renewed between them.
		if !f.mild(o.ttl, r.w.now.Time) || o.connection && f.closesConnections() || i > 0 && faults[i-1].reaches(f.began.Time-o.ttl) {
			return faults, false
		}
	}
	return faults, len(faults) < enoughFaults
}

// early reports whether the lease had long to run, however late its last renewal was.
func (r *resilience) early(g *grant, faults []*fault) bool {
	o := g.owner
	return faults[0].began.Line > g.granted.Line && r.w.now.Time < faults[0].began.Time+o.ttl/4 &&
		!slices.ContainsFunc(faults, func(f *fault) bool {
			return f.class != "network" && f.class != "pause" || o.connection && f.closesConnections()
		})
}

func (r *resilience) judgeLoss(g *grant, e *event, text string) {
	o := g.owner
	if !o.renews || !o.watched || o.ttl == 0 || !g.claimed.happened() {
		return
	}
	faults, mild := r.survivable(g)
	how := "though no fault touched it"
	switch {
	case e.phase == askGranted && (len(faults) == 0 || e.Time < max(faults[0].began.Time, g.asked.Time)+o.ttl/4):
		return // No lease has ended so soon, so that is a matter of exclusion.
	case mild && len(faults) > 0:
		how = "after only a mild fault"
	case !mild && e.phase == claimDenied && r.early(g, faults):
		how = brief(e.Time-faults[0].began.Time).String() + " into a fault, long before its lease of " + o.ttl.String() + " could end"
	case !mild:
		return
	}
	r.suspects.add(max(g.asked.Time, g.claimed.Time)-o.ttl, o.ttl, func() *Witness {
		w := newWitness(g.key, g.granted.Time, e.Time, "%s, which renews its lease, lost %q %s", o, g.key.name, how).
			about(g, e.grant).citeGrant(g).cite(e.at, text, e.owner)
		if len(faults) > 0 {
			last := faults[len(faults)-1]
			w.From = max(w.From, last.began.Time)
			w.cite(last.began, "%s", cmp.Or(last.text, "a fault begins"))
		}
		return w
	})
}

func (r *resilience) countSurvived(e *event) {
	g := e.grant
	if !g.owner.renews || !g.standing() || g == r.lastSurvived || e.sent.Time < g.granted.Time+g.owner.ttl {
		return
	}
	if faults, mild := r.survivable(g); mild && len(faults) > 0 && e.sent.Time > faults[0].began.Time+g.owner.ttl {
		r.survived, r.lastSurvived = r.survived+1, g
	}
}

func (r *resilience) countResumed(e *event) {
	o, calm := e.owner, r.w.anyFault.ended
	// A process that began after the fault has had nothing to get over.
	if !r.w.anyFault.active && r.lastResumed[o] != calm && r.w.firstDelay(o, o.born.Time) != nil && o.born.Line < r.w.lastFault.Line {
		r.resumed, r.lastResumed[o] = r.resumed+1, calm
	}
}

func (r *resilience) result() Result {
	for _, f := range r.w.stranded.confirmed() {
		r.suspects.addSuspect(suspect{from: max(f.from.Time, f.calm.Time), to: f.to.Time, margin: r.w.bound / 10}, f.witness)
	}
	if result, found := r.suspects.result(); found {
		return result
	}
	var tests []string
	if r.survived > 0 {
		tests = append(tests, count(r.survived, "renewed hold")+" outlasted a mild fault")
	}
	if r.resumed > 0 {
		tests = append(tests, "a client that had met a fault was granted the lock again "+count(r.resumed, "time"))
	}
	if len(tests) == 0 {
		return unexercised("no renewing holder met a mild fault, and no client got the lock after a fault on it had ended")
	}
	return upheld("%s", strings.Join(tests, ", and "))
}

func (f *failures) witness() *Witness {
	length := f.to.Time - max(f.from.Time, f.calm.Time)
	return newWitness(f.key, f.to.Time-length, f.to.Time, "%s could not get %q for %s with no fault active, though %s could",
		f.owner, f.key.name, brief(length), f.other.owner).
		blame(f.owner.name, "").citeGrant(f.other).
		cite(f.calm, "the backend serves, and no fault is active").
		cite(f.from, "%s asks for the lock from here on", f.owner).
		cite(f.to, "%s has still not been granted the lock", f.owner)
}
