package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/checker/jepsen"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/judge"
)

func (a *app) checkCommand() *cobra.Command {
	var model, initial string
	cmd := &cobra.Command{
		Use:   "check FILE|-",
		Short: "Check a saved history, or one of Jepsen's",
		Long: "Check a saved history, or with --model one of Jepsen's. Any refutation is exit 1, whatever its run expected.\n" +
			"A log that cannot be read whole is exit 2, and a history that decides nothing is exit 3.",
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&model, "model", "", "read a Jepsen history, as a "+strings.Join(jepsen.Models(), " or a "))
	cmd.Flags().StringVar(&initial, "initial", "", "what the model starts as (default: a register nil, a mutex free)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if model == "" && initial != "" {
			return results.BadInput("--initial needs --model")
		}
		in, err := judge.Open(cmd.Context(), args[0], a.out.Path)
		if err != nil {
			return err
		}
		defer in.Close() //nolint:errcheck // It is only read.
		if model != "" {
			report, err := in.Model(cmd.Context(), model, initial)
			if err != nil {
				return err
			}
			return a.finish(report, report.Status)
		}
		report, err := in.Native(cmd.Context())
		if err != nil {
			return err
		}
		return a.finish(report, report.Status)
	}
	return cmd
}
