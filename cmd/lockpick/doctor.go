package main

import (
	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:         "doctor",
		Short:       "Say what this machine can run, and how to install the rest",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{diagnoses: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			found := doctor.Examine(cmd.Context(), a.runner.Runtime, a.runner.Images)
			var rows [][]string
			for _, f := range found {
				rows = append(rows, []string{f.Name, f.Status, f.Detail})
			}
			return a.table(found, rows)
		},
	}
}
