package main

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/hunt"
	"github.com/lockpick/lockpick/internal/memory"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/judge"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

func (a *app) huntCommand() *cobra.Command {
	var overrides scenarios.Overrides
	var seed int64
	var classes []string
	opt := hunt.Options{
		Rerun:    a.rerunFile,
		Memory:   uint64(memory.CgroupLimit(os.DirFS("/"))),
		Progress: func(line string) { progress("  %s", line) },
	}
	cmd := &cobra.Command{
		Use:   "hunt FILE | --lock NAME | --driver CMD --backend B",
		Short: "Search for a bug: each fault at each command, then random schedules",
		Args:  cobra.MaximumNArgs(1),
	}
	lockFlags(cmd.Flags(), &overrides)
	cmd.Flags().StringSliceVar(&classes, "faults", nil, "clock and amnesia add to the default network,pause,crash; naming one of those makes the list exact")
	cmd.Flags().DurationVar(&opt.Budget, "budget", time.Minute, "how long to search")
	cmd.Flags().BoolVar(&opt.KeepGoing, "keep-going", false, "spend the whole budget, even once the sweep has ended with a bug")
	cmd.Flags().Var(&opt.Shard, "shard", "try only the Ith of N shares of the placements")
	cmd.Flags().Int64Var(&seed, "seed", 0, "fixes the order of the placements and the random schedules")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if opt.Budget <= 0 {
			return results.BadInput("--budget must be above zero")
		}
		if opt.Classes, err = faultClasses(classes); err != nil {
			return err
		}
		plan, err := a.planHunt(args, overrides, seed)
		if err != nil {
			return err
		}
		return a.hunt(cmd.Context(), plan, opt)
	}
	return cmd
}

func (a *app) planHunt(args []string, o scenarios.Overrides, seed int64) (*scenarios.Plan, error) {
	if len(args) == 0 {
		return hunt.Plan(&a.runner, o, seed)
	}
	s, err := scenarios.ReadFile(args[0])
	if err != nil {
		return nil, err
	}
	return hunt.PlanApp(&a.runner, s, o, seed)
}

func faultClasses(names []string) ([]nemesis.Class, error) {
	var classes []nemesis.Class
	for _, name := range names {
		class, err := suggest.Word("fault class", nemesis.Class(name), nemesis.Classes)
		if err != nil {
			return nil, results.BadInput("--faults: %w", err)
		}
		classes = append(classes, class)
	}
	if !slices.ContainsFunc(classes, func(c nemesis.Class) bool { return slices.Contains(nemesis.Survivable, c) }) {
		classes = slices.Concat(nemesis.Survivable, classes)
	}
	return classes, nil
}

func (a *app) hunt(ctx context.Context, plan *scenarios.Plan, opt hunt.Options) (err error) {
	if opt.Dir, err = a.beginPlan(plan); err != nil {
		return err
	}
	progress("Hunting for up to %v", opt.Budget)
	found, err := hunt.Run(ctx, &a.runner, plan, opt)
	if err != nil {
		return err
	}
	found.Command, found.RunFlags = reports.CommandLine(a.args...), a.runtimeFlags()
	report, err := judge.Hunt(found, opt.Dir)
	if err != nil {
		return err
	}
	return a.finish(report, report.Status)
}
