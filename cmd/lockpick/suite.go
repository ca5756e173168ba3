package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

type suiteFlags struct {
	overrides scenarios.Overrides
	tags      []string
	shard     scenarios.Shard
	jobs      int
	junit     string
}

func (a *app) suiteCommand() *cobra.Command {
	var f suiteFlags
	cmd := &cobra.Command{
		Use:   "suite [NAME|FILE|DIR...]",
		Short: "Run many scenarios against their expectations",
		Long:  "Run many scenarios against their expectations: by default the whole catalogue, except the tag slow.",

		ValidArgsFunction: completeScenarios,
	}
	overrideFlags(cmd.Flags(), &f.overrides)
	cmd.Flags().StringSliceVar(&f.tags, "tag", nil, "only scenarios with this tag or backend")
	cmd.Flags().Var(&f.shard, "shard", "run only the Ith of N shares")
	cmd.Flags().IntVar(&f.jobs, "jobs", 2*runtime.GOMAXPROCS(0), "how many to run at once")
	cmd.Flags().StringVar(&f.junit, "junit", "", "also write a JUnit XML file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.jobs < 1 {
			return usage("--jobs must be at least 1")
		}
		plans, err := a.runner.Select(args, f.tags, f.overrides)
		if err != nil {
			return err
		}
		return a.suite(cmd, plans, f)
	}
	return cmd
}

func (a *app) suite(cmd *cobra.Command, all []*scenarios.Plan, f suiteFlags) error {
	plans := scenarios.Share(f.shard, all)
	folders := folderNames(plans)
	if err := checkJUnit(f.junit, a.out); err != nil {
		return err
	}
	whole, err := scenarios.Fingerprint(all)
	if err != nil {
		return err
	}
	record := &suiteRecord{began: time.Now(), shards: shardsOf(f.shard.String(), whole)}
	for _, plan := range plans {
		entry := reports.NotRun(plan.Name)
		entry.Title, entry.Backend, entry.Command = plan.Title, plan.Backend, rerunLine(rerun(cmd, plan.Source()), plan)
		record.entries = append(record.entries, entry)
	}
	if record.dir, err = a.folder("suite", under(runFiles, folders...)...); err != nil {
		return err
	}
	if err := a.supervise(); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(f.jobs)
	for _, i := range spread(plans) {
		group.Go(func() error {
			entry := a.entry(cmd.Context(), plans[i], rerun(cmd, plans[i].Source()), filepath.Join(record.dir, folders[i]))
			if entry.Path == "" && cmd.Context().Err() != nil {
				return nil
			}
			return record.finish(i, entry)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	suite, err := record.save()
	if err != nil {
		return err
	}
	return a.finish(suite, suite, f.junit)
}

// suiteRecord is a suite under way. It is saved after every scenario, so that
// even after SIGKILL its folder says what was and was not run.
type suiteRecord struct {
	dir    string
	began  time.Time
	shards []reports.Shard

	mu       sync.Mutex
	entries  []reports.Entry
	finished int
}

func (r *suiteRecord) finish(i int, entry reports.Entry) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries[i] = entry
	r.finished++
	_, err := r.save()
	progress("[%*d/%d] %s", len(fmt.Sprint(len(r.entries))), r.finished, len(r.entries), entry)
	return err
}

func (r *suiteRecord) save() (*reports.Suite, error) {
	suite := reports.NewSuite(r.entries, time.Since(r.began))
	suite.SetShards(r.shards)
	return suite, suite.Save(r.dir)
}

// finish shows a result, and exits as the suite that it amounts to.
func (a *app) finish(result printer, suite *reports.Suite, junit string) error {
	if junit != "" {
		if err := suite.SaveJUnit(junit); err != nil {
			return err
		}
	}
	a.status = suite.Status
	return a.show(result)
}

func (a *app) entry(ctx context.Context, plan *scenarios.Plan, again []string, dir string) reports.Entry {
	began := time.Now()
	run, err := a.runOnce(ctx, plan, again, runner.Options{Dir: dir})
	if err != nil {
		return reports.Entry{
			Name: plan.Name, Title: plan.Title, Backend: plan.Backend, Command: rerunLine(again, plan),
			Outcome: failure(err), Seconds: time.Since(began).Seconds(),
		}
	}
	return reports.NewEntry(run, time.Since(began))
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
