package gotest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	lp "github.com/lockpick/lockpick/lockpicktest"
)

func TestRedsync(t *testing.T) {
	lp.Hunt(t, "redis", lp.Driver{Caps: []string{"extend", "try"}, Connect: func(ctx context.Context, cfg lp.Config) (lp.Lock, error) {
		client := redis.NewClient(&redis.Options{Addr: cfg.Endpoints[0]})
		return lp.LockFunc(func(ctx context.Context, req lp.Request) (*lp.Grant, error) {
			m := redsync.New(goredis.NewPool(client)).NewMutex(req.Key, redsync.WithExpiry(cfg.TTL))
			return req.Poll(ctx, func() (*lp.Grant, error) {
				if err := m.TryLockContext(ctx); errors.As(err, new(*redsync.ErrTaken)) {
					return nil, nil
				} else if err != nil {
					return nil, err
				}
				check := func(context.Context) (bool, error) { return time.Now().Before(m.Until()), nil }
				return &lp.Grant{Check: check, Extend: m.ExtendContext, Release: m.UnlockContext}, nil
			})
		}), client.Ping(ctx).Err()
	}})
}
