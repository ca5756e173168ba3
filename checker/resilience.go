package checker

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// resilience looks for a lock that keeps its promises, but gives up more than it has to.
type resilience struct {
	suspects

	survived, resumed int64
	lastSurvived      *timeline.Grant
	lastResumed       map[*timeline.Owner]timeline.Moment // the end of the last fault after which each owner was granted the lock
}

func newResilience(w *world) judge {
	return &resilience{w: w, lastResumed: map[*timeline.Owner]timeline.Moment{}}
}

func (r *resilience) observe(e *timeline.Call) {
	switch g := e.Grant; e.Phase {
	case timeline.Granted:
		r.countResumed(e)
		// With no fault so far, a grant too many is a matter of exclusion.
		if e.Owner.Renews && r.w.LastFault.Happened() && e.Key.Full(g.Whole) {
			r.judgeGrant(e)
		}
	case timeline.ClaimDenied:
		// Not a release: one that is sent again after a lost reply finds its own work done.
		if g.Standing() {
			r.judgeLoss(g, e, "%s is told that it has lost the lock")
		}
	case timeline.ClaimMade:
		r.countSurvived(e)
	}
}

// judgeGrant finds the holders that a grant shows to have lost the lock, with no harsh fault to blame.
func (r *resilience) judgeGrant(e *timeline.Call) {
	g := e.Grant
	holders := slices.DeleteFunc(slices.Clone(e.Key.Unreleased), func(holder *timeline.Grant) bool {
		_, mild := r.survivable(holder)
		// A grant that a fault held up may be older than the holder's.
		return !mild || !holder.Standing() || !g.Calm && e.Sent.Time <= holder.Granted.Time
	})
	// Of a semaphore's holders, some one has lost its permit only if they had them all.
	short := r.w.Permits > 0 && crowdOf(append(holders, g)).over(&r.w.Room)
	for _, holder := range holders {
		if (holder.Whole || g.Whole || short) && holder.Owner != e.Owner {
			r.judgeLoss(holder, e, "%s is granted the lock")
		}
	}
}

// isMild reports whether a renewed lease ought to survive a fault: one lost message, error or
// reset, an outage of up to TTL/8, or a latency of up to TTL/20.
func isMild(f *timeline.Fault, ttl, now time.Duration) bool {
	switch f.Kind {
	case "reset", "drop", "error":
		return true
	case "latency":
		return f.Delay > 0 && f.Delay <= ttl/20
	case "partition", "refuse", "hold", "pause", "kill":
		// An outage that is meant to last TTL/8 is healed a little later than that.
		return cmp.Or(f.Over().Time, now)-f.Began.Time <= ttl/8+ttl/50
	}
	return false
}

// survivable returns the faults on a renewing holder, if it ought to have come through them all.
func (r *resilience) survivable(g *timeline.Grant) (faults []*timeline.Fault, mild bool) {
	o := g.Owner
	faults = r.w.FaultsOn(o, g.Asked.Time-o.TTL)
	for i, f := range faults {
		// Mild faults add up to a harsh one, unless the lease had time to be renewed between them.
		if !isMild(f, o.TTL, r.w.Now.Time) || o.Connection && f.ClosesConnections() || i > 0 && faults[i-1].Reaches(f.Began.Time-o.TTL) {
			return faults, false
		}
	}
	return faults, len(faults) < timeline.EnoughFaults
}

// early reports whether the lease had long to run, however late its last renewal was.
func (r *resilience) early(g *timeline.Grant, faults []*timeline.Fault) bool {
	o := g.Owner
	return faults[0].Began.Line > g.Granted.Line && r.w.Now.Time < faults[0].Began.Time+o.TTL/4 &&
		!slices.ContainsFunc(faults, func(f *timeline.Fault) bool {
			return f.Class != "network" && f.Class != "pause" || o.Connection && f.ClosesConnections()
		})
}

func (r *resilience) judgeLoss(g *timeline.Grant, e *timeline.Call, text string) {
	o := g.Owner
	if !o.Renews || !o.Watched || o.TTL == 0 || !g.Claimed.Happened() {
		return
	}
	faults, mild := r.survivable(g)
	how := "though no fault touched it"
	switch {
	case e.Phase == timeline.Granted && (len(faults) == 0 || e.Time < max(faults[0].Began.Time, g.Asked.Time)+o.TTL/4):
		return // No lease has ended so soon, so that is a matter of exclusion.
	case mild && len(faults) > 0:
		how = "after only a mild fault"
	case !mild && e.Phase == timeline.ClaimDenied && r.early(g, faults):
		how = timeline.Round(e.Time-faults[0].Began.Time).String() + " into a fault, long before its lease of " + o.TTL.String() + " could end"
	case !mild:
		return
	}
	r.add(max(g.Asked.Time, g.Claimed.Time)-o.TTL, o.TTL, func() *Witness {
		w := newWitness(g.Key, g.Granted.Time, e.Time, "%s, which renews its lease, lost %q %s", o, g.Key.Name, how).
			about(g, e.Grant).citeGrant(g).cite(e.Moment, text, e.Owner)
		if len(faults) > 0 {
			last := faults[len(faults)-1]
			w.From = max(w.From, last.Began.Time)
			w.cite(last.Began, "%s", cmp.Or(last.Text, "a fault begins"))
		}
		return w
	})
}

func (r *resilience) countSurvived(e *timeline.Call) {
	g := e.Grant
	if !g.Owner.Renews || !g.Standing() || g == r.lastSurvived || e.Sent.Time < g.Granted.Time+g.Owner.TTL {
		return
	}
	if faults, mild := r.survivable(g); mild && len(faults) > 0 && e.Sent.Time > faults[0].Began.Time+g.Owner.TTL {
		r.survived, r.lastSurvived = r.survived+1, g
	}
}

func (r *resilience) countResumed(e *timeline.Call) {
	o, calm := e.Owner, r.w.AnyFault.Ended
	// A process that began after the fault has had nothing to get over.
	if !r.w.AnyFault.Active && r.lastResumed[o] != calm && r.w.FirstDelay(o, o.Born.Time) != nil && o.Born.Line < r.w.LastFault.Line {
		r.resumed, r.lastResumed[o] = r.resumed+1, calm
	}
}

// verdict adds the stranded clients, who are known only at the end, to the suspects.
func (r *resilience) verdict() (Result, bool) {
	for _, f := range r.w.stranded.confirmed() {
		r.addSuspect(suspect{from: max(f.from.Time, f.calm.Time), to: f.to.Time, margin: r.w.Bound / 10}, f.witness)
	}
	return r.suspects.verdict()
}

func (r *resilience) result() Result {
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
		f.owner, f.key.Name, timeline.Round(length), f.other.Owner).
		blame(f.owner.Name, "").citeGrant(f.other).
		cite(f.calm, "the backend serves, and no fault is active").
		cite(f.from, "%s asks for the lock from here on", f.owner).
		cite(f.to, "%s has still not been granted the lock", f.owner)
}
