// Package redlock is the Redlock algorithm: the same key on a majority of
// independent Redis servers.
package redlock

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/redis"
)

// Acquire polls until a quorum is ours in time, or the wait is over.
func (l *Lock) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	return lease.Retry(ctx, req.Wait, nil, func(ctx context.Context, doubt *lease.Doubt) (locks.Grant, error) {
		start := time.Now()
		ballot, err := l.Canvass(ctx, req.Key, doubt)
		if err != nil {
			return nil, err
		}
		return ballot.Grant(ctx, start)
	})
}

// Canvass asks every node for the key. It wins a quorum, or cleans up and fails.
func (l *Lock) Canvass(ctx context.Context, key string, doubt *lease.Doubt) (*Ballot, error) {
	b := newBallot(l, redis.Key(key), rand.Text(), doubt)
	votes := l.poll(ctx, b.set)
	var err error
	switch {
	case votes.yes >= l.Quorum:
		return b, nil
	// Only one value on many nodes is a holder. A mix may be leftovers of
	// grants long released, which reached slow nodes late.
	case votes.largestRival() >= l.veto():
		err = locks.ErrBusy
	case votes.no >= l.veto():
		err = fmt.Errorf("%w: the vote was split: %v", lease.ErrUndecided, votes)
	default:
		err = l.tooFew(votes)
	}
	return nil, b.withdraw(ctx, err)
}

// Grant turns a quorum into a grant that is valid for a TTL from start, less
// the drift allowance, or cleans up and fails if that time has passed.
func (b *Ballot) Grant(ctx context.Context, start time.Time) (locks.Grant, error) {
	g := &grant{ballot: b, lease: lease.New(start, b.lock.ttl)}
	if !g.lease.Valid() {
		return nil, b.withdraw(ctx, lease.ErrLate)
	}
	return g, nil
}

type grant struct {
	ballot *Ballot
	lease  *lease.Lease
}

func (g *grant) Held(context.Context) bool { return g.lease.Valid() }

// Extend cleans nothing up when it fails: the old lease still stands.
func (g *grant) Extend(ctx context.Context) error {
	return g.lease.Extend(ctx, func(ctx context.Context) error { return g.ballot.lock.agree(ctx, g.ballot.renew) })
}

func (g *grant) Release(ctx context.Context) error {
	g.lease.End()
	return g.ballot.doubt.Qualify(g.ballot.lock.agree(ctx, g.ballot.free))
}
