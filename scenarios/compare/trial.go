package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/scenarios"
)

// trial is the run behind one cell.
type trial struct {
	story  string
	plan   *scenarios.Plan
	folder string // within the comparison's
	cell   *comparison.Cell
}

// batch is trials that run one after another on the same servers.
type batch struct {
	trials []*trial
	turn   int              // among its lock's batches
	lock   *comparison.Lock // if set, is told of the servers
}

func (c *comparer) newTrial(s *story, lock, shape, store string, cells map[string]*comparison.Cell) (*trial, error) {
	plan, err := c.runner.Plan(s.scenario(lock, shape, store))
	if err != nil {
		return nil, err
	}
	t := &trial{story: s.Name, plan: plan, folder: filepath.Join(lock, s.Name+"-"+store), cell: cells[s.Name]}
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
	if b.lock != nil {
		b.lock.Servers = scenarios.Describe(servers)
	}
	for i, t := range b.trials {
		cell, err := c.run(ctx, t, servers, fmt.Sprintf("r%d-", i+1))
		if ctx.Err() != nil {
			return
		}
		c.settle(t, cell, err)
	}
}

// start starts a batch's servers, which log into the folder of its first trial.
func (c *comparer) start(ctx context.Context, first *trial) (*cluster.Cluster, error) {
	logs := filepath.Join(c.opt.Dir, first.folder, scenarios.LogsFolder)
	if err := os.MkdirAll(logs, 0o755); err != nil {
		return nil, err
	}
	return c.runner.StartCluster(ctx, first.plan, logs)
}

func (c *comparer) run(ctx context.Context, t *trial, servers *cluster.Cluster, keyPrefix string) (comparison.Cell, error) {
	dir := filepath.Join(c.opt.Dir, t.folder)
	err := c.runner.Run(ctx, t.plan, scenarios.Options{
		Dir: dir, Command: c.opt.Rerun(filepath.Join(dir, scenarios.ScenarioFile)), Cluster: servers, KeyPrefix: keyPrefix,
	})
	if err != nil {
		return comparison.Cell{}, err
	}
	verdicts, page, err := c.opt.Report(dir)
	if err != nil {
		return comparison.Cell{}, err
	}
	cell := comparison.Judge(verdicts)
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
	case errors.Is(err, cluster.ErrUnsupported):
		cell = comparison.Cell{State: comparison.Unsupported, Detail: err.Error()}
	case err != nil:
		cell = comparison.Cell{State: comparison.Errored, Detail: err.Error()}
	}
	*t.cell = cell
	total := len(c.trials)
	c.opt.Progress(fmt.Sprintf("[%*d/%d] %-12s  %s", len(fmt.Sprint(total)), c.finished.Add(1), total, cell.State, t.plan.Title))
}
