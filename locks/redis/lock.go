// Package redis holds the locks on a single Redis server. Lock is the algorithm
// that they share; each brings its own Commands.
package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
)

// Commands are the three steps of a lock on the server. The value tells one
// attempt from every other.
type Commands interface {
	// Take sets the key if it is free, or returns locks.ErrBusy. The token is
	// zero where there are none.
	Take(ctx context.Context, key, value string) (token uint64, err error)
	// Renew restarts the key's TTL if it has the value, or returns locks.ErrLost.
	Renew(ctx context.Context, key, value string) error
	// Free deletes the key if it has the value, or returns locks.ErrLost.
	Free(ctx context.Context, key, value string) error
}

// Lock is a key that holds a random value and expires.
type Lock struct {
	Server
	Commands Commands
}

// Acquire polls until the key is ours or the wait is over.
func (l *Lock) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	return lease.Retry(ctx, req.Wait, nil, func(ctx context.Context, doubt *lease.Doubt) (locks.Grant, error) {
		return l.try(ctx, req, doubt)
	})
}

func (l *Lock) try(ctx context.Context, req locks.Request, doubt *lease.Doubt) (*lease.Grant, error) {
	c := claim{lock: l, key: l.key(req.Key), value: rand.Text()}
	if req.Shared {
		c.value = Readers + c.value
	}
	return lease.Try(ctx, c, doubt)
}

// claim is a lease.Claim on a key.
type claim struct {
	lock       *Lock
	key, value string
}

func (c claim) Take(ctx context.Context) (*lease.Lease, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, c.lock.Timeout)
	defer cancel()
	sent := time.Now()
	token, err := c.lock.Commands.Take(ctx, c.key, c.value)
	return lease.New(sent, c.lock.TTL), token, err
}

func (c claim) Renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.lock.Timeout)
	defer cancel()
	return c.lock.Commands.Renew(ctx, c.key, c.value)
}

func (c claim) Free(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.lock.Timeout)
	defer cancel()
	return c.lock.Commands.Free(ctx, c.key, c.value)
}

func (claim) Unanswered(err error) bool { return !errors.Is(err, locks.ErrBusy) && !Unsent(err) }

// Key is where the lock of that name lives. The prefix keeps any name clear of
// the token counters.
func Key(name string) string { return "lock:" + name }
