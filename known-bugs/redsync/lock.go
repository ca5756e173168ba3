package main

// go-redsync/redsync, with go-redis's default settings.

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	client "github.com/redis/go-redis/v9"
)

var caps = []string{"extend", "try"}

// moreOptions is set by setnx.go, if that is built.
var moreOptions []redsync.Option

type lock struct {
	sync *redsync.Redsync
	ttl  time.Duration
}

//nolint:unparam // protocol.go sets the signature.
func connect(ctx context.Context, cfg Config) (Lock, error) {
	var pools []redis.Pool
	for _, addr := range cfg.Endpoints {
		c := client.NewClient(&client.Options{Addr: addr})
		_ = c.Ping(ctx) // a node that is down is the lock's business
		pools = append(pools, goredis.NewPool(c))
	}
	return lock{redsync.New(pools...), cfg.TTL}, nil
}

// Acquire retries with the library's own delay, but one try at a time: these
// versions tell a taken key from a failure only on a mutex's last try.
func (l lock) Acquire(ctx context.Context, req Request) (*Grant, error) {
	options := append([]redsync.Option{redsync.WithExpiry(l.ttl), redsync.WithTries(1)}, moreOptions...)
	mutex := l.sync.NewMutex("lock:"+req.Key, options...)
	var unsure error
	for deadline := time.Now().Add(req.Wait); ; {
		err := mutex.LockContext(ctx)
		if err == nil {
			return grant(mutex), nil
		}
		if _, taken := errors.AsType[*redsync.ErrTaken](err); !taken {
			unsure = err
		}
		time.Sleep(min(50*time.Millisecond+rand.N(200*time.Millisecond), time.Until(deadline)))
		if !time.Now().Before(deadline) {
			return nil, unsure
		}
	}
}

func grant(mutex *redsync.Mutex) *Grant {
	released := false
	return &Grant{
		Check:  func(context.Context) (bool, error) { return !released && time.Now().Before(mutex.Until()), nil },
		Extend: func(ctx context.Context) (bool, error) { return answer(mutex.ExtendContext(ctx)) },
		Release: func(ctx context.Context) (bool, error) {
			released = true
			return answer(mutex.UnlockContext(ctx))
		},
	}
}

// answer keeps an error only if some node went unheard.
func answer(ok bool, err error) (bool, error) {
	if _, unheard := errors.AsType[*redsync.RedisError](err); unheard && !ok {
		return false, err
	}
	return ok, nil
}
