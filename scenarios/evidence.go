package scenarios

import (
	"context"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/workloads"
)

// This file has what the runner adds to a story, so that its history can support a verdict.

// showKeptOut leaves the first rival of a run waiting for long enough that the
// checker can tell its wait from the time that any answer takes.
func (s *session) showKeptOut(ctx context.Context, a *actor, e *errand) {
	if s.keptOutShown.Load() || !a.client.RivalHolds(e.op.Key) || s.nemesis.Calm().After(e.began) {
		return
	}
	began, stalled := time.Now(), s.stalled.Load()
	enough := max(checker.ShortestWait, 2*s.arena.QuickestGrant()) * 5 / 4
	// The holder's lease is running, and the story needs most of it.
	for time.Since(began) < s.settings.ttl/3 && sleep(ctx, tick) == nil {
		if state, _ := e.snapshot(); state.held != nil || state.done {
			return
		}
		// A stall is recorded up to one tick after its end.
		if time.Since(began)-time.Duration(s.stalled.Load()-stalled) >= enough+tick {
			s.keptOutShown.Store(true)
			return
		}
	}
}

// askNewcomer finds out whether the lock is stuck, or only the client that waited
// out the bound: a new client asks for it and, if that works, the first asks again.
func (s *session) askNewcomer(ctx context.Context, stuck *actor, key string) {
	if stuck.client.RivalHolds(key) || time.Since(s.nemesis.Calm()) < s.settings.bound/2 || s.newcomerCame.Swap(true) {
		return
	}
	name := history.Newcomer
	for slices.Contains(s.plan.clients, name) {
		name += "+"
	}
	h, err := s.newHost([]string{name})
	if err != nil {
		s.fail(err)
		return
	}
	defer h.close()
	// A newcomer that cannot even start has not got the lock, and leaves the verdict as it is.
	if h.start(ctx) != nil {
		return
	}
	op := workloads.Operation{Workload: workloads.Bare, Key: key, Wait: min(s.settings.ttl, s.settings.bound) / 4}
	limited, cancel := context.WithTimeout(ctx, op.Wait+overtime)
	defer cancel()
	if s.arena.NewClient(name, h.live, nil).Run(limited, op) == nil {
		_ = stuck.client.Run(ctx, op) // the history has the answer
	}
}
