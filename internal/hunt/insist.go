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
	case <-h.swept:
	}
	times := min(maxRepeats, int(longestRepeat/took))
	// Once a lock or a client is stuck, every step of every later round would wait out the bound.
	if times > 1 && len(scenarios.OfType[scenarios.Repeat](whole.Steps)) == 0 && l.Property != checker.Recovery && l.Property != checker.Resilience && h.outcomes.speaksForItself(l) {
		h.measure(ctx, l, repeated(whole, times))
	}
}

// repeated returns a whole trial's scenario with its play, and the end of its faults, so many times over.
func repeated(s *scenarios.Scenario, times int) *scenarios.Scenario {
	start, end := warmedUp(s.Steps), 0
	for i, step := range s.Steps {
		if await, _ := step.(scenarios.Await); await == calm {
			end = i + 1
		}
	}
	again := scenarios.Repeat{Times: times, Steps: s.Steps[start:end]}
	return withSteps(s, slices.Concat(s.Steps[:start], scenarios.Steps{again}, s.Steps[end:]))
}
