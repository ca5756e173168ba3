package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/workloads"
)

// This file has what the engine adds to a story, so that its history can support a verdict.

// stallLag is how long after its end a stall may be noticed.
const stallLag = 10 * time.Millisecond

// showKeptOut leaves the first rival of a run waiting, so that it is seen to be kept out.
func (s *scripted) showKeptOut(ctx context.Context, c *scriptedClient, o *operation) {
	if s.keptOutShown.Load() || !s.Arena.KeptOut(c.name, o.Operation) || s.Nemesis.Calm().After(o.began) {
		return
	}
	state, _ := o.snapshot()
	s.keptOutShown.Store(s.linger(ctx, state.asking, func() bool {
		state, _ := o.snapshot()
		return state.held == nil && !state.done
	}))
}

// holdFirstGrant does the same for free-running clients, whose usual waits are too short to show much.
func (s *stage) holdFirstGrant(ctx context.Context, at workloads.Point, g *workloads.Grant) (kept bool) {
	// A reader, or the holder of a permit that is not the last, keeps too few out.
	if at != workloads.Granted || s.Nemesis.Active() || s.keptOutShown.Load() || !g.Fills() || s.keptOutShown.Swap(true) {
		return false
	}
	if stalled := s.Stalled(); !s.linger(ctx, g, func() bool { return true }) && s.Stalled() > stalled {
		s.keptOutShown.Store(false) // A stall took the time, so the next holder stays too.
	}
	return true
}

// linger waits, while it is of use, for long enough that the checker can tell a rival's
// wait from the time that any answer takes. It reports whether it did.
func (s *stage) linger(ctx context.Context, g *workloads.Grant, useful func() bool) bool {
	began, stalled, limit := time.Now(), s.Stalled(), s.Settings.TTL/3 // The story needs most of the holder's lease.
	if g != nil && g.Can(locks.CapRenews) {
		limit = s.Settings.TTL
	}
	enough := max(checker.ShortestWait, 2*s.Arena.QuickestGrant())*5/4 + stallLag
	for useful() && time.Since(began) < limit && sleep(ctx, stallLag) == nil {
		if time.Since(began)-(s.Stalled()-stalled) >= enough {
			return true
		}
	}
	return false
}

// newcomers are the clients that a run has added. One fault may break several clients, and each needs its own.
type newcomers struct {
	mu              sync.Mutex
	names, askedFor []string
	calm            time.Time // when the last fault before askedFor ended
	failed          bool      // The last did not get the lock, so the lock itself is stuck.
}

const maxNewcomers = 5

// askNewcomer finds out whether the lock is stuck, or only the client that waited
// out the bound: a new client asks for it and, if that works, the first asks again.
func (s *scripted) askNewcomer(ctx context.Context, stuck *scriptedClient, asked workloads.Operation) {
	if s.Arena.KeptOut(stuck.name, asked) || time.Since(s.Nemesis.Calm()) < s.Settings.Bound/2 {
		return
	}
	n := &s.newcomers
	n.mu.Lock()
	defer n.mu.Unlock()
	if calm := s.Nemesis.Calm(); !calm.Equal(n.calm) {
		n.calm, n.askedFor = calm, nil
	}
	if n.failed || slices.Contains(n.askedFor, stuck.name) || len(n.names) == maxNewcomers {
		return
	}
	name := history.Newcomer
	for slices.Contains(s.Plan.ClientNames, name) || slices.Contains(n.names, name) {
		name += "+"
	}
	n.names, n.askedFor, n.failed = append(n.names, name), append(n.askedFor, stuck.name), true
	// A newcomer that cannot even start has not got the lock, and leaves the verdict as it is.
	newcomer, stop := s.Newcomer(ctx, name)
	if newcomer == nil {
		return
	}
	defer stop()
	op := workloads.Operation{Workload: workloads.Bare, Key: asked.Key, Shared: asked.Shared, Wait: min(s.Settings.TTL, s.Settings.Bound) / 4}
	limited, cancel := context.WithTimeout(ctx, op.Wait+overtime)
	defer cancel()
	if n.failed = newcomer.Run(limited, op) != nil; !n.failed {
		_ = stuck.Run(ctx, op) // the history has the answer
	}
}
