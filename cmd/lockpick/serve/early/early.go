// Package early serves the built-in locks that need no gRPC, before the packages of etcd's
// client are initialised. That is a third of the time that a client takes to start.
package early

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/locks/flawed"
	"github.com/lockpick/lockpick/locks/lib/gozookeeper"
	"github.com/lockpick/lockpick/locks/lib/redislock"
	"github.com/lockpick/lockpick/locks/lib/redsync"
	"github.com/lockpick/lockpick/locks/redis"
	"github.com/lockpick/lockpick/locks/redlock"
	"github.com/lockpick/lockpick/locks/sqllock"
	"github.com/lockpick/lockpick/locks/zookeeper"
)

// Role is that of a built-in lock's driver, whose argument is the lock's name.
const Role = "driver"

// A lock that is missing here is served all the same, only later.
func init() {
	Play(slices.Concat(redis.Kinds, sqllock.Kinds, flawed.Kinds,
		[]locks.Kind{redis.SentinelKind, redlock.Kind, zookeeper.Kind, redsync.Kind, redislock.Kind, gozookeeper.Kind}))
}

// Play serves one of the locks and exits, if this process was started as its driver.
func Play(kinds []locks.Kind) {
	if i := slices.IndexFunc(kinds, func(k locks.Kind) bool { return k.Name == os.Args[len(os.Args)-1] }); i >= 0 {
		reexec.Play(Role, func([]string) int { return serve(kinds[i]) })
	}
}

func serve(kind locks.Kind) int {
	// A blocking read would keep the only thread from the server's replies.
	err := syscall.SetNonblock(syscall.Stdin, true)
	if err == nil {
		err = driver.Serve(context.Background(), kind, os.NewFile(uintptr(syscall.Stdin), "stdin"), os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
