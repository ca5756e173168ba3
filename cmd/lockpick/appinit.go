package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/locks/driver/starter"
	"github.com/lockpick/lockpick/reports"
)

func (a *app) appCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "app init",
		Short: "Write a starter for testing your whole application, with no driver",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return results.BadInput("say `app init`") },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "init DIR",
		Short:   "Write a small working application and its scenario, to start from",
		Example: "  lockpick app init myshop",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return results.BadInput("name one folder: lockpick app init DIR")
			}
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			files, err := starter.WriteApp(dir)
			if err != nil {
				return results.BadInput("%w", err)
			}
			return a.show(&writtenStarter{
				Dir: dir, Files: files, Edit: starter.AppScenario, Commands: append([]string{reports.ShellLine("cd", dir)}, starter.AppCommands...),
				about: "It is a working shop, with one bug. Try it, then put your own program into",
			})
		},
	})
	return cmd
}
