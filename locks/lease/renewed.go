package lease

import (
	"context"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// Renewed is a grant that is extended in the background.
type Renewed struct {
	*Grant
	stop context.CancelFunc
}

// Renew keeps a grant alive until it is lost or released, or ctx ends.
func Renew(ctx context.Context, g *Grant, ttl time.Duration) Renewed {
	renewing, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		KeepAlive(renewing, g, ttl)
	}()
	return Renewed{g, stop}
}

// Release stops first, so that a lock which we fail to free is left to expire.
func (r Renewed) Release(ctx context.Context) error {
	r.stop()
	return r.Grant.Release(ctx)
}

// Keeper is a lock that polls for its claims, and renews them until it is closed.
type Keeper struct {
	ttl   time.Duration
	claim func(locks.Request) Claim
	open  context.Context
	close func() error
}

// NewKeeper returns a lock that makes a claim for each attempt, and calls disconnect as it is closed.
func NewKeeper(ttl time.Duration, claim func(locks.Request) Claim, disconnect func() error) *Keeper {
	open, stop := context.WithCancel(context.Background())
	return &Keeper{ttl: ttl, claim: claim, open: open, close: func() error {
		stop()
		return disconnect()
	}}
}

// Acquire implements locks.Lock.
func (k *Keeper) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	return Retry(ctx, req.Wait, nil, func(ctx context.Context, doubt *Doubt) (locks.Grant, error) {
		g, err := Try(ctx, k.claim(req), doubt)
		if err != nil {
			return nil, err
		}
		return Renew(k.open, g, k.ttl), nil
	})
}

// Close leaves the grants that are still held to expire.
func (k *Keeper) Close() error { return k.close() }
