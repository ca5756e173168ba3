package main

// rueidislock, on one server, with the options that its documentation gives for that.

import (
	"context"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

var caps = []string{"renews"}

func connect(_ context.Context, cfg Config) (Lock, error) {
	locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption: rueidis.ClientOption{InitAddress: cfg.Endpoints}, KeyValidity: cfg.TTL, KeyMajority: 1, NoLoopTracking: true,
	})
	return LockFunc(func(ctx context.Context, req Request) (*Grant, error) {
		return req.Block(ctx, func(ctx context.Context) (*Grant, error) {
			held, release, err := locker.WithContext(ctx, req.Key)
			if err != nil {
				return nil, err
			}
			return &Grant{
				Check:   func(context.Context) (bool, error) { return held.Err() == nil, nil },
				Release: func(context.Context) (bool, error) { release(); return false, ErrUnconfirmed },
			}, nil
		})
	}), err
}
