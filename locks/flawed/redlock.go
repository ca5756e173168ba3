package flawed

import (
	"context"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/redlock"
)

var redlockNoElapsedCheck = variant(redlock.Kind, "redlock-no-elapsed-check",
	"Redlock that counts its lease from the last reply, when the keys may have expired",
	func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		lock, err := redlock.Open(ctx, cfg)
		if err != nil {
			return nil, err
		}
		return noElapsedCheck{lock}, nil
	})

type noElapsedCheck struct{ *redlock.Lock }

func (n noElapsedCheck) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	return lease.Retry(ctx, req.Wait, nil, func(ctx context.Context, doubt *lease.Doubt) (locks.Grant, error) {
		ballot, err := n.Canvass(ctx, req.Key, doubt)
		if err != nil {
			return nil, err
		}
		return ballot.Grant(ctx, time.Now())
	})
}

var redlockMinority = variant(redlock.Kind, "redlock-minority",
	"Redlock with a quorum of N/2, not N/2 + 1: two clients can each have one",
	func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		lock, err := redlock.Open(ctx, cfg)
		if err != nil {
			return nil, err
		}
		lock.Quorum = max(len(cfg.Endpoints)/2, 1)
		return lock, nil
	})
