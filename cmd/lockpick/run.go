package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/suite"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

func lockFlags(flags *pflag.FlagSet, o *scenarios.Overrides) {
	flags.StringVar(&o.Lock, "lock", "", "a built-in lock (see lockpick list locks)")
	flags.StringVar(&o.Driver, "driver", "", "a shell command that serves your own lock")
	flags.StringVar(&o.Backend, "backend", "", "the servers to run it on")
	flags.IntVar(&o.Nodes, "nodes", 0, "how many nodes")
	flags.StringArrayVar(&o.Set, "set", nil, "set a parameter, such as ttl=30s")
	flags.StringArrayVar(&o.Settings, "setting", nil, "configure the servers, such as maxmemory=2mb")
}

func overrideFlags(flags *pflag.FlagSet, o *scenarios.Overrides) {
	lockFlags(flags, o)
	flags.StringVar(&o.Store, "store", "", "plain, fenced, fenced-writes, versioned or idempotent")
	flags.StringVar(&o.Storage, "storage", "", "where the store lives: memory, mysql or postgres")
}

func (a *app) runCommand() *cobra.Command {
	var overrides scenarios.Overrides
	var seed int64
	var repeat int
	cmd := &cobra.Command{
		Use:   "run NAME|FILE",
		Short: "Run one scenario",
		Long:  "Run one scenario. Changing its lock, store or parameters drops its expectations.",
		Args:  cobra.ExactArgs(1),

		ValidArgsFunction: completeScenarios,
	}
	overrideFlags(cmd.Flags(), &overrides)
	cmd.Flags().Int64Var(&seed, "seed", 0, "fixes the random schedule (default: the scenario's)")
	cmd.Flags().IntVar(&repeat, "repeat", 1, "run this many times, with rising seeds")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if repeat < 1 {
			return results.BadInput("--repeat must be at least 1")
		}
		s, err := scenarios.Find(args[0])
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("seed") {
			s.Seed = seed
		}
		if s, err = a.runner.Override(s, overrides); err != nil {
			return err
		}
		plan, err := a.runner.Plan(s)
		if err != nil {
			return err
		}
		if err := a.runner.Supported(plan); err != nil {
			return err
		}
		runs := a.suiteRunner(cmd, func(*scenarios.Plan) string { return args[0] })
		if repeat > 1 {
			report, err := runs.Repeat(cmd.Context(), plan, repeat)
			if err != nil {
				return err
			}
			return a.finish(report, report.Status)
		}
		report, err := runs.Once(cmd.Context(), plan)
		if err != nil {
			return err
		}
		return a.finish(report, report.Status)
	}
	return cmd
}

// suiteRunner returns a runner whose reports say how to run a scenario again as this command did.
func (a *app) suiteRunner(cmd *cobra.Command, source func(*scenarios.Plan) string) suite.Runner {
	var args []string
	for _, name := range []string{"lock", "driver", "backend", "nodes", "store", "storage", "set", "setting", "runtime", "image"} {
		flag := cmd.Flag(name)
		if !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+name, value)
		}
	}
	rerun := func(plan *scenarios.Plan) string { return reports.RunCommand(source(plan), args...) }
	return suite.Runner{Runner: &a.runner, Begin: a.begin, Rerun: rerun, Progress: progress}
}
