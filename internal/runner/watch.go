package runner

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/nemesis"
)

const (
	// tick is how often a watch looks for a stall, and a run of its own puts its history on disk.
	tick = 10 * time.Millisecond
	// stall is how late a tick must be to count as the machine standing still.
	stall = 50 * time.Millisecond
	// sharedTick is how often a run that shares its watch does the rest.
	sharedTick = 250 * time.Millisecond
)

// Watch notices when the machine stands still, and tells those who listen.
type Watch struct {
	stop func()
	lag  atomic.Int64

	mu        sync.Mutex
	listeners map[*func(time.Duration)]bool
}

// NewWatch starts a watch. servers, if set, returns how long some servers have stalled so far, which counts too.
func NewWatch(servers func() time.Duration) *Watch {
	if servers == nil {
		servers = func() time.Duration { return 0 }
	}
	w, last, noted := &Watch{listeners: map[*func(time.Duration)]bool{}}, time.Now(), servers()
	w.stop = every(tick, func() {
		late, stalled := time.Since(last)-tick, servers()
		last = time.Now()
		w.lag.Store((3*w.lag.Load() + int64(late)) / 4)
		if late = max(late, stalled-noted); late > stall {
			noted = stalled
			w.mu.Lock()
			defer w.mu.Unlock()
			for listener := range w.listeners {
				(*listener)(late)
			}
		}
	})
	return w
}

// Stop ends the watch.
func (w *Watch) Stop() { w.stop() }

// Lag returns how late its last few ticks were, which grows as the cores run short.
func (w *Watch) Lag() time.Duration { return time.Duration(w.lag.Load()) }

// OnStall has f told of each stall as it ends, until stopped. It must not block.
func (w *Watch) OnStall(f func(length time.Duration)) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listeners[&f] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.listeners, &f)
	}
}

// every calls f after each pause, until stopped.
func every(pause time.Duration, f func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() {
		for timer := time.NewTimer(pause); ; timer.Reset(pause) {
			select {
			case <-ctx.Done():
				return
			case <-timer.C:
				f()
			}
		}
	})
	return func() {
		cancel()
		done.Wait()
	}
}

// watch records stalls, flushes the history and ends a run whose driver hangs.
func (r *run) watch(faults *nemesis.Nemesis) (stop func()) {
	w, pause := r.Watch, sharedTick
	if w == nil {
		w, pause = NewWatch(nil), tick
	}
	var excused atomic.Int64 // the end of the last long stall, which excuses a driver too
	unlisten := w.OnStall(func(length time.Duration) {
		r.recorder.Note(history.Stall, history.Value{Duration: length}, nil)
		if r.stalled.Add(int64(length)); length > time.Second {
			excused.Store(int64(r.recorder.Now()))
		}
	})
	last, checked := time.Now(), time.Now()
	idle := every(pause, func() {
		if err := cmp.Or(r.recorder.Flush(), r.shortage()); err != nil {
			r.fail(err)
		}
		// The watch may not have told of a stall that has only just ended.
		now, punctual := time.Now(), time.Since(last) < pause+time.Second
		if last = now; !punctual || now.Sub(checked) < sharedTick {
			return
		}
		checked = now
		if limit := now.Add(-client.Hang); r.recorder.Now()-time.Duration(excused.Load()) > client.Hang && faults.Calm().Before(limit) {
			for _, d := range r.drivers {
				d.CheckOverdue(limit, faults.Struck())
			}
		}
	})
	return func() {
		idle()
		if unlisten(); w != r.Watch {
			w.Stop()
		}
	}
}

// shortage returns an error if the machine has run out of something, for which a lock must not be blamed.
func (r *run) shortage() error { return cmp.Or(wire.Exhausted(), r.Cluster.DiskFull()) }
