package flawed

import (
	"context"
	"strconv"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
)

var semaphoreCountThenAdd = variant(redis.SemaphoreKind, "redis-semaphore-count-then-add",
	"ZCOUNT, then ZADD: two clients both see the last permit free",
	redis.HoldersOpener(func(h redis.Holders) redis.Commands { return countThenAdd{h} }, true))

type countThenAdd struct{ redis.Holders }

func (c countThenAdd) Take(ctx context.Context, key, value string) (uint64, error) {
	now, err := c.Client.Time(ctx).Result()
	if err != nil {
		return 0, err
	}
	holders, err := c.Client.ZCount(ctx, key, strconv.FormatInt(now.UnixMilli(), 10), "+inf").Result()
	if err != nil {
		return 0, err
	}
	if holders >= int64(c.Permits) {
		return 0, locks.ErrBusy
	}
	return 0, c.Client.ZAdd(ctx, key, goredis.Z{Score: float64(now.Add(c.TTL).UnixMilli()), Member: value}).Err()
}

var semaphoreOneExpiry = variant(redis.SemaphoreKind, "redis-semaphore-one-expiry",
	"one TTL for the whole set, renewed by every holder: a dead holder keeps its permit while others come",
	redis.HoldersOpener(func(h redis.Holders) redis.Commands { return oneExpiry{h} }, true))

type oneExpiry struct{ redis.Holders }

func (o oneExpiry) Take(ctx context.Context, key, value string) (uint64, error) {
	return 0, eval(ctx, o.Holders, locks.ErrBusy, key, value, `
		if redis.call('SCARD', KEYS[1]) >= tonumber(ARGV[3]) then return 0 end
		redis.call('SADD', KEYS[1], ARGV[1])
		return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)
}

func (o oneExpiry) Renew(ctx context.Context, key, value string) error {
	return eval(ctx, o.Holders, locks.ErrLost, key, value, `
		if redis.call('SISMEMBER', KEYS[1], ARGV[1]) == 0 then return 0 end
		return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)
}

func (o oneExpiry) Free(ctx context.Context, key, value string) error {
	return eval(ctx, o.Holders, locks.ErrLost, key, value, `return redis.call('SREM', KEYS[1], ARGV[1])`)
}

var readWriteFirstOut = variant(redis.ReadWriteKind, "redis-rwlock-first-out",
	"release deletes the whole key: the first reader to leave lets a writer in on the others",
	redis.HoldersOpener(func(h redis.Holders) redis.Commands { return firstOut{h} }, false))

type firstOut struct{ redis.Holders }

func (f firstOut) Free(ctx context.Context, key, value string) error {
	return eval(ctx, f.Holders, locks.ErrLost, key, value, `
		if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return 0 end
		return redis.call('DEL', KEYS[1])`)
}

var readWriteFirstExpiry = variant(withoutCap(redis.ReadWriteKind, locks.CapToken), "redis-rwlock-first-expiry",
	"only the first reader sets the key's TTL: a later reader's lease ends with the first one's",
	redis.HoldersOpener(func(h redis.Holders) redis.Commands { return firstExpiry{oneExpiry{h}} }, false))

type firstExpiry struct{ oneExpiry }

func (f firstExpiry) Take(ctx context.Context, key, value string) (uint64, error) {
	return 0, eval(ctx, f.Holders, locks.ErrBusy, key, value, `
		local holder = redis.call('SRANDMEMBER', KEYS[1])
		if holder and not (holder:find('^`+redis.Readers+`') and ARGV[1]:find('^`+redis.Readers+`')) then return 0 end
		redis.call('SADD', KEYS[1], ARGV[1])
		return holder and 1 or redis.call('PEXPIRE', KEYS[1], ARGV[2])`)
}

// eval runs a script on a key and a value, with the TTL and the permits, and returns no if it gives 0.
func eval(ctx context.Context, h redis.Holders, no error, key, value, script string) error {
	yes, err := h.Client.Eval(ctx, script, []string{key}, value, h.TTL.Milliseconds(), h.Permits).Bool()
	if err == nil && !yes {
		return no
	}
	return err
}
