// Package suite runs plans and judges them: one, one many times, or many side by side.
package suite

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/results/judge"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

// Runner runs plans. A repeat or a suite is saved after every run, so that even after SIGKILL
// its folder says what was and was not run.
type Runner struct {
	*runner.Runner
	// Begin gets ready to start servers, and returns the folder for the result. It is told the folders that the runs will get.
	Begin func(name string, runs ...string) (dir string, err error)
	// Rerun returns the command that runs a plan again, all but its seed.
	Rerun    func(*scenarios.Plan) string
	Progress func(format string, args ...any)
}

// Once runs a plan, and tells of each step.
func (r Runner) Once(ctx context.Context, plan *scenarios.Plan) (*reports.Run, error) {
	dir, err := r.Begin(plan.Name)
	if err != nil {
		return nil, err
	}
	r.Progress("Running %s", plan.Name)
	return r.run(ctx, plan, runner.Options{Dir: dir, Progress: func(line string) { r.Progress("  %s", line) }})
}

// Repeat runs a plan many times, with rising seeds.
func (r Runner) Repeat(ctx context.Context, plan *scenarios.Plan, times int) (*reports.Repeat, error) {
	var folders []string
	for i := range times {
		folders = append(folders, strconv.Itoa(i+1))
	}
	dir, err := r.Begin(plan.Name, folders...)
	if err != nil {
		return nil, err
	}
	repeat := &reports.Repeat{}
	for i := 1; i <= times; i++ {
		began := time.Now()
		run, err := r.run(ctx, plan, runner.Options{Dir: filepath.Join(dir, folders[i-1])})
		if err != nil && ctx.Err() != nil && repeat.Runs > 0 {
			break
		} else if err != nil {
			return nil, fmt.Errorf("run %d of %d: %w", i, times, err)
		}
		repeat.Add(run, time.Since(began), times-i)
		if err := repeat.Save(dir); err != nil {
			return nil, err
		}
		r.Progress("run %d of %d, seed %d: %s", i, times, plan.Seed, run.Status)
		plan.Seed++
	}
	return repeat, nil
}

// Suite runs a shard of the plans, jobs at a time. A run that gives no verdict is an entry, and no error.
func (r Runner) Suite(ctx context.Context, all []*scenarios.Plan, shard scenarios.Shard, jobs int) (reports.Suite, error) {
	whole, err := scenarios.Fingerprint(all)
	if err != nil {
		return reports.Suite{}, err
	}
	began, plans := time.Now(), scenarios.Share(shard, all)
	folders := folderNames(plans)
	dir, err := r.Begin("suite", folders...)
	if err != nil {
		return reports.Suite{}, err
	}
	entries := make([]results.Entry, len(plans))
	for i, plan := range plans {
		entries[i] = results.NotRun(plan.Name)
		entries[i].Title, entries[i].Backend, entries[i].Command = plan.Title, plan.BackendName(), r.command(plan)
	}
	save := func() (reports.Suite, error) {
		report := reports.Suite{Suite: results.NewSuite(entries, time.Since(began), results.ShardsOf(shard.String(), whole)...)}
		return report, report.Save(dir)
	}
	var mu sync.Mutex // It guards entries, finished and the saved files.
	finished := 0
	var group errgroup.Group
	group.SetLimit(jobs)
	for _, i := range spread(plans) {
		group.Go(func() error {
			start := time.Now()
			run, err := r.run(ctx, plans[i], runner.Options{Dir: filepath.Join(dir, folders[i])})
			took := time.Since(start)
			if err != nil && ctx.Err() != nil {
				return nil // Its entry goes on saying that it was not run.
			}
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				entries[i] = entries[i].Failed(err)
				entries[i].Seconds = took.Seconds()
			} else {
				entries[i] = run.Entry(took)
			}
			finished++
			_, err = save()
			r.Progress("[%*d/%d] %s", len(strconv.Itoa(len(plans))), finished, len(plans), reports.ProgressLine(entries[i]))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return reports.Suite{}, err
	}
	return save()
}

func (r Runner) command(plan *scenarios.Plan) string {
	return fmt.Sprintf("%s --seed=%d", r.Rerun(plan), plan.Seed)
}

func (r Runner) run(ctx context.Context, plan *scenarios.Plan, opt runner.Options) (*reports.Run, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	opt.Command = r.command(plan)
	if err := r.Run(ctx, plan, opt); err != nil {
		return nil, err
	}
	return judge.Run(opt.Dir)
}

// spread returns an order of running in which each backend's plans are evenly
// spaced, so that the servers that are costly to start do not all start at once.
func spread(plans []*scenarios.Plan) []int {
	total, seen := map[string]float64{}, map[string]float64{}
	for _, plan := range plans {
		total[plan.Backend]++
	}
	order, place := make([]int, len(plans)), make([]float64, len(plans))
	for i, plan := range plans {
		order[i], place[i] = i, seen[plan.Backend]/total[plan.Backend]
		seen[plan.Backend]++
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(place[i], place[j]) })
	return order
}

// folderNames gives each plan a folder of its own, even where names repeat.
func folderNames(plans []*scenarios.Plan) []string {
	var names []string
	for _, plan := range plans {
		base := strings.ToLower(folder.Slug(plan.Name))
		name := base
		for n := 2; slices.Contains(names, name); n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		names = append(names, name)
	}
	return names
}
