// Lockpick runs a distributed lock on real servers, injects faults, and says
// whether mutual exclusion and the protected data survived.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/scenarios"
)

// Exit codes.
const (
	exitPassed = 0
	exitFailed = 1 // an expectation is unmet or, with none, something is refuted
	exitUsage  = 2
	exitOpen   = 3 // inconclusive, unsupported here, or a harness error
)

var exitCodes = map[expect.Status]int{
	expect.Passed: exitPassed, expect.Failed: exitFailed,
	expect.Inconclusive: exitOpen, expect.Skipped: exitOpen, expect.Errored: exitOpen,
}

func main() {
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once, and the supervisor cleans up.
	backend.ForgetUsersServers()
	a := &app{args: args, out: results.Out{Progress: progress}}
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if a.engine != nil {
		err = errors.Join(err, a.engine.Close())
	}
	if a.runner.Supervisor != nil {
		err = errors.Join(err, a.runner.Supervisor.Close())
	}
	if err = errors.Join(err, a.out.Close()); err == nil {
		return exitCodes[a.status]
	}
	a.complain(err)
	if _, bad := errors.AsType[*scenarios.InputError](err); bad || !a.parsed {
		return exitUsage
	}
	return exitOpen
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lockpick",
		Short: "Test a distributed lock on real servers, under faults",
		Example: "  lockpick run redlock-clock-drift\n" +
			"  lockpick run redis-gc-pause --store fenced\n" +
			"  lockpick suite",
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.prepare(cmd) },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see `%s --help`)", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.out.Path, "out", "", "folder to write into (default runs/<name>/<time>)")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON value")
	flags.StringVar(&a.runtime, "runtime", "auto", "how to run servers: "+runtimeNames())
	flags.StringArrayVar(&a.images, "image", nil, "run a server from an image, as `NAME=REF`, such as redis=redis:8; implies --runtime docker")
	root.AddCommand(a.runCommand(), a.listCommand(), a.showCommand(), a.suiteCommand(), a.checkCommand(), a.reportCommand(), a.schemaCommand(), a.huntCommand(), a.compareCommand(), a.driverCommand(), a.appCommand(), a.doctorCommand())
	a.addVersion(root)
	completeFlags(root)
	return root
}
