package engine

import (
	"context"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/workloads"
)

// This file has what the engine adds to a story, so that its history can support a verdict.

// stallLag is how long after its end a stall may be noticed.
const stallLag = 10 * time.Millisecond

// showKeptOut leaves the first rival of a run waiting for long enough that the
// checker can tell its wait from the time that any answer takes.
func (s *scripted) showKeptOut(ctx context.Context, a *scriptedClient, e *operation) {
	if s.keptOutShown.Load() || !s.Arena.RivalHolds(a.name, e.Key) || s.Nemesis.Calm().After(e.began) {
		return
	}
	began, stalled := time.Now(), s.Stalled()
	enough := max(checker.ShortestWait, 2*s.Arena.QuickestGrant()) * 5 / 4
	// The holder's lease is running, and the story needs most of it.
	for time.Since(began) < s.Settings.TTL/3 && sleep(ctx, stallLag) == nil {
		if state, _ := e.snapshot(); state.held != nil || state.done {
			return
		}
		if time.Since(began)-(s.Stalled()-stalled) >= enough+stallLag {
			s.keptOutShown.Store(true)
			return
		}
	}
}

// askNewcomer finds out whether the lock is stuck, or only the client that waited
// out the bound: a new client asks for it and, if that works, the first asks again.
func (s *scripted) askNewcomer(ctx context.Context, stuck *scriptedClient, key string) {
	if s.Arena.RivalHolds(stuck.name, key) || time.Since(s.Nemesis.Calm()) < s.Settings.Bound/2 || s.newcomerCame.Swap(true) {
		return
	}
	name := history.Newcomer
	for slices.Contains(s.Plan.ClientNames, name) {
		name += "+"
	}
	// A newcomer that cannot even start has not got the lock, and leaves the verdict as it is.
	newcomer, stop := s.Newcomer(ctx, name)
	if newcomer == nil {
		return
	}
	defer stop()
	op := workloads.Operation{Workload: workloads.Bare, Key: key, Wait: min(s.Settings.TTL, s.Settings.Bound) / 4}
	limited, cancel := context.WithTimeout(ctx, op.Wait+overtime)
	defer cancel()
	if newcomer.Run(limited, op) == nil {
		_ = stuck.Run(ctx, op) // the history has the answer
	}
}
