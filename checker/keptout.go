package checker

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

const (
	// ShortestWait is the least that shows a rival kept out: a shorter hiccup of the machine is not recorded as a stall.
	ShortestWait = 50 * time.Millisecond
	// keptWaits is how many long waits are kept for the end, when their stalls are known.
	keptWaits = 64
	// keptFaults is how many faults a wait may outlast, and still count for the time before the first.
	keptFaults = 8
	// enoughChances leaves a lock that grants everyone one chance in 20,000 of going unnoticed.
	enoughChances = 10
)

// keptOut gathers the evidence that the lock keeps rivals out during a hold. A refusal
// is plain. A wait must be told from the time that any answer takes.
type keptOut struct {
	w           *world
	refusals    int64
	long        []wait
	quickest    time.Duration // the shortest time that any grant took
	granted     bool
	afterFaults perKey[[]heldUntil] // as of the first call after each of the latest faults

	// Short waits count together. Had the lock paid no heed to its holders, each would
	// have ended within a hold as often as it overlapped one; chances is the sum of that.
	short   int64
	chances float64
}

// heldUntil says for how long in all a key had been held by some time.
type heldUntil struct{ at, forPart, forWhole time.Duration }

func heldAt(e *timeline.Call) heldUntil {
	return heldUntil{e.Time, e.Key.HeldFor(false, e.Time), e.Key.HeldFor(true, e.Time)}
}

// against returns for how long there had been no room for a grant.
func (h heldUntil) against(g *timeline.Grant) time.Duration {
	if g.Whole {
		return h.forWhole
	}
	return h.forPart
}

// wait is an acquire, and for how long it went unanswered during holds with no fault to excuse that.
type wait struct {
	from, to, held time.Duration
	ttl            time.Duration
}

func (k *keptOut) observe(e *timeline.Call) {
	afterFaults := k.afterFaults.of(e.Key)
	if n, fault := len(*afterFaults), k.w.LastFault; fault.Happened() && (n == 0 || (*afterFaults)[n-1].at < fault.Time) {
		*afterFaults = pushRecent(*afterFaults, heldAt(e), keptFaults)
	}
	if !e.EndsAcquire() || e.Abandoned {
		return
	}
	g, took := e.Grant, e.Took()
	if e.Phase == timeline.Granted && (!k.granted || took < k.quickest) {
		k.granted, k.quickest = true, took
	}
	holder, held := e.Key.Latest, e.HeldMeanwhile()
	if holder == nil || holder.Owner == e.Owner || g.Outer != nil || e.Owner.Dead {
		return
	}
	if e.Phase == timeline.Busy && !g.Cancelled {
		if held > 0 || e.Key.Full(g.Whole) {
			k.refusals++
		}
		return
	}
	if f := k.w.FirstDelay(e.Owner, e.Sent.Time); f != nil {
		// Only the time before the fault counts. The first call after it tells best how long the lock was held until then.
		total := heldAt(e)
		first := total
		if i := slices.IndexFunc(*afterFaults, func(h heldUntil) bool { return h.at >= f.Began.Time }); i >= 0 {
			first = (*afterFaults)[i]
		}
		held -= total.against(g) - first.against(g) + first.at - f.Began.Time
	}
	if held >= ShortestWait && len(k.long) < keptWaits {
		k.long = append(k.long, wait{e.Sent.Time, e.Time, held, e.Owner.TTL})
	}
	if held > 0 && e.Phase == timeline.Granted && e.Sent.Time < holder.Granted.Time && len(e.Displaced) == 0 {
		k.short++
		k.chances += float64(held) / float64(took)
	}
}

// count returns how many rivals were surely refused or kept waiting.
func (k *keptOut) count() int64 {
	var waits int64
	for _, w := range k.long {
		usual := min(2*k.quickest, cmp.Or(w.ttl/2, 2*k.quickest))
		if w.held-k.w.Stalls.Within(w.from, w.to)-k.w.Tick >= max(usual, ShortestWait) {
			waits++
		}
	}
	if k.chances >= enoughChances {
		waits = max(waits, k.short)
	}
	return k.refusals + waits
}
