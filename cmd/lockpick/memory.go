package main

import (
	"context"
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
)

// room is how many bytes the Go runtime may take before the process is killed.
type room uint64

const boundless room = math.MaxInt64

// ownRoom is worked out once, before any input is read.
var ownRoom = sync.OnceValue(func() room {
	limit := func(resource int) room {
		var l syscall.Rlimit
		if syscall.Getrlimit(resource, &l) != nil {
			return boundless
		}
		return min(room(l.Cur), boundless)
	}
	r := roomUnder(os.DirFS("/"), limit(syscall.RLIMIT_AS), limit(syscall.RLIMIT_DATA))
	if r < boundless { // garbage must not be what fills it
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(r/10*8)))
	}
	return r
})

// roomUnder takes what the process has already from `ulimit -v`, `ulimit -d` and its cgroup's limit.
func roomUnder(root fs.FS, addresses, data room) room {
	const arena, upkeep = 64 << 20, 16 << 20 // the heap takes addresses an arena at a time
	var size, resident, writable, other room
	statm, _ := fs.ReadFile(root, "proc/self/statm") // without it, nothing counts as taken
	_, _ = fmt.Sscan(string(statm), &size, &resident, &other, &other, &other, &writable)
	left := func(limit, pages, unit room) room {
		if limit == boundless {
			return boundless
		}
		return (limit - min(limit, pages*room(os.Getpagesize())+upkeep)) / unit * unit
	}
	return upkeep + min(boundless-upkeep, left(addresses, size, arena), left(data, writable, 1), left(cgroupLimit(root), resident, 1))
}

// cgroupLimit is the lowest limit on the process's cgroup (version 2) and those above it.
func cgroupLimit(root fs.FS) room {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // without it, only the top one is asked
	_, own, _ := strings.Cut(string(groups), "0::")
	lowest := boundless
	for group := path.Join("/", strings.TrimSpace(own)); ; group = path.Dir(group) {
		var limit room
		text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", group, "memory.max"))
		if _, err := fmt.Sscan(string(text), &limit); err == nil { // not "max"
			lowest = min(lowest, limit)
		}
		if group == "/" {
			return lowest
		}
	}
}

// watch returns a context that ends when the room is nearly full. Go cannot
// recover from a failed allocation, so work has to be given up before that.
func (r room) watch(ctx context.Context) (context.Context, func()) {
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		use := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}}
		for tick := time.Tick(2 * time.Millisecond); r < boundless && ctx.Err() == nil; <-tick {
			if metrics.Read(use); room(use[0].Value.Uint64()) > r/10*7 || room(use[1].Value.Uint64()) > r/10*9 {
				end(r.exceeded())
			}
		}
	}()
	return ctx, func() { end(nil) }
}

func (r room) exceeded() error {
	return usage("the input is too large for the %s of memory that a ulimit or cgroup leaves: raise that limit, or split the input",
		humanize.IBytes(uint64(r)))
}
