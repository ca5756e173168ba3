package redis

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
)

// Readers begins the value of a shared grant, so that the server can tell it from a writer's.
const Readers = "shared:"

// Each script begins by dropping the holders whose leases have ended, by the server's clock.
const dropExpired = `
	local time = redis.call('TIME')
	local now = time[1] * 1000 + math.floor(time[2] / 1000)
	redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', '(' .. now)`

// The key's own TTL only clears up. It runs from the newest lease, and so outlasts them all.
const startLease = `
	redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
	redis.call('PEXPIRE', KEYS[1], ARGV[2])`

var (
	permitScript = goredis.NewScript(dropExpired + `
		if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[3]) then return 0 end` + startLease + `
		return 1`)
	// A writer is always alone, so any one holder tells whether they are readers. Readers are shown the last writer's token.
	readWriteScript = goredis.NewScript(dropExpired + `
		local function reads(value) return string.sub(value, 1, #ARGV[3]) == ARGV[3] end
		local holder = redis.call('ZRANGE', KEYS[1], 0, 0)[1]
		if holder and not (reads(holder) and reads(ARGV[1])) then return 0 end` + startLease + `
		return 1 + redis.call('INCRBY', KEYS[2], reads(ARGV[1]) and 0 or 1)`)
	renewHolderScript = goredis.NewScript(dropExpired + `
		if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return 0 end` + startLease + `
		return 1`)
	freeHolderScript = goredis.NewScript(dropExpired + `
		return redis.call('ZREM', KEYS[1], ARGV[1])`)
)

// SemaphoreKind describes a Lock whose Holders have permits.
var SemaphoreKind = locks.Kind{
	Name:     "redis-semaphore",
	Summary:  "a sorted set of holders, each with its own expiry; counted and joined in one script",
	Backends: backends,
	Caps:     []locks.Cap{locks.CapCounting, locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params:   params,
	Open:     HoldersOpener(func(h Holders) Commands { return h }, true),
}

// ReadWriteKind describes a Lock whose Holders are readers or a writer. It prefers readers, so a writer can starve.
var ReadWriteKind = locks.Kind{
	Name:     "redis-rwlock",
	Summary:  "a sorted set of readers or one writer, each with its own expiry; readers go first",
	Backends: backends,
	Caps:     []locks.Cap{locks.CapShared, locks.CapToken, locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params:   params,
	Open:     HoldersOpener(func(h Holders) Commands { return h }, false),
}

// HoldersOpener returns the Open function of a semaphore or a read-write lock, with the given commands.
func HoldersOpener(commands func(Holders) Commands, counting bool) func(context.Context, locks.Config) (locks.Lock, error) {
	return func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		server, err := Connect(ctx, cfg, permitScript, readWriteScript, renewHolderScript, freeHolderScript)
		if err != nil {
			return nil, err
		}
		holders := Holders{Client: server.Client, TTL: server.TTL}
		if counting {
			if holders.Permits, err = cfg.Permits(); err != nil {
				return nil, errors.Join(err, server.Close())
			}
		}
		return &Lock{Server: server, Commands: commands(holders)}, nil
	}
}

// Holders keeps several holders in one key, each until its own lease ends.
type Holders struct {
	Client  *goredis.Client
	TTL     time.Duration
	Permits int // zero for a read-write lock
}

// Take implements Commands.
func (h Holders) Take(ctx context.Context, key, value string) (uint64, error) {
	if h.Permits > 0 {
		return tokenOf(permitScript.Run(ctx, h.Client, []string{key}, value, h.TTL.Milliseconds(), h.Permits))
	}
	return tokenOf(readWriteScript.Run(ctx, h.Client, []string{key, tokenKey(key)}, value, h.TTL.Milliseconds(), Readers))
}

// Renew implements Commands.
func (h Holders) Renew(ctx context.Context, key, value string) error {
	return owned(renewHolderScript.Run(ctx, h.Client, []string{key}, value, h.TTL.Milliseconds()))
}

// Free implements Commands.
func (h Holders) Free(ctx context.Context, key, value string) error {
	return owned(freeHolderScript.Run(ctx, h.Client, []string{key}, value))
}
