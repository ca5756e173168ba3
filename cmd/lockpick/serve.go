package main

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/scenarios"
)

// A built-in lock runs as this binary in the role of a driver.
const driverRole = "driver"

func init() { reexec.Register(driverRole, serve) }

func serveCommand(lock string) []string { return reexec.Command(driverRole, lock) }

func serve(args []string) int {
	kind, err := (&scenarios.Runner{Locks: builtin.All()}).FindLock(args[0])
	if err == nil {
		// A blocking read would keep the only thread from the server's replies.
		err = syscall.SetNonblock(syscall.Stdin, true)
	}
	if err == nil {
		err = driver.Serve(context.Background(), kind, os.NewFile(uintptr(syscall.Stdin), "stdin"), os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
