package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

func lockFlags(flags *pflag.FlagSet, o *scenarios.Overrides) {
	flags.StringVar(&o.Lock, "lock", "", "a built-in lock (see lockpick list locks)")
	flags.StringVar(&o.Driver, "driver", "", "a shell command that serves your own lock")
	flags.StringVar(&o.Backend, "backend", "", "the servers to run it on")
	flags.IntVar(&o.Nodes, "nodes", 0, "how many nodes")
	flags.StringArrayVar(&o.Set, "set", nil, "set a parameter, such as ttl=30s")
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
			return usage("--repeat must be at least 1")
		}
		s, err := scenarios.Find(args[0])
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("seed") {
			s.Seed = seed
		}
		plan, err := a.plan(s, overrides)
		if err != nil {
			return err
		}
		return a.run(cmd.Context(), plan, rerun(cmd, args[0]), repeat)
	}
	return cmd
}

func (a *app) plan(s *scenarios.Scenario, overrides scenarios.Overrides) (*scenarios.Plan, error) {
	s, err := a.runner.Override(s, overrides)
	if err != nil {
		return nil, err
	}
	return a.runner.Plan(s)
}

// rerun returns the arguments that run a scenario again as this command did.
func rerun(cmd *cobra.Command, scenario string) []string {
	args := []string{"run", scenario}
	for _, name := range []string{"lock", "driver", "backend", "nodes", "store", "storage", "set", "runtime", "image"} {
		flag := cmd.Flag(name)
		if flag == nil || !flag.Changed {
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
	return args
}

// begin gets ready to run a plan, and returns the folder to write into.
func (a *app) begin(plan *scenarios.Plan, patterns ...string) (dir string, err error) {
	if err := a.runner.Supported(plan); err != nil {
		return "", err
	}
	if dir, err = a.folder(plan.Name, patterns...); err != nil {
		return "", err
	}
	return dir, a.supervise()
}

func (a *app) run(ctx context.Context, plan *scenarios.Plan, again []string, times int) error {
	var folders []string
	for i := 1; times > 1 && i <= times; i++ {
		folders = append(folders, strconv.Itoa(i))
	}
	dir, err := a.begin(plan, under(runFiles, folders...)...)
	if err != nil {
		return err
	}
	if times > 1 {
		return a.repeat(ctx, plan, again, dir, times)
	}
	progress("Running %s", plan.Name)
	run, err := a.runOnce(ctx, plan, again, runner.Options{Dir: dir, Progress: func(line string) { progress("  %s", line) }})
	if err != nil {
		return err
	}
	a.status = run.Status
	return a.show(run)
}

// repeat saves after every run, so that however it ends, its folder says what was and was not run.
func (a *app) repeat(ctx context.Context, plan *scenarios.Plan, again []string, dir string, times int) error {
	var tally reports.Repeat
	for i := 1; i <= times; i++ {
		began := time.Now()
		run, err := a.runOnce(ctx, plan, again, runner.Options{Dir: filepath.Join(dir, strconv.Itoa(i))})
		if err != nil && ctx.Err() != nil && tally.Runs > 0 {
			break
		} else if err != nil {
			return fmt.Errorf("run %d of %d: %w", i, times, err)
		}
		tally.Add(run, time.Since(began), times-i)
		if err := tally.Save(dir); err != nil {
			return err
		}
		progress("run %d of %d, seed %d: %s", i, times, plan.Seed, run.Status)
		plan.Seed++
	}
	a.status = tally.Status
	return a.show(&tally)
}

// rerunLine spells the command that runs a plan again with the same seed.
func rerunLine(again []string, plan *scenarios.Plan) string {
	return reports.CommandLine(again...) + " --seed=" + strconv.FormatInt(plan.Seed, 10)
}

// runOnce runs a plan, and leaves its report in the run's folder.
func (a *app) runOnce(ctx context.Context, plan *scenarios.Plan, again []string, opt runner.Options) (*reports.Run, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	opt.Command = rerunLine(again, plan)
	if err := a.runner.Run(ctx, plan, opt); err != nil {
		return nil, err
	}
	return report(opt.Dir)
}

// report judges the history in a run's folder, and saves the report beside it.
func report(dir string) (*reports.Run, error) {
	return reportAgainst(dir, func(h history.Header) (map[string]string, judge) { return h.Scenario.Expect, expect.Judge })
}

// judge gives a status to the verdicts on a history.
type judge func(verdicts *checker.Report, want map[string]string) expect.Outcome

// reportAgainst is report with a choice of what to expect, and of how to judge.
func reportAgainst(dir string, expected func(history.Header) (map[string]string, judge)) (*reports.Run, error) {
	verdicts, err := folder.Check(dir)
	if err != nil {
		return nil, err
	}
	return folder.ReadHistory(dir, func(reader *history.Reader) (*reports.Run, error) {
		want, outcomeOf := expected(reader.Header())
		run, err := reports.NewRun(reader, verdicts, outcomeOf(verdicts, want))
		if err != nil {
			return nil, err
		}
		run.Expect = want
		return run, run.Save(dir)
	})
}
