package scenarios

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster/link"
	"github.com/lockpick/lockpick/scenarios/client"
)

const (
	// tick is how often the history goes to disk and the machine's pulse is taken.
	tick = 10 * time.Millisecond
	// stall is how late a tick must be to count as the machine standing still.
	stall = 50 * time.Millisecond
)

// watch records stalls, flushes the history and ends a run whose driver hangs.
func (s *session) watch(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	done.Go(func() {
		var stalled time.Time // the end of the last long stall, which excuses a driver too
		noted := s.opt.ServerStall()
		for last, n := time.Now(), 0; sleep(ctx, tick) == nil; n++ {
			now := time.Now()
			servers := s.opt.ServerStall()
			if late := max(now.Sub(last)-tick, servers-noted); late > stall {
				noted = servers
				s.note(history.Stall, history.Value{Duration: late}, nil)
				s.stalled.Add(int64(late))
				if late > time.Second {
					stalled = now
				}
			}
			last = now
			if err := cmp.Or(s.recorder.Flush(), s.shortage()); err != nil {
				s.fail(err)
			}
			if limit := now.Add(-client.Hang); n%25 == 0 && stalled.Before(limit) && s.nemesis.Calm().Before(limit) {
				for _, h := range s.hosts {
					h.checkOverdue(limit)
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
func (s *session) shortage() error { return cmp.Or(link.Exhausted(), s.cluster.DiskFull()) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
