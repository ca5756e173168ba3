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
		return l.try(ctx, req.Key, doubt)
	})
}

func (l *Lock) try(ctx context.Context, key string, doubt *lease.Doubt) (*grant, error) {
	g := &grant{lock: l, key: Key(key), value: rand.Text(), doubt: doubt, lease: lease.New(time.Now(), l.TTL)}
	err := g.take(ctx)
	switch {
	case errors.Is(err, locks.ErrBusy), Unsent(err):
		return nil, err
	case err == nil && g.lease.Valid():
		return g, nil
	case err == nil:
		err = lease.ErrLate
	}
	// The key may be ours, and nobody should wait a TTL for it. Not finding it
	// proves nothing while the request that sets it is unanswered.
	freed := g.free(context.WithoutCancel(ctx))
	if gone := freed == nil || errors.Is(freed, locks.ErrLost) && errors.Is(err, lease.ErrLate); !gone {
		doubt.Raise(err)
	}
	return nil, err
}

type grant struct {
	lock       *Lock
	key, value string
	token      uint64
	lease      *lease.Lease
	doubt      *lease.Doubt
}

func (g *grant) Token() uint64 { return g.token }

func (g *grant) Held(context.Context) bool { return g.lease.Valid() }

func (g *grant) Extend(ctx context.Context) error { return g.lease.Extend(ctx, g.renew) }

func (g *grant) Release(ctx context.Context) error {
	g.lease.End()
	return g.doubt.Qualify(g.free(ctx))
}

func (g *grant) take(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, g.lock.Timeout)
	defer cancel()
	g.token, err = g.lock.Commands.Take(ctx, g.key, g.value)
	return err
}

func (g *grant) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, g.lock.Timeout)
	defer cancel()
	return g.lock.Commands.Renew(ctx, g.key, g.value)
}

func (g *grant) free(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, g.lock.Timeout)
	defer cancel()
	return g.lock.Commands.Free(ctx, g.key, g.value)
}

// Key is where the lock of that name lives. The prefix keeps any name clear of
// the token counters.
func Key(name string) string { return "lock:" + name }
