package hunt

import (
	"context"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/scenarios"
)

// A repeated play ends after so many times, or so long.
const (
	maxRepeats    = 50
	longestRepeat = 6 * time.Second
)

// insist repeats a candidate's play within one scenario, so that a race has many chances
// to go wrong. That is costly, so it first waits for the search to find a surer way.
func (h *hunter) insist(ctx context.Context, l *candidate, whole *scenarios.Scenario, took time.Duration) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(time.Until(h.late)):
	}
	times := min(maxRepeats, int(longestRepeat/took))
	// Once a lock or a client is stuck, every step of every later round would wait out the bound.
	if times > 1 && l.Property != checker.Recovery && l.Property != checker.Resilience && h.outcomes.bestHope(l) {
		h.measure(ctx, l, repeated(whole, times), reruns)
	}
}

// repeated returns a whole trial's scenario with its play, and the end of its faults, so many times over.
func repeated(s *scenarios.Scenario, times int) *scenarios.Scenario {
	end := slices.Index(s.Steps, scenarios.Step(calm)) + 1
	again := scenarios.Repeat{Times: times, Steps: s.Steps[len(warmUp):end]}
	return withSteps(s, slices.Concat(warmUp, scenarios.Steps{again}, s.Steps[end:]))
}
