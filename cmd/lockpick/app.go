package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/cmd/lockpick/serve"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/docker"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

// app is what the commands share.
type app struct {
	args    []string // These run the command again, so they leave out --out.
	out     results.Out
	json    bool
	runtime string
	images  []string

	parsed  bool // Until it is set, any error is bad usage.
	printed bool // Stdout has had its one JSON value.
	runner  runner.Runner
	engine  *docker.Engine // nil outside --runtime docker
	status  expect.Status
}

func runtimeNames() string {
	return strings.Trim(strings.ReplaceAll(fmt.Sprint(cluster.Runtimes), " ", ", "), "[]")
}

func (a *app) prepare(cmd *cobra.Command) error {
	// An unset variable in a CI script must not quietly test something else.
	var empty error
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if strings.TrimSpace(f.Value.String()) == "" {
			empty = fmt.Errorf("--%s is empty", f.Name)
		}
	})
	if empty != nil {
		return empty
	}
	runtime, err := suggest.Word("runtime", cluster.Runtime(a.runtime), cluster.Runtimes)
	if err != nil {
		return err
	}
	a.runner = runner.Runner{Backends: backends.Specs(), Locks: builtin.All(), Serve: serve.Command, Runtime: runtime}
	a.runner.Measured = func(sentence string) { progress("  %s", sentence) }
	images, err := a.chooseImages()
	if err != nil {
		return err
	}
	if err := a.out.Guard(cmd.Name()); err != nil {
		return err
	}
	a.parsed, a.status, a.args = true, expect.Passed, withoutOut(cmd, a.args)
	if a.runner.Runtime == cluster.Docker {
		return a.connect(cmd, images)
	}
	return nil
}

// withoutOut drops --out from a command's arguments, since the folder is taken once it has run.
func withoutOut(cmd *cobra.Command, args []string) (kept []string) {
	for len(args) > 0 {
		name, _, joined := strings.Cut(args[0], "=")
		length := 1
		if flag := cmd.Flag(strings.TrimPrefix(name, "--")); strings.HasPrefix(name, "--") && flag != nil && flag.NoOptDefVal == "" && !joined {
			length = min(2, len(args))
		}
		if name != "--out" {
			kept = append(kept, args[:length]...)
		}
		args = args[length:]
	}
	return kept
}

// begin gets ready to start servers, and returns the folder to write into.
func (a *app) begin(name string, runs ...string) (string, error) {
	dir, err := a.out.Take(name, runs...)
	if err != nil {
		return "", err
	}
	return dir, a.supervise()
}

// beginPlan is begin for one plan. It makes no folder for a plan that cannot run here.
func (a *app) beginPlan(plan *scenarios.Plan) (string, error) {
	if err := a.runner.Supported(plan); err != nil {
		return "", err
	}
	return a.begin(plan.Name)
}

// supervise must come before anything starts a process.
func (a *app) supervise() (err error) {
	if a.runner.Supervisor == nil {
		a.runner.Supervisor, err = proc.NewSupervisor()
	}
	return err
}

func (a *app) show(result reports.Printer) error {
	if a.json {
		return a.printJSON(result)
	}
	result.Print(os.Stdout, term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "")
	return nil
}

// finish shows a report, and keeps its status for the exit code.
func (a *app) finish(report reports.Printer, status expect.Status) error {
	a.status = status
	return a.show(report)
}

func (a *app) printJSON(value any) error {
	a.printed = true
	return results.Encode(os.Stdout, value)
}

func progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, reports.Printable(fmt.Sprintf(format, args...)))
}

func (a *app) complain(err error) {
	progress("lockpick: %v", err)
	if a.json && !a.printed {
		_ = a.printJSON(results.Failure(err)) // stderr has the cause already
	}
}
