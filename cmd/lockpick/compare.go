package main

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/compare"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/judge"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

func (a *app) compareCommand() *cobra.Command {
	var names []string
	var own scenarios.Overrides
	opt := compare.Options{Locks: builtin.Reference}
	cmd := &cobra.Command{
		Use:   "compare [--locks A,B] [--driver CMD --backend B]",
		Short: "Put locks side by side: under each fault, on each store, and under load",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&names, "locks", nil, "built-in locks to compare (default: the reference locks)")
	cmd.Flags().StringVar(&own.Driver, "driver", "", "a shell command that serves your own lock, to add it to the table")
	cmd.Flags().StringVar(&own.Backend, "backend", "", "the servers to run the driver on")
	cmd.Flags().IntVar(&own.Nodes, "nodes", 0, "how many nodes the driver gets")
	cmd.Flags().StringArrayVar(&own.Set, "set", nil, "set a parameter in all of the driver's runs, such as ttl=30s")
	cmd.Flags().StringArrayVar(&own.Settings, "setting", nil, "configure the driver's servers, such as maxmemory=2mb")
	cmd.Flags().IntVar(&opt.Jobs, "jobs", min(6*runtime.GOMAXPROCS(0), 24), "how many fault runs at once; performance runs go one at a time")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if opt.Jobs < 1 {
			return results.BadInput("--jobs must be at least 1")
		}
		if cmd.Flags().Changed("locks") {
			if opt.Locks, err = a.findLocks(names); err != nil {
				return err
			}
		}
		if own.Driver != "" {
			if opt.Driver, err = compare.PlanDriver(&a.runner, own); err != nil {
				return err
			}
		} else if own.Backend != "" || own.Nodes != 0 || len(own.Set) > 0 {
			return results.BadInput("--backend, --nodes and --set are for --driver; a built-in lock is compared on its usual servers")
		}
		return a.compare(cmd.Context(), opt)
	}
	return cmd
}

// findLocks returns each of the named locks once.
func (a *app) findLocks(names []string) (kinds []locks.Kind, err error) {
	if len(names) == 0 {
		return nil, results.BadInput("--locks is empty")
	}
	for _, name := range names {
		kind, err := a.runner.FindLock(strings.TrimSpace(name))
		if err != nil {
			return nil, results.BadInput("--locks: %w", err)
		}
		if !slices.ContainsFunc(kinds, func(k locks.Kind) bool { return k.Name == kind.Name }) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

func (a *app) compare(ctx context.Context, opt compare.Options) (err error) {
	if opt.Dir, err = a.begin("compare"); err != nil {
		return err
	}
	opt.Rerun = a.rerunFile
	opt.Progress = func(line string) { progress("%s", line) }
	opt.Report = func(dir string) (*checker.Report, string, error) {
		run, err := judge.Run(dir)
		if err != nil {
			return nil, "", err
		}
		return run.Report, run.Path, nil
	}
	compared, err := compare.Run(ctx, &a.runner, opt)
	if err != nil {
		return err
	}
	compared.Command = reports.CommandLine(a.args...)
	result := reports.NewComparison(compared)
	if err := result.Save(opt.Dir); err != nil {
		return err
	}
	return a.finish(result, result.Status)
}
