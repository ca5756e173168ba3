package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// ErrUndecided marks an attempt that found the lock neither free nor taken,
// such as a split vote. What the attempt before it found still stands.
var ErrUndecided = errors.New("undecided")

// Doubt remembers that a failed attempt may yet take the lock: its request got
// no answer, and the network can deliver it at any time, even after a later
// attempt was granted and released. Such an acquire must not answer "busy", and
// its grant's release can't promise that the lock is free.
type Doubt struct{ cause error }

// Raise records the error of such an attempt.
func (d *Doubt) Raise(cause error) { d.cause = cause }

// Qualify returns the error of a release, which is nil only if there is no doubt.
func (d *Doubt) Qualify(released error) error {
	if released != nil || d.cause == nil {
		return released
	}
	return fmt.Errorf("released, but %w", d.err())
}

// err does not wrap the cause, which may be a definite answer such as ErrBusy.
func (d *Doubt) err() error {
	return fmt.Errorf("an unanswered request may still take the lock: %s", d.cause.Error())
}

// Attempt tries once to take a lock, and bounds its own requests.
type Attempt func(ctx context.Context, doubt *Doubt) (locks.Grant, error)

// Retry repeats an attempt, through errors too, until it succeeds or the wait is
// over. The end of the wait cuts a pause short but never a request, whose
// outcome would be unknown. A signal on wake, which may be nil, also ends a pause.
func Retry(ctx context.Context, wait time.Duration, wake <-chan struct{}, attempt Attempt) (locks.Grant, error) {
	var (
		doubt Doubt
		found error
	)
	for start := time.Now(); ctx.Err() == nil; {
		began := time.Now()
		grant, err := attempt(ctx, &doubt)
		if err == nil {
			return grant, nil
		}
		if found == nil || !errors.Is(err, ErrUndecided) && ctx.Err() == nil {
			found = err
		}
		waited := time.Since(start)
		if waited >= wait {
			break
		}
		select {
		case <-time.After(min(pause(waited, time.Since(began)), wait-waited)):
		case <-wake:
		case <-ctx.Done():
		}
	}
	if doubt.cause != nil {
		found = doubt.err()
	}
	if found != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("%w (%w)", found, ctx.Err())
	}
	return nil, cmp.Or(found, ctx.Err())
}

// pause is short at first, for a quick hand-over, and grows with the time waited.
// It also grows with the time that an attempt takes, so that a crowd of waiters
// backs off from a server that it is slowing down.
func pause(waited, attempt time.Duration) time.Duration {
	const shortest, longest, overloaded = time.Millisecond, 50 * time.Millisecond, 200 * time.Millisecond
	return shortest + rand.N(1+max(min(waited/2, longest), min(10*attempt, overloaded)))
}
