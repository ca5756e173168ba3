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

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// Options are the particulars of one comparison.
type Options struct {
	Dir  string
	Jobs int // how many runs of the matrix at once
	// Rerun returns the command that runs a saved scenario.
	Rerun func(path string) string
	// Report judges the run in a folder, and returns the path of its report too.
	Report   func(dir string) (*checker.Report, string, error)
	Progress func(string)
}

type comparer struct {
	runner             *scenarios.Runner
	opt                Options
	faults, benchmarks []*story

	shared, alone, timed []*batch
	trials               []*trial
	finished             atomic.Int64
}

// Run compares locks, each on its usual backend. A run that fails is a cell of
// the result, and no error.
func Run(ctx context.Context, runner *scenarios.Runner, kinds []locks.Kind, opt Options) (*comparison.Comparison, error) {
	began := time.Now()
	c := &comparer{runner: runner, opt: opt}
	result, err := c.plan(kinds)
	if err != nil {
		return nil, err
	}
	// The longest batches go first. Performance runs have the machine to themselves.
	if err := c.runAll(ctx, slices.Concat(c.shared, c.alone), opt.Jobs); err != nil {
		return nil, err
	}
	if err := c.runAll(ctx, c.timed, 1); err != nil {
		return nil, err
	}
	result.Outcome, result.Seconds = c.outcome(), time.Since(began).Seconds()
	return result, nil
}

func (c *comparer) plan(kinds []locks.Kind) (result *comparison.Comparison, err error) {
	result = &comparison.Comparison{Machine: fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))}
	if c.faults, result.Faults, err = loadStories("faults.yaml", faultsYAML); err != nil {
		return nil, err
	}
	if c.benchmarks, result.Benchmarks, err = loadStories("benchmarks.yaml", benchmarksYAML); err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		lock, err := c.enter(kind)
		if err != nil {
			return nil, err
		}
		result.Locks = append(result.Locks, lock)
	}
	// Taking the locks in turn keeps the servers that are costly to start from starting together.
	slices.SortStableFunc(c.alone, func(a, b *batch) int { return a.turn - b.turn })
	return result, nil
}

// enter plans a lock's runs, or says why it can't be run here.
func (c *comparer) enter(kind locks.Kind) (*comparison.Lock, error) {
	usual, err := c.runner.Plan(c.faults[0].scenario(kind.Name, "", plainStore))
	if err != nil {
		return nil, err
	}
	backend, err := backends.Find(usual.Backend)
	if err != nil {
		return nil, err
	}
	lock := c.blank(kind, backend.Name)
	service, err := backend.Locate(c.runner.Runtime, c.runner.Images)
	if err != nil {
		lock.NotRun = err.Error()
		c.opt.Progress(fmt.Sprintf("%s is not run: %v", kind.Name, err))
		return lock, nil
	}
	if lock.Durability = backend.Durability; service.Product().StandIn {
		lock.Durability = "none: the stand-in keeps nothing on disk"
	}
	return lock, c.schedule(lock, shapeOf(backend, service, usual.Nodes))
}

const plainStore = "plain"

// blank returns a lock's row, with no cell run yet.
func (c *comparer) blank(kind locks.Kind, backend string) *comparison.Lock {
	cells := func(stories []*story) map[string]*comparison.Cell {
		row := map[string]*comparison.Cell{}
		for _, s := range stories {
			row[s.Name] = &comparison.Cell{State: comparison.NotRun}
		}
		return row
	}
	lock := &comparison.Lock{
		Name: kind.Name, Summary: kind.Summary, Backend: backend, Caps: []string{}, Store: "versioned",
		Plain: cells(c.faults), Guarded: cells(c.faults), Benchmarks: cells(c.benchmarks),
	}
	for _, offered := range kind.Caps {
		lock.Caps = append(lock.Caps, string(offered))
	}
	if slices.Contains(kind.Caps, locks.CapToken) {
		lock.Store = "fenced"
	}
	return lock
}

func (c *comparer) schedule(lock *comparison.Lock, shape string) error {
	shared := map[string]*batch{} // by TTL, which a cluster fixes for all of its runs
	timed := &batch{lock: lock}
	turn := 0
	for _, store := range []struct {
		name  string
		cells map[string]*comparison.Cell
	}{{plainStore, lock.Plain}, {lock.Store, lock.Guarded}} {
		for _, s := range c.faults {
			t, err := c.newTrial(s, lock.Name, shape, store.name, store.cells)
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
	for _, s := range c.benchmarks {
		t, err := c.newTrial(s, lock.Name, shape, plainStore, lock.Benchmarks)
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
