package hunt

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/scenarios"
)

const (
	reruns = 10
	rounds = 2
	// fallbacks is how many lesser sets of cuts are measured when all together fail.
	fallbacks = 2
)

// investigate looks for a short scenario that shows a candidate's bug every time. It goes
// through the trials that have shown it, and gives one that depends on luck more chances.
func (h *hunter) investigate(ctx context.Context, l *candidate) {
	whole, took := l.trial.scenario, l.trial.took
	story := l.trial.story(l.Property)
	h.outcomes.mu.Lock()
	l.trial.scenario = story
	h.outcomes.mu.Unlock()
	for ; story != nil && h.outcomes.speaksForItself(l); story = h.nextWay(ctx, l) {
		if h.pursue(ctx, l, story) {
			return
		}
	}
	if l.kind != survey.Limit {
		h.insist(ctx, l, whole, took)
	}
}

// nextWay returns the story of another trial that has shown a candidate's bug, or nil once none is to be hoped for.
func (h *hunter) nextWay(ctx context.Context, l *candidate) *scenarios.Scenario {
	if len(l.ways) > 0 && ctx.Err() == nil {
		return <-l.ways
	}
	select {
	case story := <-l.ways:
		return story
	case <-h.swept:
	case <-ctx.Done():
	}
	return nil
}

// pursue shrinks a story as far as the time allows, and reports whether it shows the bug every time.
func (h *hunter) pursue(ctx context.Context, l *candidate, story *scenarios.Scenario) bool {
	// Each cut of a story that strikes servers would need a cluster to itself.
	if l.kind == survey.Limit || races(story.Steps) || reachOf(story.Steps) != clientsOnly && h.costly {
		return h.measure(ctx, l, story) && !races(story.Steps)
	}
	// A trial may wait for seconds, so the first cuts are tried beside the reruns.
	var cutting sync.WaitGroup
	var cuts []cut
	cutting.Go(func() { cuts = h.sparable(ctx, l, story) })
	sure := h.measure(ctx, l, story)
	cutting.Wait()
	for round := 1; sure && h.outcomes.speaksForItself(l) && h.shorten(ctx, l, cuts) && round < rounds; round++ {
		cuts = h.sparable(ctx, l, l.trial.scenario)
	}
	return sure
}

// measure reruns a scenario, and reports whether it showed the bug every time. It
// becomes the candidate's if it is no less reliable than the last.
func (h *hunter) measure(ctx context.Context, l *candidate, s *scenarios.Scenario) bool {
	shown, ran := h.rerun(ctx, l, job{scenario: s, fresh: true, urgent: true}, reruns)
	defer func() { discard(shown) }()
	var why cause
	if len(shown) > 0 {
		why = h.outcomes.causeOf(shown[0], l.Property)
	}
	h.outcomes.mu.Lock()
	defer h.outcomes.mu.Unlock()
	switch own := s == l.trial.scenario; {
	case own && len(shown) == 0:
		l.Runs += ran // it was seen once, in the trial that the candidate has
	case own && ran >= l.Runs, len(shown) >= l.Reproduced:
		l.Reproduced, l.Runs = len(shown), ran
		l.trial, shown[0] = shown[0], l.trial
		l.why = why
	}
	return len(shown) == reruns
}

// rerun runs a scenario several times at once. It returns the trials that show
// the candidate's bug, and how many ran to their end.
func (h *hunter) rerun(ctx context.Context, l *candidate, j job, times int) (shown []*trial, ran int) {
	for tried := 0; ran < times && tried < 2*times && ctx.Err() == nil; {
		jobs := slices.Repeat([]job{j}, min(times-ran, max(2, h.trials.batch())))
		tried += len(jobs)
		for _, r := range h.trials.runAll(ctx, jobs) {
			if r.err != nil {
				continue
			}
			if r.trial.stalled() && !l.shownBy(r.trial) { // It says nothing either way.
				r.trial.discard()
				continue
			}
			ran++
			switch kind, _ := r.trial.shown(); {
			case l.shownBy(r.trial):
				shown = append(shown, r.trial)
			case kind == survey.Bug && l.kind != survey.Bug:
				h.judge(ctx, r.trial, false)
			default:
				r.trial.discard()
			}
		}
	}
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
	shown, _ := h.rerun(ctx, l, job{scenario: &hasty, urgent: true}, 1)
	discard(shown)
	return len(shown) > 0
}

// sparable returns the cuts that each leave the bug in place, the story's end first.
func (h *hunter) sparable(ctx context.Context, l *candidate, s *scenarios.Scenario) (spare []cut) {
	// Only its then steps end the fault of an application's story.
	cuts := slices.DeleteFunc(possibleCuts(s.Steps), func(c cut) bool { return c.then && s.App != nil })
	for _, i := range slices.Backward(thosePassing(len(cuts), func(i int) bool { return h.shows(ctx, l, cutOut(s, cuts[i:i+1])) })) {
		spare = append(spare, cuts[i])
	}
	return spare
}

// shorten makes as many cuts together as it can, and reports whether it made any.
func (h *hunter) shorten(ctx context.Context, l *candidate, cuts []cut) bool {
	s := l.trial.scenario
	// Steps may stand in for each other, so it takes the longest run of cuts that still shows the bug.
	lengths := thosePassing(len(cuts), func(n int) bool { return h.shows(ctx, l, cutOut(s, cuts[:n+1])) })
	for _, n := range slices.Backward(lengths[max(0, len(lengths)-fallbacks):]) {
		if h.measure(ctx, l, cutOut(s, cuts[:n+1])) {
			return true
		}
	}
	return false
}

// thosePassing tests 0 to n-1 at once, and returns those that pass, in order.
func thosePassing(n int, test func(int) bool) (passed []int) {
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
	// The warm-up goes whole or not at all. With a command to count, it stays: these
	// servers are warm, but those of a later run will not be.
	start := warmedUp(steps)
	if start > 0 && !slices.ContainsFunc(scenarios.OfType[scenarios.Inject](steps), func(f scenarios.Inject) bool { return f.At != nil }) {
		cuts = append(cuts, cut{to: start})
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
