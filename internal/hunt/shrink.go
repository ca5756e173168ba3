package hunt

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/scenarios"
)

const (
	reruns = 10
	// screening is how many reruns in a row a spare candidate must survive to get more.
	screening = 3
	rounds    = 3
	// fallbacks is how many lesser sets of cuts are measured when all together fail.
	fallbacks = 2
)

// investigate measures how often a candidate's scenario shows its bug. As far as the time
// allows, it then shrinks a sure one, and gives one that depends on luck more chances.
func (h *hunter) investigate(ctx context.Context, l *candidate) {
	whole, took := l.trial.scenario, l.trial.took
	story := withSteps(whole, whole.Steps[:l.trial.stepsUntil(l.Property)])
	h.outcomes.mu.Lock()
	l.trial.scenario = story
	h.outcomes.mu.Unlock()
	if l.spare && (!h.measure(ctx, l, story, screening) || !h.outcomes.speaksForItself(l)) {
		return
	}
	// A trial may wait for seconds, so a first candidate's cuts are tried beside its reruns.
	var cutting sync.WaitGroup
	defer cutting.Wait()
	firstCuts := sync.OnceValue(func() []cut { return h.sparable(ctx, l, story) })
	if !l.spare && l.kind != survey.Limit {
		cutting.Go(func() { firstCuts() })
	}
	sure := h.measure(ctx, l, story, reruns)
	switch {
	case l.kind == survey.Limit:
	case !sure || len(scenarios.OfType[scenarios.Load](story.Steps)) > 0:
		h.insist(ctx, l, whole, took)
	case h.outcomes.speaksForItself(l):
		for round, cuts := 1, firstCuts(); h.shorten(ctx, l, cuts) && round < rounds; round++ {
			cuts = h.sparable(ctx, l, l.trial.scenario)
		}
	}
}

// measure reruns a scenario, and reports whether it showed the bug every time. It
// becomes the candidate's if it is no less reliable than the last.
func (h *hunter) measure(ctx context.Context, l *candidate, s *scenarios.Scenario, times int) bool {
	shown, ran := h.rerun(ctx, l, s, times)
	defer func() { discard(shown) }()
	h.outcomes.mu.Lock()
	defer h.outcomes.mu.Unlock()
	switch own := s == l.trial.scenario; {
	case own && len(shown) == 0:
		l.Runs += ran // it was seen once, in the trial that the candidate has
	case own && ran >= l.Runs, len(shown) >= l.Reproduced:
		l.Reproduced, l.Runs = len(shown), ran
		l.trial, shown[0] = shown[0], l.trial
		l.why = causeOf(l.trial)
		_, refuted := l.trial.shown()
		l.Also = slices.DeleteFunc(l.Also, func(p checker.Property) bool { return !slices.Contains(refuted, p) })
	}
	l.measured = true
	return len(shown) == times
}

// rerun runs a scenario several times at once. It returns the trials that show
// the candidate's bug, and how many ran to their end.
func (h *hunter) rerun(ctx context.Context, l *candidate, s *scenarios.Scenario, times int) (shown []*trial, ran int) {
	var mu sync.Mutex
	var all sync.WaitGroup
	for range times {
		all.Go(func() {
			t, err := h.trials.run(ctx, s, runner.Options{}, urgent)
			if err != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			ran++
			switch kind, _ := t.shown(); {
			case l.shownBy(t):
				shown = append(shown, t)
			case kind == survey.Bug && l.kind != survey.Bug:
				h.judge(ctx, t, new(survey.Tally))
			default:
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

// hastyBound outlasts a lease and its late expiry.
const hastyBound = "1.25*ttl+500ms"

// shows tries one cut. It only picks candidates, so it need not wait out the whole bound.
func (h *hunter) shows(ctx context.Context, l *candidate, s *scenarios.Scenario) bool {
	hasty := *s
	hasty.Params = scenarios.Params{"bound": hastyBound}
	maps.Copy(hasty.Params, s.Params)
	shown, _ := h.rerun(ctx, l, &hasty, 1)
	discard(shown)
	return len(shown) > 0
}

// sparable returns the cuts that each leave the bug in place, the story's end first.
func (h *hunter) sparable(ctx context.Context, l *candidate, s *scenarios.Scenario) (spare []cut) {
	cuts := possibleCuts(s.Steps)
	for _, i := range slices.Backward(passing(len(cuts), func(i int) bool { return h.shows(ctx, l, cutOut(s, cuts[i:i+1])) })) {
		spare = append(spare, cuts[i])
	}
	return spare
}

// shorten makes as many cuts together as it can, and reports whether it made any.
func (h *hunter) shorten(ctx context.Context, l *candidate, cuts []cut) bool {
	s := l.trial.scenario
	// Steps may stand in for each other, so it takes the longest run of cuts that still shows the bug.
	lengths := passing(len(cuts), func(n int) bool { return h.shows(ctx, l, cutOut(s, cuts[:n+1])) })
	for _, n := range slices.Backward(lengths[max(0, len(lengths)-fallbacks):]) {
		if h.measure(ctx, l, cutOut(s, cuts[:n+1]), reruns) {
			return true
		}
	}
	return false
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

func possibleCuts(steps scenarios.Steps) (cuts []cut) {
	start := 0
	if steps[0] == warmUp[0] {
		// It goes whole or not at all. With a message to count, it stays: these
		// servers are warm, but those of a later run will not be.
		if start = len(warmUp); !slices.ContainsFunc(scenarios.OfType[scenarios.Inject](steps), func(f scenarios.Inject) bool { return f.At != nil }) {
			cuts = append(cuts, cut{to: start})
		}
	}
	for i := start; i < len(steps); i++ {
		if fault, _ := steps[i].(scenarios.Inject); len(fault.Then) > 0 {
			cuts = append(cuts, cut{from: i, then: true})
		}
		// Without its await, the end of a fault would race with what follows.
		await, _ := steps[i].(scenarios.Await)
		if await.Event == "" || !slices.ContainsFunc(steps[:i], scenarios.AboutFaults) || i == len(steps)-1 {
			cuts = append(cuts, cut{from: i, to: i + 1})
		}
	}
	return cuts
}

func cutOut(s *scenarios.Scenario, cuts []cut) *scenarios.Scenario {
	var steps scenarios.Steps
	for i, step := range s.Steps {
		if fault, ok := step.(scenarios.Inject); ok && slices.Contains(cuts, cut{from: i, then: true}) {
			fault.Then = nil
			step = fault
		}
		if !slices.ContainsFunc(cuts, func(c cut) bool { return c.from <= i && i < c.to }) {
			steps = append(steps, step)
		}
	}
	return withSteps(s, steps)
}
