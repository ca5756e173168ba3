// Package reexec lets the running binary start copies of itself in other
// roles, such as a supervisor, a driver or an embedded server.
package reexec

import (
	"fmt"
	"os"
	"sync"
)

// prefix sets roles apart from commands, as in "lockpick __supervisor".
const prefix = "__"

var (
	roles      = map[string]func(args []string) int{}
	executable = sync.OnceValues(os.Executable)
)

// Register declares a role, whose main returns the exit code. Call it from init.
func Register(name string, main func(args []string) int) {
	if roles[prefix+name] != nil {
		panic(fmt.Sprintf("reexec: role %q is registered twice", name))
	}
	roles[prefix+name] = main
}

// Command returns the argv that runs this binary in a registered role. The
// path is absolute, so it works from any folder and with an empty PATH.
func Command(name string, args ...string) []string {
	if roles[prefix+name] == nil {
		panic(fmt.Sprintf("reexec: role %q is not registered", name))
	}
	path, err := executable()
	if err != nil {
		panic(fmt.Sprintf("reexec: cannot find the running binary: %v", err))
	}
	return append([]string{path, prefix + name}, args...)
}

// Dispatch runs the role named on the command line and exits, or returns when
// there is none. Call it first in main and in TestMain.
func Dispatch() {
	if len(os.Args) < 2 {
		return
	}
	// An unknown name is not ours to reject: shell completion uses __complete.
	if main := roles[os.Args[1]]; main != nil {
		os.Exit(main(os.Args[2:]))
	}
}
