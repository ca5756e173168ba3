// Package hunt searches for bugs in a lock: it learns the commands of some short
// plays, and reruns them with each fault at each command.
package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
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
	// KeepGoing spends the whole budget, even once the sweep has ended with a bug.
	KeepGoing bool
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

// subject is what differs between a hunt in a lock and one in an application.
type subject interface {
	// prepare finds out what the search is timed by.
	prepare(ctx context.Context) error
	// learn fills the sweep. What it finds on the way is looked into until timed ends.
	learn(ctx, timed context.Context) error
	// learnPairs adds the placements that follow from a trial's.
	learnPairs(t *trial, first placement, messages *tap)
	// scenario returns a whole trial. again says that an earlier one was inconclusive.
	scenario(p *play, again bool, faults ...placement) *scenarios.Scenario
}

// trialSource runs trials, many at once.
type trialSource interface {
	// runAll runs jobs at once. If they strike servers, they must all do so in the same way.
	runAll(ctx context.Context, jobs []job) []result
	// batch returns how many jobs to give runAll at a time.
	batch() int
	finished() int
	close()
}

type hunter struct {
	Options
	subject
	base     *scenarios.Scenario // what is hunted, on which servers, with which parameters
	ttl      time.Duration
	trials   trialSource
	spares   *spares // nil where any trial may strike servers
	costly   bool    // The servers are too slow to start to give each cut of a story its own.
	sweep    *sweep
	outcomes *outcomes

	investigations sync.WaitGroup
	confirming     sync.Map   // a mutex for each property, so that many trials which show one bug cost one rerun
	quiet          sync.Mutex // It guards quietRuns, and is held throughout each.
	quietRuns      int
	// swept is closed once the sweep has ended, or half the budget. No surer way to a bug is then to be hoped for.
	swept chan struct{}
}

func (h *hunter) run(ctx context.Context, j job) (*trial, error) {
	ran := h.trials.runAll(ctx, []job{j})[0]
	return ran.trial, ran.err
}

// PlanApp checks an application's scenario. The hunt tells its own stories, so any steps are left out.
func PlanApp(runs *runner.Runner, s *scenarios.Scenario, o scenarios.Overrides, seed int64) (*scenarios.Plan, error) {
	if s.App == nil {
		return nil, s.Wrong("app", errors.New("a file to hunt in needs an app; for a lock, give --lock or --driver and no file"))
	}
	s, err := runs.Override(s, o)
	if err != nil {
		return nil, err
	}
	s.Seed, s.Steps, s.Clients, s.Expect, s.Twin = seed, nil, clients[:2], nil, ""
	return runs.Plan(s)
}

// Plan checks what is to be hunted, and fills in a TTL short enough for quick trials.
func Plan(runs *runner.Runner, o scenarios.Overrides, seed int64) (*scenarios.Plan, error) {
	s, err := runs.Adhoc("hunt", nil, o)
	if err != nil {
		return nil, err
	}
	s.Seed, s.Steps, s.Clients = seed, warmUp("a"), nil
	plan, err := runs.Plan(s)
	if err != nil || plan.Params["ttl"] != "" {
		return plan, err
	}
	plan.Params["ttl"] = plan.ShortTTL().String()
	return runs.Plan(plan.Scenario)
}

// Run hunts until the budget is spent, or the sweep has ended with a bug. The plays
// themselves and a few trials always run, whatever the budget. If ctx ends first, the
// survey holds what was found until then, and is marked as interrupted.
func Run(ctx context.Context, runs *runner.Runner, plan *scenarios.Plan, opt Options) (*survey.Survey, error) {
	began := time.Now()
	defer debug.SetGCPercent(debug.SetGCPercent(200)) // Thousands of goroutines make each collection costly.
	logs := filepath.Join(opt.Dir, folder.LogsFolder)
	if err := os.MkdirAll(logs, 0o755); err != nil {
		return nil, err
	}
	log := newOutcomes(plan, opt, began)
	h := &hunter{Options: opt, base: plan.Scenario, outcomes: log, swept: make(chan struct{})}
	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var err error
	if plan.App != nil {
		h.subject = newApplication(h, plan)
		h.trials, err = newDeployments(runs, plan, opt.Memory)
	} else {
		h.subject, err = newLock(ctx, h, runs, plan, logs, fail)
	}
	if h.trials != nil {
		defer h.trials.close()
	}
	if err == nil {
		err = h.hunt(serving, began)
	}
	// A signal may reach the servers and the drivers too, so it outranks their errors.
	interrupted := ctx.Err() != nil
	if err = cmp.Or(context.Cause(serving), err); err != nil && !interrupted {
		return nil, err
	}
	return log.close(h.finished(), interrupted)
}

func (h *hunter) hunt(ctx context.Context, began time.Time) error {
	err := h.prepare(ctx)
	if err != nil {
		return err
	}
	timed, cancel := context.WithCancel(ctx)
	defer cancel()
	left := time.Until(began.Add(h.Budget - min(windDown, h.Budget/10)))
	defer time.AfterFunc(max(left, leastSearch*h.ttl), cancel).Stop()
	endSweep := sync.OnceFunc(func() { close(h.swept) })
	defer time.AfterFunc(left/2, endSweep).Stop()
	defer h.showProgress(began)()

	h.sweep = newSweep(h.Shard, rand.New(rand.NewPCG(uint64(h.base.Seed), uint64(h.Shard.I))))
	learnt := make(chan struct{})
	go func() {
		defer close(learnt)
		defer h.sweep.settle(1)
		if err = h.learn(ctx, timed); err != nil {
			cancel()
		}
	}()
	var exploring sync.WaitGroup
	exploring.Go(func() {
		<-learnt
		h.explore(timed, rand.New(rand.NewPCG(uint64(h.base.Seed), ^uint64(h.Shard.I))))
	})
	h.search(timed, learnt)
	endSweep()
	if timed.Err() == nil {
		h.Progress(h.outcomes.sweepEnded())
	}
	exploring.Wait()
	h.investigations.Wait()
	return err
}

func (h *hunter) finished() int {
	if h.trials == nil {
		return 0
	}
	return h.trials.finished()
}

func (h *hunter) showProgress(began time.Time) (stop func()) {
	return repeat(func(context.Context) time.Duration {
		h.Progress(fmt.Sprintf("%3.0f s  %d trials; %s", time.Since(began).Seconds(), h.finished(), h.outcomes.status()))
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
