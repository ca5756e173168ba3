package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/scenarios"
)

// trial is the run behind one cell.
type trial struct {
	story  string
	store  comparison.Store
	plan   *scenarios.Plan
	folder string // within the comparison's
	cell   *comparison.Cell
}

// batch is trials that run on the same servers, each on keys of its own.
type batch struct {
	trials []*trial
	turn   int              // among its lock's batches
	timed  *comparison.Lock // the lock, if these are its performance runs
}

func (c *comparer) newTrial(s *story, e *entrant, store comparison.Store, row comparison.Row) (*trial, error) {
	plan, err := c.runner.Plan(s.scenario(e, store))
	if err != nil {
		return nil, fmt.Errorf("the story %q does not fit %s on %d nodes of %s: %w", s.Title, e.Name, e.usual.Nodes, e.Backend, err)
	}
	t := &trial{story: s.Name, store: store, plan: plan, folder: filepath.Join(e.folder(), s.Name+"-"+string(store)), cell: row[s.Name]}
	c.trials = append(c.trials, t)
	return t, nil
}

func (c *comparer) runBatch(ctx context.Context, b *batch) {
	servers, err := c.start(ctx, b.trials[0])
	if err != nil {
		for _, t := range b.trials {
			c.settle(t, comparison.Cell{}, err)
		}
		return
	}
	defer servers.Close()
	var group errgroup.Group
	if b.timed != nil {
		b.timed.Servers = runner.Describe(servers)
		group.SetLimit(1)
	}
	for i, t := range b.trials {
		group.Go(func() error {
			if err := c.running.Acquire(ctx, 1); err != nil {
				return err
			}
			defer c.running.Release(1)
			if cell, err := c.run(ctx, t, servers, fmt.Sprintf("r%d-", i+1)); ctx.Err() == nil {
				c.settle(t, cell, err)
			}
			return nil
		})
	}
	_ = group.Wait() // Only the end of ctx fails it, and the caller reports that.
}

// start starts a batch's servers, which log into the folder of its first trial.
func (c *comparer) start(ctx context.Context, first *trial) (*cluster.Cluster, error) {
	logs := filepath.Join(c.opt.Dir, first.folder, folder.LogsFolder)
	if err := os.MkdirAll(logs, 0o755); err != nil {
		return nil, err
	}
	if err := c.starting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.starting.Release(1)
	return c.runner.StartCluster(ctx, first.plan, logs)
}

func (c *comparer) run(ctx context.Context, t *trial, servers *cluster.Cluster, keyPrefix string) (comparison.Cell, error) {
	dir := filepath.Join(c.opt.Dir, t.folder)
	err := c.runner.Run(ctx, t.plan, runner.Options{
		Dir: dir, Command: c.opt.Rerun(filepath.Join(dir, folder.ScenarioFile)), Cluster: servers, KeyPrefix: keyPrefix,
	})
	if err != nil {
		return comparison.Cell{}, err
	}
	verdicts, page, err := c.opt.Report(dir)
	if err != nil {
		return comparison.Cell{}, err
	}
	cell := comparison.Judge(verdicts, t.store)
	cell.Report = filepath.ToSlash(filepath.Join(t.folder, filepath.Base(page)))
	seen, err := observe(dir)
	if err != nil {
		return comparison.Cell{}, err
	}
	cell.Blocked = seen.blocked
	if share, ok := seen.selling(); ok && t.story == comparison.NodeLoss {
		cell.Figures[comparison.Availability] = share
	}
	return cell, nil
}

// settle records how a trial came out.
func (c *comparer) settle(t *trial, cell comparison.Cell, err error) {
	switch {
	case errors.Is(err, backend.ErrUnsupported):
		cell = comparison.Cell{State: comparison.Unsupported, Detail: err.Error()}
	case err != nil:
		cell = comparison.Cell{State: comparison.Errored, Detail: err.Error()}
	}
	*t.cell = cell
	total := len(c.trials)
	c.opt.Progress(fmt.Sprintf("[%*d/%d] %-12s  %s", len(fmt.Sprint(total)), c.finished.Add(1), total, cell.State, t.plan.Title))
}
