package redis

import (
	"context"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
)

var (
	takeScript = goredis.NewScript(`
		if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return 0 end
		return redis.call('INCR', KEYS[2])`)
	renewScript = goredis.NewScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
		return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)
	freeScript = goredis.NewScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
		return redis.call('DEL', KEYS[1])`)
)

// Scripts does each step in one Lua script, which Redis runs atomically.
type Scripts struct {
	Client goredis.Scripter
	TTL    time.Duration
}

// Load saves each script's first run a round trip. A server that has forgotten
// a script is sent its text again.
func (s Scripts) Load(ctx context.Context, more ...*goredis.Script) error {
	for _, script := range append([]*goredis.Script{takeScript, renewScript, freeScript}, more...) {
		if err := script.Load(ctx, s.Client).Err(); err != nil {
			return err
		}
	}
	return nil
}

// Take also counts the grant, in a key that never expires, to make its token.
func (s Scripts) Take(ctx context.Context, key, value string) (uint64, error) {
	return tokenOf(takeScript.Run(ctx, s.Client, []string{key, tokenKey(key)}, value, s.TTL.Milliseconds()))
}

func tokenKey(key string) string { return "token:" + key }

func tokenOf(reply *goredis.Cmd) (uint64, error) {
	token, err := reply.Uint64()
	if err == nil && token == 0 {
		return 0, locks.ErrBusy
	}
	return token, err
}

// Renew implements Commands.
func (s Scripts) Renew(ctx context.Context, key, value string) error {
	return owned(renewScript.Run(ctx, s.Client, []string{key}, value, s.TTL.Milliseconds()))
}

// Free implements Commands.
func (s Scripts) Free(ctx context.Context, key, value string) error {
	return owned(freeScript.Run(ctx, s.Client, []string{key}, value))
}

func owned(reply *goredis.Cmd) error {
	ours, err := reply.Bool()
	if err == nil && !ours {
		return locks.ErrLost
	}
	return err
}
