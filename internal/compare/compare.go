// Package compare puts several locks through the same faults, and then measures them.
package compare

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// Options are the particulars of one comparison.
type Options struct {
	Locks  []locks.Kind    // each runs on its usual backend
	Driver *scenarios.Plan // the user's own lock, from PlanDriver; may be nil
	Dir    string
	Jobs   int // how many runs of the matrix at once
	// Rerun returns the command that runs a saved scenario.
	Rerun func(path string) string
	// Report judges the run in a folder, and returns the path of its report too.
	Report   func(dir string) (*checker.Report, string, error)
	Progress func(string)
}

type comparer struct {
	runner             *runner.Runner
	opt                Options
	faults, benchmarks []*story
	result             *comparison.Comparison

	shared, alone, timed []*batch
	trials               []*trial
	finished             atomic.Int64

	// Runs mostly wait, so many overlap. Starting servers takes the processor, so few starts do.
	running, starting *semaphore.Weighted
}

// Run compares locks on every store that each can use, beside a control that takes no lock.
// A run that fails is a cell of the result, and no error.
func Run(ctx context.Context, runs *runner.Runner, opt Options) (*comparison.Comparison, error) {
	began := time.Now()
	c := &comparer{
		runner: runs, opt: opt,
		running: semaphore.NewWeighted(int64(opt.Jobs)), starting: semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0))),
	}
	if err := c.plan(ctx); err != nil {
		return nil, err
	}
	// The longest batches go first. Performance runs have the machine to themselves.
	if err := c.runAll(ctx, slices.Concat(c.shared, c.alone), opt.Jobs); err != nil {
		return nil, err
	}
	if err := c.runAll(ctx, c.timed, 1); err != nil {
		return nil, err
	}
	for _, lock := range c.result.Locks {
		lock.CreditStores()
	}
	c.result.Outcome, c.result.Seconds = c.outcome(), time.Since(began).Seconds()
	return c.result, nil
}

func (c *comparer) plan(ctx context.Context) (err error) {
	c.result = &comparison.Comparison{Machine: fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))}
	if c.faults, c.result.Faults, err = loadStories("faults.yaml", faultsYAML); err != nil {
		return err
	}
	if c.benchmarks, c.result.Benchmarks, err = loadStories("benchmarks.yaml", benchmarksYAML); err != nil {
		return err
	}
	entrants, err := c.entrants(ctx)
	if err != nil {
		return err
	}
	for _, e := range entrants {
		c.result.Locks = append(c.result.Locks, e.Lock)
		if e.NotRun != "" {
			c.opt.Progress(e.Name + " is not run: " + e.NotRun)
			continue
		}
		if err := c.scheduleFaults(e); err != nil {
			return err
		}
		if err := c.scheduleBenchmarks(e); err != nil {
			return err
		}
	}
	// Taking the locks in turn keeps the servers that are costly to start from starting together.
	slices.SortStableFunc(c.alone, func(a, b *batch) int { return a.turn - b.turn })
	return nil
}

func (c *comparer) scheduleFaults(e *entrant) error {
	shared := map[string]*batch{} // by TTL, which a cluster fixes for all of its runs
	turn := 0
	for _, store := range comparison.Stores {
		row := e.On(store)
		if row == nil {
			continue
		}
		for _, s := range c.faults {
			t, err := c.newTrial(s, e, store, row)
			if err != nil {
				return err
			}
			switch ttl := t.plan.Params["ttl"]; {
			case !sparesServers(t.plan):
				c.alone = append(c.alone, &batch{trials: []*trial{t}, turn: turn})
				turn++
			case shared[ttl] == nil:
				shared[ttl] = &batch{trials: []*trial{t}}
				c.shared = append(c.shared, shared[ttl])
			default:
				shared[ttl].trials = append(shared[ttl].trials, t)
			}
		}
	}
	return nil
}

func (c *comparer) scheduleBenchmarks(e *entrant) error {
	if len(e.Benchmarks) == 0 {
		return nil
	}
	timed := &batch{timed: e.Lock}
	for _, s := range c.benchmarks {
		t, err := c.newTrial(s, e, comparison.Plain, e.Benchmarks)
		if err != nil {
			return err
		}
		timed.trials = append(timed.trials, t)
	}
	c.timed = append(c.timed, timed)
	return nil
}

func (c *comparer) runAll(ctx context.Context, batches []*batch, jobs int) error {
	var group errgroup.Group
	group.SetLimit(jobs)
	for _, b := range batches {
		group.Go(func() error {
			if ctx.Err() == nil {
				c.runBatch(ctx, b)
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

// outcome says whether the comparison is complete. What this machine can't run does not count against that.
func (c *comparer) outcome() expect.Outcome {
	if len(c.trials) == 0 {
		return expect.Outcome{Status: expect.Skipped, Reasons: []string{"none of the locks can run here"}}
	}
	outcome := expect.Outcome{Status: expect.Passed}
	for _, t := range c.trials {
		if t.cell.State == comparison.Errored {
			outcome = expect.Outcome{Status: expect.Errored, Reasons: append(outcome.Reasons, t.plan.Name+": "+t.cell.Detail)}
		}
	}
	return outcome
}
