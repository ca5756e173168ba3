package sqllock

import (
	"context"
	"errors"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
)

// longestTurn bounds each wait on the server. Between turns a cancellation is
// noticed with no request in flight, and a waiter that died leaves the queue.
const longestTurn = 100 * time.Millisecond

// turn waits on the server for up to so long, in whole milliseconds. Zero tries once.
type turn func(ctx context.Context, wait time.Duration, doubt *lease.Doubt) (locks.Grant, error)

// queue takes turns until one is granted, the wait is over by the client's own
// clock, or the server finds a deadlock.
func queue(ctx context.Context, wait time.Duration, take turn) (locks.Grant, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	deadline, again := time.Now().Add(wait), make(chan struct{}, 1)
	grant, err := lease.Retry(ctx, wait, again, func(ctx context.Context, doubt *lease.Doubt) (locks.Grant, error) {
		began := time.Now()
		length := min(max(deadline.Sub(began), 0), longestTurn).Truncate(time.Millisecond)
		grant, err := take(ctx, length, doubt)
		if errors.Is(err, locks.ErrBusy) && length > 0 && !time.Now().Before(deadline) {
			// A slow server can time out on a free lock, so a try has the last word.
			grant, err = take(ctx, 0, doubt)
		}
		switch {
		case unanswered(err):
			doubt.Raise(err)
		case errors.Is(err, ErrDeadlock):
			stop(err)
		case err != nil && time.Since(began) >= longestTurn && len(again) == 0:
			again <- struct{}{} // the server did the pausing
		}
		return grant, err
	})
	if cause := context.Cause(ctx); errors.Is(cause, ErrDeadlock) {
		return nil, cause
	}
	return grant, err
}
