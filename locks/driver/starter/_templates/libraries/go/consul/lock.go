package main

// The Lock and the Semaphore of consul/api, unmodified. Each holds until the channel that it returns is closed.

import (
	"context"
	"errors"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/consul/api"
)

var caps = []string{"renews", "try"}

type lock struct {
	client     *api.Client
	ttl, delay time.Duration
	permits    int // zero for a Lock
}

func connect(_ context.Context, cfg Config) (_ Lock, err error) {
	// The library takes a delay of zero for its default of 15 s.
	l := &lock{ttl: cfg.TTL, delay: time.Millisecond}
	if text := cfg.Params["lock-delay"]; text != "" {
		l.delay, err = time.ParseDuration(text)
	}
	if err == nil && slices.Contains(os.Args[1:], "semaphore") {
		caps = append(caps, "counting")
		l.permits, err = strconv.Atoi(cfg.Params["permits"])
	}
	if err == nil {
		l.client, err = api.NewClient(&api.Config{Address: cfg.Endpoints[0], Scheme: "http"})
	}
	return l, err
}

// recipe returns the library's calls that take and free a key.
func (l *lock) recipe(req Request) (take func(<-chan struct{}) (<-chan struct{}, error), free func() error, err error) {
	key, wait := "lock/"+url.PathEscape(req.Key), max(req.Wait, shortestWait)
	if l.permits > 0 {
		s, err := l.client.SemaphoreOpts(&api.SemaphoreOptions{
			Prefix: key, Limit: l.permits, SessionTTL: l.ttl.String(), SemaphoreTryOnce: true, SemaphoreWaitTime: wait,
		})
		return s.Acquire, s.Release, err
	}
	m, err := l.client.LockOpts(&api.LockOptions{Key: key, SessionTTL: l.ttl.String(), LockDelay: l.delay, LockTryOnce: true, LockWaitTime: wait})
	return m.Lock, m.Unlock, err
}

// shortestWait stands in for a wait of zero, which the library takes for its default of 15 s.
const shortestWait = 20 * time.Millisecond

func (l *lock) Acquire(ctx context.Context, req Request) (*Grant, error) {
	take, free, err := l.recipe(req)
	if err != nil {
		return nil, err
	}
	lost, err := take(ctx.Done())
	if lost == nil {
		return nil, errors.Join(err, ctx.Err())
	}
	released := false
	return &Grant{
		Check: func(context.Context) (bool, error) {
			select {
			case <-lost:
				return false, nil
			default:
				return !released, nil
			}
		},
		Release: func(context.Context) (bool, error) {
			released = true
			err := free()
			if errors.Is(err, api.ErrLockNotHeld) || errors.Is(err, api.ErrSemaphoreNotHeld) {
				return false, nil
			}
			return true, err
		},
	}, nil
}
