package flawed

import (
	"context"
	"errors"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
)

var redisNoTTL = variant(redis.WatchKind, "redis-no-ttl",
	"SETNX with no expiry: a holder that dies keeps the lock for ever",
	func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		cfg.TTL = forever // nor does the holder count down
		return redis.Opener(func(s redis.Server) redis.Commands {
			return noTTL{redis.Watch{Client: s.Client, TTL: s.TTL}}
		})(ctx, cfg)
	})

type noTTL struct{ redis.Watch }

func (n noTTL) Take(ctx context.Context, key, value string) (uint64, error) {
	return 0, setnx(ctx, n.Client, key, value)
}

var redisSetnxExpire = withParam(variant(redis.WatchKind, "redis-setnx-expire",
	"SETNX, then EXPIRE: a holder that dies between them keeps the lock for ever",
	func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		repair, err := cfg.Bool("repair")
		if err != nil {
			return nil, err
		}
		return redis.Opener(func(s redis.Server) redis.Commands {
			return setnxExpire{redis.Watch{Client: s.Client, TTL: s.TTL}, repair}
		})(ctx, cfg)
	}), "repair", "true makes a rival that finds a key with no TTL add one")

type setnxExpire struct {
	redis.Watch
	repair bool
}

func (s setnxExpire) Take(ctx context.Context, key, value string) (uint64, error) {
	const noExpiry = -1
	err := setnx(ctx, s.Client, key, value)
	switch {
	case err == nil:
		return 0, s.Client.PExpire(ctx, key, s.TTL).Err()
	case errors.Is(err, locks.ErrBusy) && s.repair && s.Client.PTTL(ctx, key).Val() == noExpiry:
		s.Client.PExpire(ctx, key, s.TTL) // if it fails, the next attempt repairs
	}
	return 0, err
}

func setnx(ctx context.Context, client *goredis.Client, key, value string) error {
	set, err := client.Do(ctx, "SETNX", key, value).Bool()
	if err == nil && !set {
		return locks.ErrBusy
	}
	return err
}

var redisBlindDel = variant(redis.Kind, "redis-blind-del",
	"release by a plain DEL: a stale holder frees its successor's lock",
	redis.Opener(func(s redis.Server) redis.Commands {
		return blindDel{redis.Scripts{Client: s.Client, TTL: s.TTL}, s.Client}
	}))

type blindDel struct {
	redis.Scripts
	client *goredis.Client
}

func (b blindDel) Free(ctx context.Context, key, _ string) error {
	deleted, err := b.client.Del(ctx, key).Result()
	if err == nil && deleted == 0 {
		return locks.ErrLost
	}
	return err
}
