package main

// A lease on one Redis, sound but for the flaw that the program's argument names.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	ifOurs = "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end "

	take   = "return redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 1 or 0"
	extend = ifOurs + "return redis.call('pexpire', KEYS[1], ARGV[2])"
	remove = "return redis.call('del', KEYS[1])"
	free   = ifOurs + remove
)

var caps = []string{"try"}

type lock struct {
	flaw flaw
	ttl  time.Duration

	mu    sync.Mutex // watchdogs share the connection
	redis *respClient
}

func connect(ctx context.Context, cfg Config) (Lock, error) {
	if len(os.Args) != 2 || !slices.Contains(flaws, flaw(os.Args[1])) {
		return nil, fmt.Errorf("the arguments are %q: give one of %v", os.Args[1:], flaws)
	}
	l := &lock{flaw: flaw(os.Args[1]), ttl: cfg.TTL}
	if l.flaw.needsWatchdog() {
		caps = append(caps, "renews")
	} else {
		caps = append(caps, "extend")
	}
	var err error
	l.redis, err = dialRedis(ctx, cfg.Endpoints[0])
	return l, err
}

// lease is one acquire's claim on a key.
type lease struct {
	*lock
	key, secret string
}

// call returns a function that runs the script once, and gives up after a third of the TTL.
func (l lease) call(script string) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.flaw == dialsOnce && l.redis.conn == nil {
			return false, errors.New("the connection is closed")
		}
		timeout, trusting := l.ttl/3, l.flaw == timeoutGrants && script == take
		if trusting {
			timeout = 5 * time.Second
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		n, err := l.redis.eval(ctx, script, []string{l.key}, l.secret, l.ttl.Milliseconds())
		if trusting && errors.Is(err, os.ErrDeadlineExceeded) {
			return true, nil
		}
		return n == 1, err
	}
}

func (l *lock) Acquire(ctx context.Context, req Request) (*Grant, error) {
	claim := lease{l, "lock:" + req.Key, newSecret()}
	attempt, cleanUp := take, free
	switch l.flaw {
	case waiterRenews:
		attempt = "local n = redis.call('setnx', KEYS[1], ARGV[1]) redis.call('pexpire', KEYS[1], ARGV[2]) return n"
	case blindCleanup:
		cleanUp = remove
	}
	for began := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		sent := time.Now()
		switch ours, err := claim.call(attempt)(ctx); {
		case err != nil:
			_, _ = claim.call(cleanUp)(ctx) // the attempt may have been applied
			return nil, err
		case ours && l.flaw.needsWatchdog():
			return claim.watched(sent), nil
		case ours:
			return claim.plain(sent), nil
		case time.Since(began) >= req.Wait:
			return nil, nil
		}
	}
}

// fresh tells whether a lease asked for at that time still runs, with a margin for drift.
func (l lease) fresh(sent time.Time) bool { return time.Since(sent) < l.ttl*9/10 }

// plain is a grant that its holder extends. It is held for a TTL from when its last extend was sent.
func (l lease) plain(renewed time.Time) *Grant {
	script := extend
	if l.flaw == extendRetakes {
		script = "redis.call('set', KEYS[1], ARGV[1], 'NX') " + extend
	}
	ended := false
	return &Grant{
		Check: func(context.Context) (bool, error) { return !ended && l.fresh(renewed), nil },
		Extend: func(ctx context.Context) (bool, error) {
			if ended {
				return false, nil
			}
			sent := time.Now()
			ours, err := l.call(script)(ctx)
			if ours {
				renewed = sent
			}
			ended = !ours && err == nil
			return ours, err
		},
		Release: func(ctx context.Context) (bool, error) {
			ended = true
			return l.call(free)(ctx)
		},
	}
}

// watched is a grant that a watchdog renews. It is held for a TTL from when its last renewal was sent.
func (l lease) watched(sent time.Time) *Grant {
	var renewed atomic.Pointer[time.Time]
	renewed.Store(&sent)
	watching, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		l.renew(watching, &renewed)
	}()
	released := false
	return &Grant{
		Check: func(context.Context) (bool, error) {
			return !released && watching.Err() == nil && l.fresh(*renewed.Load()), nil
		},
		Release: func(ctx context.Context) (bool, error) {
			released = true
			ours, err := l.call(free)(ctx)
			if err != nil && l.flaw == watchdogLeak {
				return false, err
			}
			stop()
			return ours, err
		},
	}
}

// renew extends the lease until ctx ends or the server refuses.
func (l lease) renew(ctx context.Context, renewed *atomic.Pointer[time.Time]) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(l.ttl / 4):
		}
		from, script := time.Now(), extend
		if l.flaw == watchdogDrifts {
			from = renewed.Load().Add(l.ttl / 4)
			script = ifOurs + fmt.Sprintf("return redis.call('pexpire', KEYS[1], ARGV[2] - %d)", time.Since(from).Milliseconds())
		}
		ours, err := l.call(script)(ctx)
		for tries := 1; err != nil && l.flaw == watchdogHurries && tries < 3; tries++ {
			ours, err = l.call(script)(ctx)
		}
		if !ours && (err == nil || l.flaw == watchdogQuits || l.flaw == watchdogHurries) {
			return
		}
		if ours || l.flaw == errorRenews {
			renewed.Store(&from)
		}
	}
}
