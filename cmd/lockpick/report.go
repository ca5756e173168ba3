package main

import (
	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/memory"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/merge"
)

func (a *app) reportCommand() *cobra.Command {
	var junit string
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Rebuild and merge the reports of saved runs, suites and hunts",
		Long: "Judge saved histories again, and merge them into a new folder: runs, suites, hunts, their shards,\n" +
			"or any folder above those. One run's folder, with no --out, gets its report rebuilt in place.",
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&junit, "junit", "", "also write a JUnit XML file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := results.GuardJUnit(junit, a.out.Path); err != nil {
			return err
		}
		merged, err := memory.Watch(cmd.Context(), func() (merge.Result, error) { return merge.Folders(args, a.out.Path, progress) })
		if err != nil {
			return err
		}
		return a.finishSuite(merged.Report, merged.Suite, junit)
	}
	return cmd
}
