package main

// bsm/redislock, with go-redis's default settings.

import (
	"context"
	"errors"
	"time"

	"github.com/bsm/redislock"
	"github.com/redis/go-redis/v9"
)

var caps = []string{"extend", "try"}

type lock struct {
	client *redis.Client
	ttl    time.Duration
}

func connect(ctx context.Context, cfg Config) (Lock, error) {
	client := redis.NewClient(&redis.Options{Addr: cfg.Endpoints[0]})
	return lock{client, cfg.TTL}, client.Ping(ctx).Err()
}

// until retries at the pace of the library's examples, and ends the wait between two tries.
type until time.Time

func (u until) NextBackoff() time.Duration {
	return min(100*time.Millisecond, time.Until(time.Time(u)))
}

func (l lock) Acquire(ctx context.Context, req Request) (*Grant, error) {
	options := &redislock.Options{RetryStrategy: until(time.Now().Add(req.Wait))}
	held, err := redislock.Obtain(ctx, l.client, "lock:"+req.Key, l.ttl, options)
	if ok, err := answer(err); !ok {
		return nil, err
	}
	return &Grant{
		Check: func(ctx context.Context) (bool, error) {
			left, err := held.TTL(ctx)
			return left > 0, err
		},
		Extend:  func(ctx context.Context) (bool, error) { return answer(held.Refresh(ctx, l.ttl, nil)) },
		Release: func(ctx context.Context) (bool, error) { return answer(held.Release(ctx)) },
	}, nil
}

// answer tells the library's definite refusals from its failures.
func answer(err error) (bool, error) {
	if errors.Is(err, redislock.ErrNotObtained) || errors.Is(err, redislock.ErrLockNotHeld) {
		return false, nil
	}
	return err == nil, err
}
