package redis

import (
	"context"
	"errors"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/reentry"
)

// Watchdog is a Lock that renews itself while the process lives, lets its owner
// in again, and wakes waiters on release.
type Watchdog struct {
	lock    Lock
	waiters *waiters
	holds   reentry.Holds[lease.Renewed]
	open    context.Context
	stop    context.CancelFunc
}

// NewWatchdog returns a Watchdog, which closes the server's client when it is closed.
func NewWatchdog(server Server) *Watchdog {
	open, stop := context.WithCancel(context.Background())
	return &Watchdog{
		lock:    Lock{Server: server, Commands: publishing{Scripts{Client: server.Client, TTL: server.TTL}}},
		waiters: newWaiters(open, server.Client),
		open:    open, stop: stop,
	}
}

// Close stops every renewal, so the keys that are still held expire.
func (w *Watchdog) Close() error {
	w.stop()
	return w.lock.Close()
}

// Acquire also polls, since a key that expires publishes nothing.
func (w *Watchdog) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	wake := make(chan struct{}, 1)
	defer w.waiters.leave(w.lock.key(req.Key), wake)
	return lease.Retry(ctx, req.Wait, wake, func(ctx context.Context, doubt *lease.Doubt) (locks.Grant, error) {
		if again := w.holds.Reenter(ctx, req); again != nil {
			return entry{again, doubt}, nil
		}
		g, err := w.lock.try(ctx, req, doubt)
		if err == nil {
			return entry{w.holds.Enter(req, lease.Renew(w.open, g, w.lock.TTL)), doubt}, nil
		}
		if errors.Is(err, locks.ErrBusy) && req.Wait > 0 {
			w.waiters.join(w.lock.key(req.Key), wake)
		}
		return nil, err
	})
}

// entry is one grant of a hold, with the doubt of its own acquire.
type entry struct {
	*reentry.Grant[lease.Renewed]
	doubt *lease.Doubt
}

func (e entry) Extend(ctx context.Context) error {
	if !e.Held(ctx) {
		return locks.ErrLost
	}
	return e.Hold().Extend(ctx)
}

func (e entry) Release(ctx context.Context) error { return e.doubt.Qualify(e.Grant.Release(ctx)) }
