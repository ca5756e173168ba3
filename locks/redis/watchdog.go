package redis

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
)

// Watchdog is a Lock that renews itself while the process lives, lets its owner
// in again, and wakes waiters on release. Holds are counted in the process: a
// count on the server would be wrong after any request with an unknown outcome.
type Watchdog struct {
	lock    Lock
	waiters *waiters
	open    context.Context
	stop    context.CancelFunc

	mu    sync.Mutex
	holds map[holder]*hold
}

type holder struct{ key, owner string }

// hold is what an owner's nested grants share.
type hold struct {
	*grant
	holder       holder
	count        int // guarded by Watchdog.mu
	stopRenewing context.CancelFunc
}

// NewWatchdog returns a Watchdog, which closes the server's client when it is closed.
func NewWatchdog(server Server) *Watchdog {
	open, stop := context.WithCancel(context.Background())
	return &Watchdog{
		lock:    Lock{Server: server, Commands: publishing{Scripts{Client: server.Client, TTL: server.TTL}}},
		waiters: newWaiters(open, server.Client),
		open:    open, stop: stop, holds: map[holder]*hold{},
	}
}

// Close stops every renewal, so the keys that are still held expire.
func (w *Watchdog) Close() error {
	w.stop()
	return w.lock.Close()
}

// Acquire also polls, since a key that expires publishes nothing.
func (w *Watchdog) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	who, wake := holder{req.Key, req.Owner}, make(chan struct{}, 1)
	defer w.waiters.leave(Key(req.Key), wake)
	return lease.Retry(ctx, req.Wait, wake, func(ctx context.Context, doubt *lease.Doubt) (locks.Grant, error) {
		if again := w.reenter(who, doubt); again != nil {
			return again, nil
		}
		g, err := w.lock.try(ctx, req.Key, doubt)
		if err == nil {
			return w.enter(who, g), nil
		}
		if errors.Is(err, locks.ErrBusy) && req.Wait > 0 {
			w.waiters.join(Key(req.Key), wake)
		}
		return nil, err
	})
}

func (w *Watchdog) enter(who holder, g *grant) *entry {
	renewing, stop := context.WithCancel(w.open)
	h := &hold{grant: g, holder: who, count: 1, stopRenewing: stop}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.holds[who] = h
	go func() {
		defer w.forget(h)
		lease.KeepAlive(renewing, g, w.lock.TTL)
	}()
	return &entry{watchdog: w, hold: h, doubt: g.doubt}
}

func (w *Watchdog) reenter(who holder, doubt *lease.Doubt) *entry {
	w.mu.Lock()
	defer w.mu.Unlock()
	h := w.holds[who]
	if h == nil || h.count == 0 || !h.lease.Valid() {
		return nil
	}
	h.count++
	return &entry{watchdog: w, hold: h, doubt: doubt}
}

// leave reports whether that was the hold's last grant.
func (w *Watchdog) leave(h *hold) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	h.count--
	return h.count == 0
}

func (w *Watchdog) forget(h *hold) {
	h.stopRenewing()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.holds[h.holder] == h {
		delete(w.holds, h.holder)
	}
}

// entry is one grant of a hold.
type entry struct {
	watchdog *Watchdog
	hold     *hold
	doubt    *lease.Doubt
	released atomic.Bool
}

func (e *entry) Token() uint64 { return e.hold.Token() }

func (e *entry) Held(ctx context.Context) bool { return !e.released.Load() && e.hold.Held(ctx) }

func (e *entry) Extend(ctx context.Context) error {
	if e.released.Load() {
		return locks.ErrLost
	}
	return e.hold.Extend(ctx)
}

func (e *entry) Release(ctx context.Context) error {
	switch {
	case e.released.Swap(true):
		return locks.ErrLost
	case e.watchdog.leave(e.hold):
		// First, so that a key which we fail to delete is left to expire.
		e.hold.stopRenewing()
		return e.doubt.Qualify(e.hold.Release(ctx))
	case !e.hold.Held(ctx):
		return locks.ErrLost
	}
	return e.doubt.Qualify(nil)
}
