package checker

import (
	"cmp"
	"fmt"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// recovery times how long a lock stays out of reach once nothing should keep
// it: the backend serves, and the living holders leave room.
type recovery struct {
	suspects
	keys    perKey[recoveryKey]
	waiters waiters
	leaks   leaks

	crashes, expiries, faults, releases int64
	slowest, takeover, succession       time.Duration
	untimed                             string // describes a wait past the bound that a fault or a pause may explain
}

type recoveryKey struct {
	vacated timeline.Moment // when release was last called or a holder crashed, or else when the key was first asked for
	cause   string
	by      *timeline.Owner
	crashed timeline.Moment // when the latest holder crashed
	settled timeline.Moment // when a release was last answered

	// Rivals have been asking from askingFrom to askingTo, with no long break.
	askingFrom, askingTo timeline.Moment
	// asker is the first of them, if they have had nothing but errors that need not be the lock's:
	// it is the only one, or faults may have broken them all.
	asker    *timeline.Owner
	refused  bool            // a rival has been refused since the lock was vacated
	reported timeline.Moment // the start of the last wait that went past the bound
}

func newRecovery(w *world) judge {
	r := &recovery{w: w}
	r.leaks.suspects = &r.suspects
	return r
}

func (r *recovery) observe(e *timeline.Call) {
	r.waiters.observe(e)
	r.leaks.observe(e)
	switch e.Phase {
	case timeline.AcquireSent:
		k := r.keys.of(e.Key)
		k.vacated = cmp.Or(k.vacated, e.Moment)
	case timeline.Granted:
		r.granted(r.keys.of(e.Key), e)
	case timeline.Busy, timeline.AcquireUnknown:
		// An acquire that a broken-off history leaves open may have been answered.
		if !e.Owner.Dead && (!e.Abandoned || r.w.Ended) {
			r.refused(r.keys.of(e.Key), e)
		}
	case timeline.ReleaseSent:
		if k := r.keys.of(e.Key); !e.Grant.Forgotten {
			k.vacated, k.by, k.cause = e.Moment, e.Owner, "calls release"
		}
	case timeline.ReleaseDone:
		r.keys.of(e.Key).settled = e.Moment
	}
}

func (r *recovery) notice(e timeline.Event) {
	switch e := e.(type) {
	case timeline.Exit:
		r.exit(e)
	case *timeline.Fault:
		r.beforeFault(e)
	}
}

func (r *recovery) exit(e timeline.Exit) {
	for _, g := range e.Grants {
		r.waiters.list(g.Key)
		k := r.keys.of(g.Key)
		k.vacated, k.by, k.cause = e.Moment, e.Owner, "is killed while it holds the lock"
		if !g.Displaced {
			k.crashed = e.Moment
		}
		r.leaks.doubt(g.Key, e.Moment, e.Owner, k.cause)
	}
}

// beforeFault judges the waiters now, since the fault will restart their clock.
func (r *recovery) beforeFault(f *timeline.Fault) {
	if !r.w.Scripted || f.Noted || r.w.AnyFault.Active || r.w.Bound == 0 || f.Began.Time-r.w.AnyFault.Ended.Time <= r.w.Bound {
		return
	}
	var oldest *timeline.Grant
	for _, g := range r.waiters.atVacantKeys() {
		if r.overdue(g.Key, g.Asked) && (oldest == nil || g.Asked.Line < oldest.Asked.Line) {
			oldest = g
		}
	}
	if oldest != nil {
		r.report(oldest, oldest.Asked, "%s is still waiting")
	}
}

// clock returns when the bound began to run, if it is running.
func (r *recovery) clock(key *timeline.Key) (start timeline.Moment, running bool) {
	start = r.keys.of(key).vacated
	if serving := r.w.AnyFault.Ended; serving.Line > start.Line {
		start = serving
	}
	// A converted log may begin while somebody holds the lock.
	return start, r.w.Bound > 0 && key.Vacant() && !r.w.AnyFault.Active && (r.w.Scripted || key.Latest != nil)
}

// overdue reports whether the bound has passed, and rivals who have been asking
// since then came early enough for the delay not to be theirs.
func (r *recovery) overdue(key *timeline.Key, asking timeline.Moment) bool {
	start, running := r.clock(key)
	now := r.w.Now.Time
	return running && now > start.Time+r.w.Bound && now-asking.Time >= r.w.Bound/2
}

// ask extends the spell of asking by a request that has just been answered.
func (r *recovery) ask(k *recoveryKey, e *timeline.Call) {
	if !k.askingTo.Happened() || e.Sent.Time-k.askingTo.Time > r.w.Bound/2 {
		k.askingFrom, k.asker = e.Sent, e.Owner
	} else if e.Sent.Line < k.askingFrom.Line {
		k.askingFrom = e.Sent
	}
	struck := func(o *timeline.Owner) bool { return o != nil && r.w.Touched(o, o.Born.Time) }
	if !e.FailedEarly() || k.asker != e.Owner && (!struck(k.asker) || !struck(e.Owner)) {
		k.asker = nil
	}
	k.askingTo = e.Moment
}

func (r *recovery) refused(k *recoveryKey, e *timeline.Call) {
	r.ask(k, e)
	if start, running := r.clock(e.Key); running && e.Sent.Line >= max(start.Line, k.settled.Line) || k.crashed.Happened() {
		k.refused = true
	}
	// A broken client's errors say nothing of the lock, which others might get.
	if k.asker == nil && r.overdue(e.Key, k.askingFrom) {
		text := "%s has still not been granted the lock"
		if e.Phase == timeline.Busy {
			text = "%s is told that the lock is still busy"
		}
		r.report(e.Grant, k.askingFrom, text)
	}
}

func (r *recovery) granted(k *recoveryKey, e *timeline.Call) {
	start, running := r.clock(e.Key)
	if !running {
		// Under a fault, or beside an overdue holder, a grant counts only if it is timely all the same.
		start = k.vacated
		if before := e.Key.Latest; before.Open() && before.Claimed.Line > start.Line {
			start = before.Claimed
		}
	}
	took := e.Time - start.Time
	switch {
	case r.overdue(e.Key, e.Sent):
		r.report(e.Grant, e.Sent, "%s is granted the lock at last")
	case r.w.Bound > 0 && took <= r.w.Bound:
		if r.credit(k, e) {
			r.slowest = max(r.slowest, took)
		}
	case r.w.Bound > 0 && !running && k.crashed.Happened() && e.Took() > r.w.Bound/2:
		r.untimed = fmt.Sprintf("%q was taken over %s after its holder's crash, and the bound is %s, but a fault was active that may explain that",
			e.Key.Name, timeline.Round(took), r.w.Bound)
	}
	crashed := k.crashed
	if *k = (recoveryKey{vacated: e.Moment}); e.Key.Orphans() > orphansIn(e.Displaced) {
		k.crashed = crashed
	}
}

func orphansIn(grants []*timeline.Grant) (n int) {
	for _, g := range grants {
		if g.Owner.Dead {
			n++
		}
	}
	return n
}

// credit counts a timely grant under what the lock had to recover from, if anything.
func (r *recovery) credit(k *recoveryKey, e *timeline.Call) bool {
	before := e.Key.Latest
	if n := len(e.Displaced); n > 0 {
		before = e.Displaced[n-1]
	}
	rival := before != nil && before.Owner != e.Owner
	switch {
	case k.crashed.Happened():
		// Another permit may have been free all along, and this one may not have been needed for long.
		if orphansIn(e.Displaced) == 0 || !e.Grant.Whole && e.Time > max(k.crashed.Time, r.w.AnyFault.Ended.Time)+r.w.Bound {
			return false
		}
		r.crashes++
		r.takeover = max(r.takeover, e.Time-k.crashed.Time)
	case !e.Key.Fills(e.Grant) && (before == nil || !before.Whole):
		return false
	case rival && before.Open() && (e.Grant.Whole || len(e.Displaced) > 0):
		// Being granted within a holder's lease is no recovery, unless a fault may have stopped its renewals.
		if before.LeasedAt(e.Time) && (!before.Owner.Renews || r.w.Healthy(before)) {
			return false
		}
		r.expiries++
		r.succession = max(r.succession, e.Time-max(before.Granted.Time, before.Claimed.Time))
	case r.w.AnyFault.Since(k.vacated.Time) && (before != nil || e.Key.Tainted || k.askingTo.Happened() || e.Sent.Line < r.w.AnyFault.Ended.Line):
		r.faults++
	case rival && (k.by != nil || !before.Open()):
		r.releases++
	default:
		return false
	}
	return true
}

func (r *recovery) report(g *timeline.Grant, asking timeline.Moment, text string) {
	k, now, bound := r.keys.of(g.Key), r.w.Now, r.w.Bound
	start, _ := r.clock(g.Key)
	if k.reported == start {
		return
	}
	// A converted log does not show pauses, which may have held up the release, or this answer.
	if !r.w.Scripted && (g.Granted.Happened() || k.settled.Line < k.vacated.Line && !k.crashed.Happened() || g.Asked.Time <= max(start.Time, k.settled.Time)+bound) {
		r.untimed = fmt.Sprintf("%s was still without %q after the bound of %s, which a pause may explain: log an acquire that begins after the bound", g.Owner, g.Key.Name, bound)
		return
	}
	k.reported = start
	r.add(start.Time, bound, func() *Witness {
		w := newWitness(g.Key, start.Time, now.Time, "nobody could get %q for %s after it should have come free, and the bound is %s",
			g.Key.Name, timeline.Round(now.Time-start.Time), bound)
		if k.by != nil {
			w.blame(k.by.Name, "").citeGrant(g.Key.Latest).cite(k.vacated, "%s %s", k.by, k.cause)
		}
		return w.about(g).cite(asking, "rivals ask for the lock from here on").
			cite(start, "the backend serves, and no fault is active").cite(now, text, g.Owner)
	}).unless(func() bool { return r.w.stranded.explains(g.Key, start.Time, now.Time) })
}

func (r *recovery) result() Result {
	if r.w.Bound == 0 {
		return unexercised("no client declared a TTL or a bound")
	}
	for _, key := range r.w.Keys {
		switch k := r.keys.of(key); {
		case k.crashed.Happened() && key.Latest.Granted.Line > k.crashed.Line:
			return inconclusive("a holder of %q was killed, and no later grant needed its room: fill the lock after the crash", key.Name)
		case !k.refused || !key.Vacant() || r.w.stranded.explains(key, k.askingTo.Time, k.askingTo.Time):
		case k.asker != nil:
			return inconclusive("%s's acquires of %q ended in errors, and no client that was surely sound asked for it", k.asker, key.Name)
		default:
			return inconclusive("nobody got %q again, but rivals did not keep asking until the bound of %s had passed", key.Name, r.w.Bound)
		}
	}
	if r.untimed != "" {
		return inconclusive("%s", r.untimed)
	}
	if r.crashes+r.expiries+r.faults+r.releases == 0 {
		return unexercised("no rival asked in time after a release, a crash or a fault")
	}
	return upheld("granted again after %s; the slowest took %s of the %s allowed", r.causes(), timeline.Round(r.slowest), r.w.Bound)
}

func (r *recovery) causes() (text string) {
	for _, c := range []struct {
		n    int64
		noun string
	}{{r.crashes, "crashed holder"}, {r.expiries, "overdue holder"}, {r.faults, "faulted wait"}, {r.releases, "release"}} {
		if c.n > 0 && text != "" {
			text += ", "
		}
		if c.n > 0 {
			text += count(c.n, c.noun)
		}
	}
	return text
}

func (r *recovery) figures() (figures []Figure) {
	if r.w.Caps[timeline.CapLockless] {
		return nil
	}
	if r.crashes > 0 {
		figures = append(figures, millis("takeover", "takeover after a holder's crash", r.takeover))
	}
	if r.expiries > 0 {
		figures = append(figures, millis("takeover-overdue", "takeover after an overdue holder's last claim", r.succession))
	}
	return figures
}
