package main

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/scenarios/compare"
)

func (a *app) compareCommand() *cobra.Command {
	var names []string
	var jobs int
	cmd := &cobra.Command{
		Use:   "compare [--locks A,B]",
		Short: "Put locks side by side: under each fault, and under load",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&names, "locks", nil, "built-in locks to compare (default: the reference locks)")
	cmd.Flags().IntVar(&jobs, "jobs", min(4*runtime.GOMAXPROCS(0), 16), "how many fault runs at once; performance runs go one at a time")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if jobs < 1 {
			return usage("--jobs must be at least 1")
		}
		kinds := builtin.Reference
		if cmd.Flags().Changed("locks") {
			var err error
			if kinds, err = a.findLocks(names); err != nil {
				return err
			}
		}
		return a.compare(cmd.Context(), kinds, jobs)
	}
	return cmd
}

// findLocks returns each of the named locks once.
func (a *app) findLocks(names []string) (kinds []locks.Kind, err error) {
	if len(names) == 0 {
		return nil, usage("--locks is empty")
	}
	for _, name := range names {
		kind, err := a.runner.FindLock(strings.TrimSpace(name))
		if err != nil {
			return nil, usage("--locks: %w", err)
		}
		if !slices.ContainsFunc(kinds, func(k locks.Kind) bool { return k.Name == kind.Name }) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

func (a *app) compare(ctx context.Context, kinds []locks.Kind, jobs int) error {
	dir, err := scenarios.Folder(a.out, "compare")
	if err != nil {
		return err
	}
	if err := a.supervise(); err != nil {
		return err
	}
	compared, err := compare.Run(ctx, &a.runner, kinds, compare.Options{
		Dir: dir, Jobs: jobs,
		Rerun:    a.rerunFile,
		Progress: func(line string) { progress("%s", line) },
		Report: func(dir string) (*checker.Report, string, error) {
			run, err := report(dir)
			if err != nil {
				return nil, "", err
			}
			return run.Report, run.Path, nil
		},
	})
	if err != nil {
		return err
	}
	compared.Command = reports.CommandLine(a.args...)
	result := reports.NewComparison(compared)
	if err := result.Save(dir); err != nil {
		return err
	}
	a.status = compared.Status
	return a.show(result)
}
