package checker

import (
	"cmp"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// recovery times how long a lock stays out of reach once nothing should keep
// it: the backend serves, and every living holder has called release.
type recovery struct {
	w        *world
	keys     perKey[recoveryKey]
	waiters  waiters
	suspects suspects

	crashes, expiries, faults, releases int64
	slowest, takeover, succession       time.Duration
}

type recoveryKey struct {
	vacated mark // the last release call or holder's crash, or else the first request
	cause   string
	by      *owner
	crashed mark // when the latest holder did
	settled mark // the last answer to a release

	// Rivals have been asking from one to the other, with no long break.
	askingFrom, askingTo mark
	refused              bool // since the lock was vacated
	reported             mark // the start of the last wait that went past the bound
}

func newRecovery(w *world) judge { return &recovery{w: w, suspects: suspects{w: w}} }

func (r *recovery) observe(e *event) {
	r.waiters.observe(e)
	switch e.phase {
	case askSent:
		k := r.keys.of(e.key)
		k.vacated = cmp.Or(k.vacated, e.at)
	case askGranted:
		r.granted(r.keys.of(e.key), e)
	case askBusy, askUnknown:
		// An acquire that a broken-off history leaves open may have been answered.
		if !e.owner.dead && (!e.abandoned || r.w.ended) {
			r.refused(r.keys.of(e.key), e)
		}
	case releaseSent:
		if k := r.keys.of(e.key); !e.grant.forgotten {
			k.vacated, k.by, k.cause = e.at, e.owner, "calls release"
		}
	case releaseDone:
		r.keys.of(e.key).settled = e.at
	case aside:
		if e.F == history.Exit {
			r.exit(e)
		} else if e.F == history.Fault && e.Type == history.Invoke {
			r.beforeFault(e)
		}
	}
}

func (r *recovery) exit(e *event) {
	for _, g := range e.owner.grants {
		k := r.keys.of(g.key)
		k.vacated, k.by, k.cause = e.at, e.owner, "is killed while it holds the lock"
		if g.key.latest.owner == e.owner {
			k.crashed = e.at
		}
	}
}

// beforeFault judges the waiters now, since the fault will restart their clock.
func (r *recovery) beforeFault(e *event) {
	if !r.w.scripted || r.w.anyFault.active || r.w.bound == 0 || e.Time-r.w.anyFault.ended.Time <= r.w.bound {
		return
	}
	var oldest *grant
	for _, g := range r.waiters.atVacantKeys() {
		if r.overdue(g.key, g.asked) && (oldest == nil || g.asked.Line < oldest.asked.Line) {
			oldest = g
		}
	}
	if oldest != nil {
		r.report(oldest, oldest.asked, "%s is still waiting")
	}
}

// clock returns when the bound began to run, if it is running.
func (r *recovery) clock(key *key) (start mark, running bool) {
	start = r.keys.of(key).vacated
	if serving := r.w.anyFault.ended; serving.Line > start.Line {
		start = serving
	}
	// A converted log may begin while somebody holds the lock.
	return start, r.w.bound > 0 && key.holders == 0 && !r.w.anyFault.active && (r.w.scripted || key.latest != nil)
}

// overdue reports whether the bound has passed, and rivals who have been asking
// since then came early enough for the delay not to be theirs.
func (r *recovery) overdue(key *key, asking mark) bool {
	start, running := r.clock(key)
	now := r.w.now.Time
	return running && now > start.Time+r.w.bound && now-asking.Time >= r.w.bound/2
}

// ask extends the spell of asking by a request that has just been answered.
func (r *recovery) ask(k *recoveryKey, e *event) {
	if !k.askingTo.happened() || e.sent.Time-k.askingTo.Time > r.w.bound/2 || e.sent.Line < k.askingFrom.Line {
		k.askingFrom = e.sent
	}
	k.askingTo = e.at
}

func (r *recovery) refused(k *recoveryKey, e *event) {
	r.ask(k, e)
	if start, running := r.clock(e.key); running && e.sent.Line >= max(start.Line, k.settled.Line) || k.crashed.happened() {
		k.refused = true
	}
	if r.overdue(e.key, k.askingFrom) {
		text := "%s has still not been granted the lock"
		if e.phase == askBusy {
			text = "%s is told that the lock is still busy"
		}
		r.report(e.grant, k.askingFrom, text)
	}
}

func (r *recovery) granted(k *recoveryKey, e *event) {
	start, running := r.clock(e.key)
	took := e.Time - start.Time
	switch {
	case r.overdue(e.key, e.sent):
		r.report(e.grant, e.sent, "%s is granted the lock at last")
	case r.w.bound > 0 && (!running || took <= r.w.bound):
		if r.credit(k, e) && running {
			r.slowest = max(r.slowest, took)
		}
	}
	*k = recoveryKey{vacated: e.at}
}

// credit counts a timely grant under what the lock had to recover from, if anything.
func (r *recovery) credit(k *recoveryKey, e *event) bool {
	before := e.key.latest
	rival := before != nil && before.owner != e.owner
	switch {
	case k.crashed.happened():
		r.crashes++
		r.takeover = max(r.takeover, e.Time-k.crashed.Time)
	case rival && before.open():
		// Being granted within a holder's lease is no recovery, unless a fault may have stopped its renewals.
		if before.leasedAt(e.Time) && (!before.owner.renews || r.w.healthy(before)) {
			return false
		}
		r.expiries++
		r.succession = max(r.succession, e.Time-max(before.granted.Time, before.claimed.Time))
	case r.w.anyFault.since(k.vacated.Time) && (before != nil || k.askingTo.happened() || e.sent.Line < r.w.anyFault.ended.Line):
		r.faults++
	case rival:
		r.releases++
	default:
		return false
	}
	return true
}

func (r *recovery) report(g *grant, asking mark, text string) {
	k, now, bound := r.keys.of(g.key), r.w.now, r.w.bound
	start, _ := r.clock(g.key)
	if k.reported == start {
		return
	}
	k.reported = start
	r.suspects.add(start.Time, bound, func() *Witness {
		w := newWitness(g.key, start.Time, now.Time, "nobody could get %q for %s after it should have come free, and the bound is %s",
			g.key.name, brief(now.Time-start.Time), bound)
		if k.by != nil {
			w.blame(k.by.name, "").citeGrant(g.key.latest).cite(k.vacated, "%s %s", k.by, k.cause)
		}
		return w.about(g).cite(asking, "rivals ask for the lock from here on").
			cite(start, "the backend serves, and no fault is active").cite(now, text, g.owner)
	})
}

func (r *recovery) result() Result {
	if result, found := r.suspects.result(); found {
		return result
	}
	if r.w.bound == 0 {
		return unexercised("no client declared a TTL or a bound")
	}
	for _, key := range r.w.keys {
		if r.keys.of(key).refused && key.holders == 0 {
			return inconclusive("nobody got %q again, but rivals did not keep asking until the bound of %s had passed", key.name, r.w.bound)
		}
	}
	if r.crashes+r.expiries+r.faults+r.releases == 0 {
		return unexercised("no rival asked in time after a release, a crash or a fault")
	}
	if r.slowest == 0 {
		return upheld("granted again after %s, before the bound of %s had begun to run", r.causes(), r.w.bound)
	}
	return upheld("granted again after %s; the slowest took %s of the %s allowed", r.causes(), brief(r.slowest), r.w.bound)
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
	if r.w.caps[capLockless] {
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
