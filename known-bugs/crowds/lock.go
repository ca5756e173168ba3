package main

// A semaphore or a read-write lock on Redis: a sorted set of holders, each scored by its expiry.

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"
)

var caps = []string{"extend", "try"}

// The scripts' arguments are the holder, the TTL and the permits. A reader's name begins with r.
const (
	prune = `local t = redis.call('time') local now = t[1] * 1000 + math.floor(t[2] / 1000)
		redis.call('zremrangebyscore', KEYS[1], '-inf', '(' .. now) `
	ifPermit   = "if redis.call('zcard', KEYS[1]) >= tonumber(ARGV[3]) then return 0 end "
	ifEmpty    = "if redis.call('zcard', KEYS[1]) > 0 then return 0 end "
	ifNoWriter = "if (redis.call('zrange', KEYS[1], 0, 0)[1] or 'r'):sub(1, 1) ~= 'r' then return 0 end "
	ifOurs     = "if not redis.call('zscore', KEYS[1], ARGV[1]) then return 0 end "
	score      = "redis.call('zadd', KEYS[1], now + ARGV[2], ARGV[1]) "
	expire     = "redis.call('pexpire', KEYS[1], ARGV[2]) "
	done       = "return 1"
)

type lock struct {
	redis   *respClient
	ttl     time.Duration
	permits int // zero for a read-write lock
	flaw    flaw
}

func connect(ctx context.Context, cfg Config) (_ Lock, err error) {
	args := append(os.Args[1:], "", "")
	l := &lock{ttl: cfg.TTL, flaw: flaw(args[1])}
	if !slices.Contains(flaws[args[0]], l.flaw) {
		return nil, fmt.Errorf("give a kind of lock and perhaps one of its flaws: %v", flaws)
	}
	if args[0] == "rwlock" {
		caps = append(caps, "shared")
	} else if l.permits, err = strconv.Atoi(cfg.Params["permits"]); err != nil {
		return nil, err
	} else {
		caps = append(caps, "counting")
	}
	l.redis, err = dialRedis(ctx, cfg.Endpoints[0])
	return l, err
}

// steps are the scripts of one request. It is granted if all of take give 1, in turn.
type steps struct {
	take            []string
	extend, release string
}

func (l *lock) steps(reader bool) steps {
	room, join := ifEmpty, score+expire+done
	if reader {
		room = ifNoWriter
	} else if l.permits > 0 {
		room = ifPermit
	}
	s := steps{[]string{room + join}, ifOurs + join, "return redis.call('zrem', KEYS[1], ARGV[1])"}
	switch {
	case l.flaw == popsOldest:
		s.release = "return #redis.call('zpopmin', KEYS[1]) / 2"
	case l.flaw == extendRejoins:
		s.extend = join
	case l.flaw == expiresWithFirst:
		s.take[0] = room + score + "redis.call('pexpire', KEYS[1], ARGV[2], 'NX') " + done
	case reader && l.flaw == readerLooksFirst:
		s.take = []string{room + done, join}
	case reader && l.flaw == readerExtendsLittle:
		s.extend = ifOurs + score + done
	case reader && l.flaw == readersNeverExpire:
		join = "redis.call('zadd', KEYS[1], '+inf', ARGV[1]) " + expire + done
		s.take[0], s.extend = room+join, ifOurs+join
	}
	return s
}

func (l *lock) Acquire(ctx context.Context, req Request) (*Grant, error) {
	s, holder := l.steps(req.Shared), "w"+newSecret()
	if req.Shared {
		holder = "r" + holder
	}
	run := func(ctx context.Context, scripts ...string) (yes bool, err error) {
		for _, script := range scripts {
			n, err := l.redis.eval(ctx, prune+script, []string{"lock:" + req.Key}, holder, l.ttl.Milliseconds(), l.permits)
			if n == 0 {
				return false, err
			}
		}
		return true, nil
	}
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		sent := time.Now()
		if taken, err := run(ctx, s.take...); taken {
			return l.grant(sent, s, run), nil
		} else if err != nil || time.Since(began) >= req.Wait {
			return nil, err
		}
	}
}

// grant is held for a TTL, less a margin, from when its last acquire or extend was sent.
func (l *lock) grant(renewed time.Time, s steps, run func(context.Context, ...string) (bool, error)) *Grant {
	ended := false
	held := func() bool {
		ended = ended || time.Since(renewed) >= l.ttl*9/10
		return !ended
	}
	return &Grant{
		Check: func(context.Context) (bool, error) { return held(), nil },
		Extend: func(ctx context.Context) (bool, error) {
			sent := time.Now()
			ours, err := run(ctx, s.extend)
			if ours && l.flaw == extendRejoins {
				ended, renewed = false, sent
			} else if ours && held() {
				renewed = sent
			}
			return ours && held(), err
		},
		Release: func(ctx context.Context) (bool, error) {
			ended = true
			return run(ctx, s.release)
		},
	}
}
