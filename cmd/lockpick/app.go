package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/cmd/lockpick/serve"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/docker"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

// app is what the commands share.
type app struct {
	args    []string // These run the command again, so they leave out --out.
	out     string
	json    bool
	runtime string
	images  []string

	outputs []string // patterns for the files that the command writes
	held    *os.File // the folder that it writes them into

	parsed  bool // errors before this are bad usage
	printed bool // stdout has its one JSON value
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
	a.outputs = outputs[cmd.Name()]
	if _, err := ownFiles(a.out, a.outputs); err != nil {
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

// supervise must come before anything starts a process.
func (a *app) supervise() (err error) {
	if a.runner.Supervisor == nil {
		a.runner.Supervisor, err = proc.NewSupervisor()
	}
	return err
}

func usage(format string, args ...any) error {
	return &scenarios.InputError{Err: fmt.Errorf(format, args...)}
}

// printer is a result that can be shown to a person.
type printer interface {
	Print(w io.Writer, color bool)
}

func (a *app) show(result printer) error {
	if a.json {
		return a.printJSON(result)
	}
	result.Print(os.Stdout, term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "")
	return nil
}

func (a *app) printJSON(value any) error {
	a.printed = true
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, reports.Printable(fmt.Sprintf(format, args...)))
}

// failure is the outcome of a run that gave no verdict.
func failure(err error) expect.Outcome {
	if errors.Is(err, backend.ErrUnsupported) {
		return expect.Outcome{Status: expect.Skipped, Reasons: []string{err.Error()}}
	}
	return expect.Outcome{Status: expect.Errored, Reasons: []string{err.Error()}}
}

func (a *app) complain(err error) {
	progress("lockpick: %v", err)
	if a.json && !a.printed {
		_ = a.printJSON(failure(err)) // stderr has the cause already
	}
}
