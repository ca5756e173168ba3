package redis

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
)

// Watch does without Lua: it checks the owner under WATCH, and acts in a MULTI.
type Watch struct {
	Client *goredis.Client
	TTL    time.Duration
}

// Take gives no token, since no plain command sets a key and counts at once.
func (w Watch) Take(ctx context.Context, key, value string) (uint64, error) {
	err := w.Client.Do(ctx, "SET", key, value, "NX", "PX", w.TTL.Milliseconds()).Err()
	if errors.Is(err, goredis.Nil) {
		return 0, locks.ErrBusy
	}
	return 0, err
}

// Renew implements Commands.
func (w Watch) Renew(ctx context.Context, key, value string) error {
	return w.ifOwned(ctx, key, value, func(multi goredis.Pipeliner) error { return multi.PExpire(ctx, key, w.TTL).Err() })
}

// Free implements Commands.
func (w Watch) Free(ctx context.Context, key, value string) error {
	return w.ifOwned(ctx, key, value, func(multi goredis.Pipeliner) error { return multi.Del(ctx, key).Err() })
}

func (w Watch) ifOwned(ctx context.Context, key, value string, act func(goredis.Pipeliner) error) error {
	for {
		err := w.Client.Watch(ctx, func(tx *goredis.Tx) error {
			holder, err := tx.Get(ctx, key).Result()
			if err != nil && !errors.Is(err, goredis.Nil) {
				return err
			}
			if holder != value {
				return locks.ErrLost
			}
			_, err = tx.TxPipelined(ctx, act)
			return err
		}, key)
		// The key changed, but perhaps only by our own renewal: look again.
		if !errors.Is(err, goredis.TxFailedErr) {
			return err
		}
	}
}
