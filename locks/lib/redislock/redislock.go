// Package redislock adapts bsm/redislock, unmodified and with go-redis's default settings.
package redislock

import (
	"context"
	"errors"
	"time"

	"github.com/bsm/redislock"
	client "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
)

// Kind describes the library's lock.
var Kind = locks.Kind{
	Name:     "redislock",
	Summary:  "the library bsm/redislock; held while Lock.TTL is above zero",
	Backends: []string{"redis", redis.Cluster},
	Caps:     []locks.Cap{locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Open:     open,
}

// backoff is the one in the library's own examples.
const backoff = 100 * time.Millisecond

type lock struct {
	client.UniversalClient
	ttl time.Duration
}

func open(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
	if err := redis.CheckConfig(cfg); err != nil {
		return nil, err
	}
	var c client.UniversalClient = client.NewClient(&client.Options{Addr: cfg.Endpoints[0]})
	if cfg.Backend == redis.Cluster {
		c = client.NewClusterClient(&client.ClusterOptions{Addrs: cfg.Endpoints})
	}
	if err := c.Ping(ctx).Err(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return lock{c, cfg.TTL}, nil
}

// until is a RetryStrategy that ends the wait between tries, and not in the middle of one.
type until time.Time

func (u until) NextBackoff() time.Duration { return min(backoff, time.Until(time.Time(u))) }

func (l lock) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	options := &redislock.Options{RetryStrategy: until(time.Now().Add(req.Wait))}
	held, err := redislock.Obtain(ctx, l.UniversalClient, "lock:"+req.Key, l.ttl, options)
	if errors.Is(err, redislock.ErrNotObtained) {
		return nil, locks.ErrBusy
	}
	if err != nil {
		return nil, err
	}
	return grant{held, l.ttl}, nil
}

type grant struct {
	lock *redislock.Lock
	ttl  time.Duration
}

func (g grant) Held(ctx context.Context) bool {
	left, err := g.lock.TTL(ctx)
	return err == nil && left > 0
}

func (g grant) Extend(ctx context.Context) error { return lost(g.lock.Refresh(ctx, g.ttl, nil)) }

func (g grant) Release(ctx context.Context) error { return lost(g.lock.Release(ctx)) }

func lost(err error) error {
	if errors.Is(err, redislock.ErrNotObtained) || errors.Is(err, redislock.ErrLockNotHeld) {
		return locks.ErrLost
	}
	return err
}
