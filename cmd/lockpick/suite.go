package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

func (a *app) suiteCommand() *cobra.Command {
	var overrides scenarios.Overrides
	var tags []string
	var shard scenarios.Shard
	var jobs int
	var junit string
	cmd := &cobra.Command{
		Use:   "suite [NAME|FILE|DIR...]",
		Short: "Run many scenarios against their expectations",
		Long:  "Run many scenarios against their expectations: by default the whole catalogue, except the tag slow.",

		ValidArgsFunction: completeScenarios,
	}
	overrideFlags(cmd.Flags(), &overrides)
	cmd.Flags().StringSliceVar(&tags, "tag", nil, "only scenarios with this tag or backend")
	cmd.Flags().Var(&shard, "shard", "run only the Ith of N shares")
	cmd.Flags().IntVar(&jobs, "jobs", 2*runtime.GOMAXPROCS(0), "how many to run at once")
	cmd.Flags().StringVar(&junit, "junit", "", "also write a JUnit XML file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if jobs < 1 {
			return results.BadInput("--jobs must be at least 1")
		}
		plans, err := a.runner.Select(args, tags, overrides)
		if err != nil {
			return err
		}
		if err := results.GuardJUnit(junit, a.out.Path); err != nil {
			return err
		}
		report, err := a.suiteRunner(cmd, (*scenarios.Plan).Source).Suite(cmd.Context(), plans, shard, jobs)
		if err != nil {
			return err
		}
		return a.finishSuite(report, report.Suite, junit)
	}
	return cmd
}

// finishSuite shows a report, and exits as the suite that it amounts to.
func (a *app) finishSuite(report reports.Printer, as *results.Suite, junit string) error {
	if junit != "" {
		if err := reports.SaveJUnit(as, junit); err != nil {
			return err
		}
	}
	return a.finish(report, as.Status)
}
