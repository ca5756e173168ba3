package main

// rueidislock, on one server.

import (
	"context"
	"errors"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

var caps = []string{"renews", "try"}

type lock struct {
	locker rueidislock.Locker
	client *watchedClient
}

func connect(_ context.Context, cfg Config) (Lock, error) {
	client := &watchedClient{}
	locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption:   rueidis.ClientOption{InitAddress: cfg.Endpoints},
		ClientBuilder:  client.build,
		KeyValidity:    cfg.TTL,
		KeyMajority:    1,    // the library's advice for one server
		NoLoopTracking: true, // and for Redis 7.0.5 or later
	})
	return lock{locker, client}, err
}

func (l lock) Acquire(_ context.Context, req Request) (*Grant, error) {
	l.client.forget()
	held, release, err := l.take(req)
	if errors.Is(err, rueidislock.ErrNotLocked) || errors.Is(err, context.Canceled) {
		return nil, l.client.failure()
	}
	if err != nil {
		return nil, err
	}
	return &Grant{
		Check: func(context.Context) (bool, error) { return held.Err() == nil, nil },
		Release: func(context.Context) (bool, error) {
			l.client.forget()
			ours := held.Err() == nil
			release()
			return ours, l.client.failure()
		},
	}, nil
}

// take returns a context that ends when the lock is lost, and the function that releases it.
func (l lock) take(req Request) (context.Context, context.CancelFunc, error) {
	if req.Wait == 0 {
		return l.locker.TryWithContext(context.Background(), req.Key)
	}
	// One context bounds both the wait and the hold, so a deadline would end the hold too.
	ctx, cancel := context.WithCancel(context.Background())
	timer := time.AfterFunc(req.Wait, cancel)
	held, release, err := l.locker.WithContext(ctx, req.Key)
	if late := !timer.Stop(); late && err == nil {
		release()
		return nil, nil, context.Canceled
	}
	return held, release, err
}
