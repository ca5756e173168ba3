package hunt

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/scenarios"
)

const (
	reruns = 10
	enough = 9 // of the reruns, for a finding to be reliable
	// agreeing is how often a shorter scenario must show the bug, running, to be kept.
	agreeing = 3
	rounds   = 3
)

// investigate shrinks a lead's scenario and measures how often it shows the bug,
// as far as the time allows. A shorter scenario never replaces a more reliable one.
func (h *hunter) investigate(ctx context.Context, l *lead) {
	stages := []*scenarios.Scenario{l.trial.scenario}
	deadline, _ := ctx.Deadline()
	for round, took := 0, time.Duration(0); round < rounds && !l.limit && time.Until(deadline) > 2*took; round++ {
		began := time.Now()
		shorter := h.shorten(ctx, l, stages[len(stages)-1])
		if shorter == nil {
			break
		}
		stages, took = append(stages, shorter), time.Since(began)
	}
	best := -1
	for _, stage := range slices.Backward(stages) {
		shown, ran := h.rerun(ctx, l, stage, reruns)
		if len(shown) > best && ran > 0 {
			best, l.Reproduced, l.Runs = len(shown), len(shown), ran
			if len(shown) > 0 {
				l.trial, shown[0] = shown[0], l.trial
				l.why = causeOf(l.trial)
			}
		}
		discard(shown)
		if l.reliable() || ctx.Err() != nil {
			break
		}
	}
	if best == 0 { // it was seen once, in the trial that the lead still has
		l.Reproduced, l.Runs = 1, l.Runs+1
	}
}

// rerun runs a scenario several times at once. It returns the trials that show
// the lead's bug, and how many ran to their end.
func (h *hunter) rerun(ctx context.Context, l *lead, s *scenarios.Scenario, times int) (shown []*trial, ran int) {
	var mu sync.Mutex
	var all sync.WaitGroup
	for range times {
		all.Go(func() {
			t, err := h.lab.run(ctx, s, scenarios.Options{}, urgent)
			if err != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if ran++; t.refutes(l.Property) {
				shown = append(shown, t)
			} else {
				t.discard()
			}
		})
	}
	all.Wait()
	return shown, ran
}

func discard(trials []*trial) {
	for _, t := range trials {
		t.discard()
	}
}

// shorten finds the steps that can each be spared, and then drops as many of them
// together as it can. It returns nil if there are none.
func (h *hunter) shorten(ctx context.Context, l *lead, s *scenarios.Scenario) *scenarios.Scenario {
	shows := func(times int, cuts ...cut) bool {
		shown, _ := h.rerun(ctx, l, cutOut(s, cuts), times)
		discard(shown)
		return len(shown) == times
	}
	cuts := possibleCuts(s.Steps)
	spare := passing(len(cuts), func(i int) bool { return shows(1, cuts[i]) })
	var sparable []cut
	for _, i := range slices.Backward(spare) { // the end of a story is the likeliest to be idle
		sparable = append(sparable, cuts[i])
	}
	if len(sparable) == 0 {
		return nil
	}
	if shows(agreeing, sparable...) {
		return cutOut(s, sparable)
	}
	// Some of them stand in for each other. Take the longest run of cuts that still shows it.
	for _, n := range slices.Backward(passing(len(sparable)-1, func(n int) bool { return shows(1, sparable[:n+1]...) })) {
		if shows(agreeing-1, sparable[:n+1]...) {
			return cutOut(s, sparable[:n+1])
		}
	}
	return nil
}

// passing tests 0 to n-1 at once, and returns those that pass, in order.
func passing(n int, test func(int) bool) (passed []int) {
	results := make([]bool, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { results[i] = test(i) })
	}
	all.Wait()
	for i, ok := range results {
		if ok {
			passed = append(passed, i)
		}
	}
	return passed
}

// cut names steps to leave out: from and up to to, or only the then steps of from.
type cut struct {
	from, to int
	then     bool
}

func possibleCuts(steps []scenarios.Step) (cuts []cut) {
	start := 0
	if steps[0].Key == warmUpKey {
		// It goes whole or not at all. With a message to count, it stays: these
		// servers are warm, but those of a later run will not be.
		if start = len(warmUp); !slices.ContainsFunc(steps, func(s scenarios.Step) bool { return s.At != nil }) {
			cuts = append(cuts, cut{to: start})
		}
	}
	for i := start; i < len(steps); i++ {
		if len(steps[i].Then) > 0 {
			cuts = append(cuts, cut{from: i, then: true})
		}
		// Without it, the end of the fault would race with what follows.
		if steps[i].Event == "" || !slices.ContainsFunc(steps[:i], scenarios.Step.IsFault) || i == len(steps)-1 {
			cuts = append(cuts, cut{from: i, to: i + 1})
		}
	}
	return cuts
}

func cutOut(s *scenarios.Scenario, cuts []cut) *scenarios.Scenario {
	var steps []scenarios.Step
	for i, step := range s.Steps {
		if slices.Contains(cuts, cut{from: i, then: true}) {
			step.Then = nil
		}
		if !slices.ContainsFunc(cuts, func(c cut) bool { return c.from <= i && i < c.to }) {
			steps = append(steps, step)
		}
	}
	return withSteps(s, steps, s.Clients)
}
