package runner

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/nemesis"
)

const (
	// tick is how often the history goes to disk and the runner looks for a stall.
	tick = 10 * time.Millisecond
	// stall is how late a tick must be to count as the machine standing still.
	stall = 50 * time.Millisecond
)

// watch records stalls, flushes the history and ends a run whose driver hangs.
func (r *run) watch(ctx context.Context, faults *nemesis.Nemesis) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	done.Go(func() {
		var stalled time.Time // the end of the last long stall, which excuses a driver too
		noted := r.ServerStall()
		for last, n := time.Now(), 0; ctx.Err() == nil; n++ {
			select {
			case <-ctx.Done():
				return
			case <-time.After(tick):
			}
			now := time.Now()
			servers := r.ServerStall()
			if late := max(now.Sub(last)-tick, servers-noted); late > stall {
				noted = servers
				r.recorder.Note(history.Stall, history.Value{Duration: late}, nil)
				r.stalled.Add(int64(late))
				if late > time.Second {
					stalled = now
				}
			}
			last = now
			if err := cmp.Or(r.recorder.Flush(), r.shortage()); err != nil {
				r.fail(err)
			}
			if limit := now.Add(-client.Hang); n%25 == 0 && stalled.Before(limit) && faults.Calm().Before(limit) {
				for _, d := range r.drivers {
					d.CheckOverdue(limit)
				}
			}
		}
	})
	return func() {
		cancel()
		done.Wait()
	}
}

// shortage returns an error if the machine has run out of something, for which a lock must not be blamed.
func (r *run) shortage() error { return cmp.Or(wire.Exhausted(), r.Cluster.DiskFull()) }
