package lease

import (
	"context"
	"errors"

	"github.com/lockpick/lockpick/locks"
)

// Claim is one attempt's random value, on a server that expires it. Each step
// bounds its own requests.
type Claim interface {
	// Take writes the value if the lock is free, or returns locks.ErrBusy. The
	// token is zero where there are none.
	Take(ctx context.Context) (lease *Lease, token uint64, err error)
	// Renew restarts the TTL if the value is there, or returns locks.ErrLost.
	Renew(ctx context.Context) error
	// Free removes the value if it is there, or returns locks.ErrLost.
	Free(ctx context.Context) error
	// Unanswered reports whether a Take that failed so may have been applied, or may yet be.
	Unanswered(err error) bool
}

// Try turns a claim into a grant, or takes back whatever it may have written.
func Try(ctx context.Context, claim Claim, doubt *Doubt) (*Grant, error) {
	lease, token, err := claim.Take(ctx)
	answered := err == nil
	switch {
	case answered && lease.Valid():
		return &Grant{claim: claim, lease: lease, token: token, doubt: doubt}, nil
	case answered:
		err = ErrLate
	case !claim.Unanswered(err):
		return nil, err
	}
	// The lock may be ours, and nobody should wait a TTL for it. Not finding the
	// value proves nothing while the request that writes it is unanswered.
	freed := claim.Free(context.WithoutCancel(ctx))
	if gone := freed == nil || answered && errors.Is(freed, locks.ErrLost); !gone {
		doubt.Raise(err)
	}
	return nil, err
}

// Grant is a claim that was taken in time.
type Grant struct {
	claim Claim
	lease *Lease
	token uint64
	doubt *Doubt
}

// Token implements locks.Fenced.
func (g *Grant) Token() uint64 { return g.token }

// Held asks no server.
func (g *Grant) Held(context.Context) bool { return g.lease.Valid() }

// Extend implements locks.Extender.
func (g *Grant) Extend(ctx context.Context) error { return g.lease.Extend(ctx, g.claim.Renew) }

// Release gives the lease up first, whatever then becomes of the request.
func (g *Grant) Release(ctx context.Context) error {
	g.lease.End()
	return g.doubt.Qualify(g.claim.Free(ctx))
}
