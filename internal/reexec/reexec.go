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

var executable = sync.OnceValues(os.Executable)

// Play runs main and exits with its code, if this copy was started in that role.
// Call it last in init. The copy then never initialises the packages that come
// later, such as etcd's server, which would be most of the time it takes to start.
func Play(role string, main func(args []string) int) {
	if len(os.Args) > 1 && os.Args[1] == prefix+role {
		os.Exit(main(os.Args[2:]))
	}
}

// Command returns the argv that runs this binary in a role. The path is
// absolute, so it works from any folder and with an empty PATH.
func Command(role string, args ...string) []string {
	path, err := executable()
	if err != nil {
		panic(fmt.Sprintf("reexec: cannot find the running binary: %v", err))
	}
	return append([]string{path, prefix + role}, args...)
}
