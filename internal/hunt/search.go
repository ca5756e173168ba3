package hunt

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"github.com/lockpick/lockpick/checker/survey"
)

// search tries every placement of the sweep. Trials that strike servers have a queue
// of their own, so that they keep no others waiting.
func (h *hunter) search(ctx context.Context, learnt <-chan struct{}) {
	var trials sync.WaitGroup
	defer trials.Wait()
	trials.Go(func() {
		<-learnt // The more of them are known, the more can strike together.
		for h.spares != nil && h.spares.await(ctx) {
			together := h.sweep.take(ctx, true, h.trials.batch)
			if together == nil {
				return
			}
			beside(&trials, func(admitted func()) { h.try(ctx, together, admitted) })
		}
	})
	for {
		next := h.sweep.take(ctx, false, func() int { return 1 })
		if next == nil {
			return
		}
		beside(&trials, func(admitted func()) { h.try(ctx, next, admitted) })
	}
}

// beside runs f in a group, and returns once f says that its trial has been admitted, or has ended.
func beside(group *sync.WaitGroup, f func(admitted func())) {
	done := make(chan struct{})
	admitted := sync.OnceFunc(func() { close(done) })
	group.Go(func() {
		defer admitted()
		f(admitted)
	})
	<-done
}

// try runs a trial for each of some entries, which strike the same servers or are only one.
func (h *hunter) try(ctx context.Context, entries []*entry, admitted func()) {
	jobs, told := make([]job, len(entries)), make([]placement, len(entries))
	for i, e := range entries {
		told[i] = e.telling()
		jobs[i] = job{scenario: h.scenario(told[i].play, e.attempts > 0, told[i].faults()...), fresh: e.first || e.attempts > 1, lead: told[i].lead, admitted: admitted}
		if e.leadsToPairs() {
			jobs[i].tap = new(tap)
		}
	}
	var judging sync.WaitGroup
	defer judging.Wait()
	for i, ran := range h.trials.runAll(ctx, jobs) {
		judging.Go(func() {
			defer h.sweep.settle(1)
			h.conclude(ctx, entries[i], told[i], jobs[i], ran)
		})
	}
}

func (h *hunter) conclude(ctx context.Context, e *entry, told placement, j job, ran result) {
	came := inconclusive
	switch {
	case ctx.Err() != nil && ran.err != nil:
		return
	case ran.err == nil && e.message == nil && ran.trial.metNothing():
		ran.trial.discard()
		h.outcomes.void(e.play.tally)
		return
	case ran.err == nil:
		if j.tap != nil && ran.trial.harmless() {
			h.learnPairs(ran.trial, told, j.tap)
		}
		came = h.judge(ctx, ran.trial, true)
	case !errors.Is(ran.err, errPromoted) && !errors.Is(ran.err, errMissedStrike):
		h.outcomes.failed(j.scenario, ran.err)
		e.attempts = maxAttempts - 1
	}
	if came != inconclusive || ctx.Err() == nil && !h.sweep.retry(e) {
		h.outcomes.tally(e.tally(), came)
	}
}

// explore spends what is left of the budget: by turns on a placement that was merged away, and on a random schedule.
func (h *hunter) explore(ctx context.Context, rng *rand.Rand) {
	var trials sync.WaitGroup
	defer trials.Wait()
	merged, byPlay := h.sweep.tellings()
	for turn := 0; len(byPlay) > 0 && h.sweep.awaitLull(ctx) && (h.KeepGoing || !h.outcomes.foundBug()); turn++ {
		faults, tally := schedule(byPlay, rng), &h.outcomes.survey.Random
		if len(merged) > 0 && turn%2 == 0 {
			faults, tally, merged = merged[:1], &h.outcomes.survey.MergedAway, merged[1:]
		}
		beside(&trials, func(admitted func()) { h.sample(ctx, faults, tally, admitted) })
	}
}

func (h *hunter) sample(ctx context.Context, faults []placement, tally *survey.Tally, admitted func()) {
	came := inconclusive
	s := h.scenario(faults[0].play, false, faults...)
	t, err := h.run(ctx, job{scenario: s, admitted: admitted})
	switch {
	case err == nil:
		came = h.judge(ctx, t, false)
	case ctx.Err() != nil:
		return
	case !errors.Is(err, errPromoted):
		h.outcomes.failed(s, err)
	}
	h.outcomes.tally(tally, came)
}

// schedule draws two or three placements of one play.
func schedule(byPlay [][]placement, rng *rand.Rand) []placement {
	from := byPlay[rng.IntN(len(byPlay))]
	faults := make([]placement, 2+rng.IntN(2))
	for i := range faults {
		faults[i] = from[rng.IntN(len(from))]
	}
	return faults
}
