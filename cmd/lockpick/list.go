package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "list [locks]",
		Short:     "List the scenarios, or the built-in locks",
		ValidArgs: []string{"scenarios", "locks"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 && args[0] == "locks" {
				return a.listLocks()
			}
			return a.listScenarios()
		},
	}
}

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Print a built-in scenario, to copy and edit",
		Example: "  lockpick show redis-gc-pause > mine.yaml",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: completeScenarios,
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := scenarios.Source(args[0])
			if err == nil && a.json {
				return a.printJSON(map[string]string{"yaml": string(text)})
			} else if err == nil {
				_, err = os.Stdout.Write(text)
			}
			return err
		},
	}
}

type listedScenario struct {
	Name    string             `json:"name"`
	Backend string             `json:"backend"`
	Tags    []string           `json:"tags"`
	Lock    string             `json:"lock"`
	Title   string             `json:"title"`
	Twin    string             `json:"twin,omitempty"`
	Expect  scenarios.Expected `json:"expect"`
}

func (a *app) listScenarios() error {
	all, err := scenarios.Catalogue()
	if err != nil {
		return err
	}
	var listed []listedScenario
	rows := [][]string{{"SCENARIO", "BACKEND", "SHOWS"}}
	for _, s := range all {
		listed = append(listed, listedScenario{s.Name, s.Backend, append([]string{}, s.Tags...), s.Lock, s.Title, s.Twin, s.Expect})
		rows = append(rows, []string{s.Name, s.Backend, s.Title})
	}
	return a.table(listed, rows)
}

type listedLock struct {
	Name     string            `json:"name"`
	Backends []string          `json:"backends"`
	Caps     []locks.Cap       `json:"caps"`
	Params   map[string]string `json:"params,omitempty"`
	Summary  string            `json:"summary"`
}

func (a *app) listLocks() error {
	var listed []listedLock
	rows := [][]string{{"LOCK", "BACKENDS", "WHAT IT IS"}}
	for _, k := range a.runner.Locks {
		listed = append(listed, listedLock{k.Name, append([]string{}, k.Backends...), k.Caps, k.Params, k.Summary})
		backends := strings.Join(k.Backends, ", ")
		if backends == "" {
			backends = "any"
		}
		rows = append(rows, []string{k.Name, backends, k.Summary})
	}
	return a.table(listed, rows)
}

// table prints the rows, or with --json the value.
func (a *app) table(value any, rows [][]string) error {
	if a.json {
		return a.printJSON(value)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if _, err := fmt.Fprintln(w, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return w.Flush()
}

func completeScenarios(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	all, _ := scenarios.Catalogue() // with an error there is just nothing to offer
	var names []cobra.Completion
	for _, s := range all {
		names = append(names, cobra.CompletionWithDesc(s.Name, s.Title))
	}
	return names, cobra.ShellCompDirectiveDefault
}
