// Package serve runs this binary as the driver of a built-in lock. It stands
// apart from the command so that a client initialises the locks and no more.
package serve

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/locks/driver"
)

const role = "driver"

func init() { reexec.Play(role, serve) }

// Command returns the argv of a lock's driver.
func Command(lock string) []string { return reexec.Command(role, lock) }

func serve(args []string) int {
	kind, err := suggest.Find("lock", args[0], builtin.All(), func(k locks.Kind) string { return k.Name })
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
