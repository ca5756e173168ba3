// Package hunt searches for bugs in a lock: it learns the messages of some short
// plays, and reruns them with each fault at each message.
package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// Options are the particulars of a hunt.
type Options struct {
	Dir     string
	Classes []nemesis.Class
	Budget  time.Duration
	Shard   scenarios.Shard
	Memory  uint64 // the limit, in bytes, on all its processes together
	// Rerun returns the command that runs a scenario file.
	Rerun    func(path string) string
	Progress func(line string)
}

const (
	// windDown is kept from the budget for stopping the servers and writing the reports.
	windDown = 1500 * time.Millisecond
	// leastSearch is in TTLs: time for some trials to end, however small the budget.
	leastSearch = 4
)

type hunter struct {
	Options
	base     *scenarios.Scenario // the lock, its backend and its parameters
	trials   *trialRunner
	outcomes *outcomes

	investigations sync.WaitGroup
	// late is when to stop hoping for a sure way to a bug that has shown only by chance.
	late time.Time
}

// Plan checks what is to be hunted, and fills in a TTL short enough for quick trials.
func Plan(runs *runner.Runner, o scenarios.Overrides, seed int64) (*scenarios.Plan, error) {
	s, err := runs.Adhoc("hunt", nil, o)
	if err != nil {
		return nil, err
	}
	s.Seed, s.Steps, s.Clients = seed, warmUp, nil
	plan, err := runs.Plan(s)
	if err != nil || plan.Params["ttl"] != "" {
		return plan, err
	}
	plan.Params["ttl"] = plan.ShortTTL().String()
	return runs.Plan(plan.Scenario)
}

// Run hunts until every placement is tried and the budget is spent. The plays
// themselves and a few trials always run, whatever the budget. If ctx ends first, the
// survey holds what was found until then, and is marked as interrupted.
func Run(ctx context.Context, runs *runner.Runner, plan *scenarios.Plan, opt Options) (*survey.Survey, error) {
	began := time.Now()
	logs := filepath.Join(opt.Dir, folder.LogsFolder)
	if err := os.MkdirAll(logs, 0o755); err != nil {
		return nil, err
	}
	log := newOutcomes(plan, opt, began)
	shared, err := runs.StartCluster(ctx, plan, logs)
	if err != nil {
		if ctx.Err() != nil {
			return log.close(0, true)
		}
		return nil, err
	}
	defer shared.Close()
	log.describe(shared)
	room := capacityFor(shared, time.Since(began), opt.Memory)
	h := &hunter{Options: opt, base: plan.Scenario, outcomes: log, late: began.Add(opt.Budget / 2)}
	if h.trials, err = newTrialRunner(runs, plan, shared, room); err != nil {
		return nil, err
	}
	defer h.trials.close()
	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer context.AfterFunc(shared.Broken(), func() { fail(context.Cause(shared.Broken())) })()

	err = h.hunt(serving, began)
	// A signal may reach the servers and the drivers too, so it outranks their errors.
	interrupted := ctx.Err() != nil
	if err = cmp.Or(context.Cause(serving), err); err != nil && !interrupted {
		return nil, err
	}
	return log.close(int(h.trials.finished.Load()), interrupted)
}

func (h *hunter) hunt(ctx context.Context, began time.Time) error {
	timed, cancel := context.WithCancel(ctx)
	defer cancel()
	defer h.investigations.Wait()
	plays, err := h.learn(ctx, timed)
	if err != nil {
		cancel()
		return err
	}
	lease, err := h.trials.runner.Lease(ctx, h.trials.plan, h.trials.shared) // the first trial has measured it
	if err != nil {
		cancel()
		return err
	}
	ttl := cmp.Or(lease.Instead, h.trials.shared.RealTTL())
	h.outcomes.survey.TTL = ttl.String()
	left := time.Until(began.Add(h.Budget - min(windDown, h.Budget/10)))
	defer time.AfterFunc(max(left, leastSearch*ttl), cancel).Stop()
	rng := rand.New(rand.NewPCG(uint64(h.base.Seed), uint64(h.Shard.I)))
	variants := usable(serversOf(h.trials.shared), h.Classes)
	var all []placement
	var byPlay [][]placement
	for _, p := range plays {
		if placements := p.placements(serversOf(h.trials.shared), variants, h.trials.caps()); len(placements) > 0 {
			byPlay = append(byPlay, placements)
			own := slices.DeleteFunc(slices.Clone(placements), func(p placement) bool { return !p.in(h.Shard) })
			h.outcomes.plan(p.tally, len(own))
			all = append(all, own...)
		}
	}
	defer h.showProgress(began)()
	h.search(timed, all, byPlay, rng)
	h.investigations.Wait()
	return nil
}

// search tries the placements, and then random schedules. Trials that need servers
// to themselves have a queue of their own, so that they keep no others waiting.
func (h *hunter) search(ctx context.Context, all []placement, byPlay [][]placement, rng *rand.Rand) {
	var workers sync.WaitGroup
	for i, count := range []int{h.trials.room.sharing, h.trials.room.spares} {
		alone := i == 1
		other := func(p placement) bool { return p.variant.alone() != alone }
		queue := make(chan []placement)
		for range count {
			workers.Go(func() {
				for faults := range queue {
					h.try(ctx, faults)
				}
			})
		}
		rng := rand.New(rand.NewPCG(rng.Uint64(), 0))
		workers.Go(func() {
			defer close(queue)
			for p := range mostDifferentFirst(slices.DeleteFunc(slices.Clone(all), other), h.trials.plan.Settings, rng) {
				if ctx.Err() != nil {
					return
				}
				queue <- []placement{p}
			}
			pool := byPlay
			if !alone {
				pool = without(byPlay, other)
			}
			for ctx.Err() == nil && len(pool) > 0 {
				queue <- schedule(pool, rng)
			}
		})
	}
	workers.Wait()
}

func without(byPlay [][]placement, drop func(placement) bool) (kept [][]placement) {
	for _, placements := range byPlay {
		if left := slices.DeleteFunc(slices.Clone(placements), drop); len(left) > 0 {
			kept = append(kept, left)
		}
	}
	return kept
}

func (h *hunter) try(ctx context.Context, faults []placement) {
	p := faults[0].play
	tally := &p.tally.Tally
	if len(faults) > 1 {
		tally = &h.outcomes.survey.Random
	}
	t, err := h.conclusive(ctx, h.scenario(p, faults...))
	switch {
	case err == nil:
		h.judge(ctx, t, tally)
	case ctx.Err() == nil:
		h.outcomes.failed(tally, faults[0], err)
	}
}

// conclusive runs a trial, and again if it looked like a bug that a stall could explain.
func (h *hunter) conclusive(ctx context.Context, s *scenarios.Scenario) (*trial, error) {
	t, err := h.trials.run(ctx, s, runner.Options{}, ordinary)
	if err != nil || !t.stalled() {
		return t, err
	}
	again, err := h.trials.run(ctx, s, runner.Options{}, urgent)
	if err != nil || again.stalled() || len(t.broken()) > 0 && t.excuse != lateByStall {
		if err == nil {
			again.discard()
		}
		return t, nil
	}
	t.discard()
	return again, nil
}

// judge counts a trial, and looks into it if it shows something new.
func (h *hunter) judge(ctx context.Context, t *trial, tally *survey.Tally) (bug bool) {
	bug, candidate := h.outcomes.enter(t, tally)
	if candidate == nil {
		t.discard()
		return bug
	}
	h.investigations.Go(func() { h.investigate(ctx, candidate) })
	return bug
}

// errNoMessages is the end of a hunt that has nowhere to place a fault, although the driver may have greeted the servers.
var errNoMessages = errors.New("the driver sent no message to the servers that Lockpick started in any play, so nothing was tested; " +
	"take the lock through the addresses in the `endpoints` of `init`, and through no others")

// learn runs each play that suits the lock with no fault, and returns those that
// it survives, with their messages.
func (h *hunter) learn(ctx, timed context.Context) ([]*play, error) {
	plays, err := loadPlays()
	if err != nil {
		return nil, err
	}
	// A run by itself first: it tells the lock's caps, and gives a driver that builds itself time to.
	first, err := h.trials.run(ctx, h.scenario(plays[0]), runner.Options{}, ordinary)
	if err != nil {
		return nil, err
	}
	first.discard()
	plays = slices.DeleteFunc(plays, func(p *play) bool { return !p.suits(h.trials.caps()) })
	h.Progress(fmt.Sprintf("learning the messages of %d plays", len(plays)))
	var group errgroup.Group
	for _, p := range plays {
		h.outcomes.survey.Plays = append(h.outcomes.survey.Plays, p.tally)
	}
	for _, p := range plays {
		group.Go(func() error { return h.learnPlay(ctx, timed, p) })
	}
	if err = group.Wait(); err == nil && h.base.Driver != "" && !slices.ContainsFunc(plays, (*play).informative) {
		err = errNoMessages
	}
	return slices.DeleteFunc(plays, func(p *play) bool { return p.tally.Broken }), err
}

func (h *hunter) learnPlay(ctx, timed context.Context, p *play) error {
	var mu sync.Mutex
	var messages []message
	t, err := h.trials.run(ctx, h.scenario(p), runner.Options{Tap: func(step int, seen traffic.Message) {
		m := message{step, seen.From, seen.To, seen.Name(), seen.Dir == traffic.Reply}
		// A client of a replicated service picks its own server, so its links count as one.
		if m.Step -= len(warmUp); serversOf(h.trials.shared).led() {
			m.Node = nemesis.Nodes
		}
		mu.Lock()
		defer mu.Unlock()
		messages = append(messages, m)
	}}, urgent)
	if errors.Is(err, errPromoted) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("in the play %q, with no fault: %w", p.Name, err)
	}
	broken := h.judge(timed, t, new(survey.Tally))
	mu.Lock()
	defer mu.Unlock()
	p.traffic, p.tally.Broken = slices.Clone(messages), broken
	return nil
}

func (h *hunter) showProgress(began time.Time) (stop func()) {
	return repeat(func(context.Context) time.Duration {
		h.Progress(fmt.Sprintf("%3.0f s  %d trials; %s", time.Since(began).Seconds(), h.trials.finished.Load(), h.outcomes.status()))
		return max(2*time.Second, time.Since(began)/10)
	})
}

// repeat calls f, and again after each pause that f returns, until stopped.
func repeat(f func(context.Context) (pause time.Duration)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(f(ctx)):
			}
		}
	})
	return func() {
		cancel()
		ticking.Wait()
	}
}
