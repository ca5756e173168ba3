package checker

import (
	"cmp"
	"fmt"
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
	untimed                             string // a wait past the bound that a fault or a pause may explain
}

type recoveryKey struct {
	vacated mark // the last release call or holder's crash, or else the first request
	cause   string
	by      *owner
	crashed mark // when the latest holder did
	settled mark // the last answer to a release

	// Rivals have been asking from one to the other, with no long break.
	askingFrom, askingTo mark
	asker                *owner // the only one of them, if it has had nothing but errors
	refused              bool   // since the lock was vacated
	reported             mark   // the start of the last wait that went past the bound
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
	if !k.askingTo.happened() || e.sent.Time-k.askingTo.Time > r.w.bound/2 {
		k.askingFrom, k.asker = e.sent, e.owner
	} else if e.sent.Line < k.askingFrom.Line {
		k.askingFrom = e.sent
	}
	if k.asker != e.owner || !e.failedEarly() {
		k.asker = nil
	}
	k.askingTo = e.at
}

func (r *recovery) refused(k *recoveryKey, e *event) {
	r.ask(k, e)
	if start, running := r.clock(e.key); running && e.sent.Line >= max(start.Line, k.settled.Line) || k.crashed.happened() {
		k.refused = true
	}
	// One client's errors say nothing of the lock, which others might get.
	if k.asker == nil && r.overdue(e.key, k.askingFrom) {
		text := "%s has still not been granted the lock"
		if e.phase == askBusy {
			text = "%s is told that the lock is still busy"
		}
		r.report(e.grant, k.askingFrom, text)
	}
}

func (r *recovery) granted(k *recoveryKey, e *event) {
	start, running := r.clock(e.key)
	if !running {
		// Under a fault, or beside an overdue holder, a grant counts only if it is timely all the same.
		start = k.vacated
		if before := e.key.latest; before != nil && before.open() && before.claimed.Line > start.Line {
			start = before.claimed
		}
	}
	took := e.Time - start.Time
	switch {
	case r.overdue(e.key, e.sent):
		r.report(e.grant, e.sent, "%s is granted the lock at last")
	case r.w.bound > 0 && took <= r.w.bound:
		if r.credit(k, e) {
			r.slowest = max(r.slowest, took)
		}
	case r.w.bound > 0 && !running && k.crashed.happened() && e.Time-e.sent.Time > r.w.bound/2:
		r.untimed = fmt.Sprintf("%q was taken over %s after its holder's crash, and the bound is %s, but a fault was active that may explain that",
			e.key.name, brief(took), r.w.bound)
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
	case r.w.anyFault.since(k.vacated.Time) && (before != nil || e.key.tainted || k.askingTo.happened() || e.sent.Line < r.w.anyFault.ended.Line):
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
	// A converted log does not show pauses, which may have held up the release, or this answer.
	if !r.w.scripted && (g.granted.happened() || k.settled.Line < k.vacated.Line && !k.crashed.happened() || g.asked.Time <= max(start.Time, k.settled.Time)+bound) {
		r.untimed = fmt.Sprintf("%s was still without %q after the bound of %s, which a pause may explain: log an acquire that begins after the bound", g.owner, g.key.name, bound)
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
	}).unless(func() bool { return r.w.stranded.explains(g.key, start.Time, now.Time) })
}

func (r *recovery) result() Result {
	if result, found := r.suspects.result(); found {
		return result
	}
	if r.w.bound == 0 {
		return unexercised("no client declared a TTL or a bound")
	}
	for _, key := range r.w.keys {
		switch k := r.keys.of(key); {
		case !k.refused || key.holders > 0 || r.w.stranded.explains(key, k.askingTo.Time, k.askingTo.Time):
		case k.asker != nil:
			return inconclusive("%s's acquires of %q ended in errors, and no other client asked for it", k.asker, key.name)
		default:
			return inconclusive("nobody got %q again, but rivals did not keep asking until the bound of %s had passed", key.name, r.w.bound)
		}
	}
	if r.untimed != "" {
		return inconclusive("%s", r.untimed)
	}
	if r.crashes+r.expiries+r.faults+r.releases == 0 {
		return unexercised("no rival asked in time after a release, a crash or a fault")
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
