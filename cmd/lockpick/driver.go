package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/internal/verify"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

func (a *app) driverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "driver init|verify",
		Short: "Write a starter driver for your own lock, or test a driver's protocol",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return results.BadInput("say `driver init` or `driver verify`") },
	}
	cmd.AddCommand(a.driverInitCommand(), a.verifyCommand())
	return cmd
}

func (a *app) verifyCommand() *cobra.Command {
	var overrides scenarios.Overrides
	cmd := &cobra.Command{
		Use:   "verify --backend B --driver CMD",
		Short: "Find mistakes in a driver's adapter, before its lock is blamed",
		Args:  cobra.NoArgs,
	}
	lockFlags(cmd.Flags(), &overrides)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := a.runner.Adhoc("driver-verify", scenarios.Params{"ttl": "2s"}, overrides)
		if err != nil {
			return err
		}
		s.Steps = scenarios.Steps{scenarios.Stop{}} // the checks take the place of steps
		plan, err := a.runner.Plan(s)
		if err != nil {
			return err
		}
		return a.verify(cmd.Context(), plan)
	}
	return cmd
}

// verification is what `driver verify --json` prints.
type verification struct {
	Status  expect.Status    `json:"status"`
	Servers []history.Server `json:"servers"`
	Checks  []verify.Result  `json:"checks"`
}

func (a *app) verify(ctx context.Context, plan *scenarios.Plan) error {
	dir, err := a.beginPlan(plan)
	if err != nil {
		return err
	}
	logs := filepath.Join(dir, folder.LogsFolder)
	if err := os.MkdirAll(logs, 0o755); err != nil {
		return err
	}
	servers, err := a.runner.StartCluster(ctx, plan, logs)
	if err != nil {
		return err
	}
	defer servers.Close()
	v := verification{Servers: runner.Describe(servers)}
	say := progress
	if !a.json {
		say = func(format string, args ...any) { fmt.Println(reports.Printable(fmt.Sprintf(format, args...))) }
	}
	say("Checking the driver against %s %s", v.Servers[0].Product, v.Servers[0].Version)
	a.runner.Measured = nil // One of the checks reports the lease.
	err = verify.Driver(ctx, &a.runner, plan, servers, func(r verify.Result) {
		v.Checks = append(v.Checks, r)
		say("  %-13s %s", r.Status, r.Check)
		if r.Status == verify.Failed {
			a.status = expect.Failed
		}
		if r.Advice != "" {
			say("      %s", strings.ReplaceAll(r.Advice, "\n", "\n      "))
		}
	})
	if err != nil {
		return err
	}
	if v.Status = a.status; a.json {
		return a.printJSON(v)
	}
	if a.status == expect.Passed {
		say("PASSED  The adapter speaks the protocol. That says nothing yet of the lock: run a scenario, or hunt.")
	} else {
		say("FAILED  Mend the adapter before trusting any verdict on its lock. Its logs are in %s", logs)
	}
	return nil
}
