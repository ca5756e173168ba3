package gotest

import (
	"context"
	"testing"

	"github.com/bsm/redislock"
	"github.com/redis/go-redis/v9"
	lp "github.com/lockpick/lockpick/lockpicktest"
)

func TestRedislock(t *testing.T) {
	lp.Hunt(t, "redis", lp.Driver{Caps: []string{"try"}, Connect: func(ctx context.Context, cfg lp.Config) (lp.Lock, error) {
		client := redis.NewClient(&redis.Options{Addr: cfg.Endpoints[0]})
		return lp.LockFunc(func(ctx context.Context, req lp.Request) (*lp.Grant, error) {
			return req.Poll(ctx, func() (*lp.Grant, error) {
				lock, err := redislock.Obtain(ctx, client, req.Key, cfg.TTL, nil)
				if ok, err := lp.Outcome(err, redislock.ErrNotObtained); !ok {
					return nil, err
				}
				return &lp.Grant{
					Check: func(ctx context.Context) (bool, error) { left, err := lock.TTL(ctx); return left > 0, err },
					Release: func(ctx context.Context) (bool, error) {
						return lp.Outcome(lock.Release(ctx), redislock.ErrLockNotHeld)
					},
				}, nil
			})
		}), client.Ping(ctx).Err()
	}})
}
