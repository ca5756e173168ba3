// Package memory finds how much memory a ulimit or a cgroup leaves, and gives work up before that runs out.
package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/scenarios"
)

// Room is how many bytes the Go runtime may take before the process is killed.
type Room uint64

const boundless Room = math.MaxInt64

// Left returns the room of this process. It is worked out once, before any input is read.
var Left = sync.OnceValue(func() Room {
	limit := func(resource int) Room {
		var l syscall.Rlimit
		if syscall.Getrlimit(resource, &l) != nil {
			return boundless
		}
		return min(Room(l.Cur), boundless)
	}
	r := roomUnder(os.DirFS("/"), limit(syscall.RLIMIT_AS), limit(syscall.RLIMIT_DATA))
	if r < boundless { // Garbage must not be what fills the room.
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(r/10*8)))
	}
	return r
})

// roomUnder subtracts what the process already uses from `ulimit -v`, `ulimit -d` and its cgroup's limit, and returns the least.
func roomUnder(root fs.FS, addresses, data Room) Room {
	const arena, upkeep = 64 << 20, 16 << 20 // The heap takes addresses an arena at a time.
	var size, resident, writable, other Room
	statm, _ := fs.ReadFile(root, "proc/self/statm") // Without this file, nothing counts as used.
	_, _ = fmt.Sscan(string(statm), &size, &resident, &other, &other, &other, &writable)
	left := func(limit, pages, unit Room) Room {
		if limit == boundless {
			return boundless
		}
		return (limit - min(limit, pages*Room(os.Getpagesize())+upkeep)) / unit * unit
	}
	return upkeep + min(boundless-upkeep, left(addresses, size, arena), left(data, writable, 1), left(CgroupLimit(root), resident, 1))
}

// CgroupLimit is the lowest limit on the process's cgroup (version 2) and those above it.
func CgroupLimit(root fs.FS) Room {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // Without this file, only the root cgroup is read.
	_, own, _ := strings.Cut(string(groups), "0::")
	lowest := boundless
	for group := path.Join("/", strings.TrimSpace(own)); ; group = path.Dir(group) {
		var limit Room
		text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", group, "memory.max"))
		if _, err := fmt.Sscan(string(text), &limit); err == nil { // A cgroup with no limit says "max".
			lowest = min(lowest, limit)
		}
		if group == "/" {
			return lowest
		}
	}
}

// Watch runs work that cannot be cancelled, such as a read of a terminal, and abandons it when ctx ends
// or the room is nearly full: Go cannot recover from a failed allocation. The process must exit
// after that, since nothing else ends the work.
func Watch[T any](ctx context.Context, work func() (T, error)) (T, error) {
	r := Left()
	var result, nothing T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	var tick <-chan time.Time
	if r < boundless {
		tick = time.Tick(2 * time.Millisecond)
	}
	use := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}}
	for {
		select {
		case err := <-done:
			return result, err
		case <-ctx.Done():
			return nothing, errors.New("interrupted")
		case <-tick:
			if metrics.Read(use); Room(use[0].Value.Uint64()) > r/10*7 || Room(use[1].Value.Uint64()) > r/10*9 {
				return nothing, r.Exceeded()
			}
		}
	}
}

// Exceeded returns the error for an input that does not fit.
func (r Room) Exceeded() error {
	const text = "the input is too large for the %s of memory that a ulimit or cgroup leaves: raise that limit, or split the input"
	return &scenarios.InputError{Err: fmt.Errorf(text, humanize.IBytes(uint64(r)))}
}
