// Package etcd is a fair lock on etcd. Each request puts a key, tied to a lease,
// under the lock's prefix, and the oldest key holds the lock.
package etcd

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
)

// Kind describes a Lock.
var Kind = locks.Kind{
	Name:     "etcd",
	Summary:  "a queue of leased keys in revision order; the create revision is the token",
	Backends: []string{"etcd"},
	Caps: []locks.Cap{
		locks.CapToken, locks.CapExtend, locks.CapRenews, locks.CapFair,
		locks.CapTry, locks.CapConcurrent, locks.CapCancel,
	},
	Params: map[string]string{"timeout": "how long to wait for the cluster at each step (default 2s)"},
	Open:   Open,
}

// ElectionKind describes a Lock whose keys name their owners, so that anyone can read who leads.
var ElectionKind = locks.Kind{
	Name: "etcd-election", Summary: "an election: the oldest leased key leads, and has the leader's name",
	Backends: Kind.Backends, Caps: Kind.Caps, Params: Kind.Params, Workload: "leader",
	Open: func(ctx context.Context, cfg locks.Config) (locks.Lock, error) { return connect(ctx, cfg, true) },
}

// Lock is one process's connection to a cluster.
type Lock struct {
	sessions *sessions
	named    bool // Each key has the name of its owner.
}

// Open does not need the cluster, which may be down just now.
func Open(ctx context.Context, cfg locks.Config) (locks.Lock, error) { return connect(ctx, cfg, false) }

func connect(ctx context.Context, cfg locks.Config, named bool) (locks.Lock, error) {
	timeout, err := cfg.Duration("timeout", 2*time.Second)
	if err := errors.Join(err, cfg.CheckEndpoints("etcd")); err != nil {
		return nil, err
	}
	members, err := dial(cfg.Endpoints, timeout)
	if err != nil {
		return nil, err
	}
	members.preferLeader(ctx)
	return &Lock{newSessions(members, cfg.TTL), named}, nil
}

// Close gives up every grant.
func (l *Lock) Close() error { return l.sessions.close() }

// Acquire waits in the queue, and joins it anew if its session is lost meanwhile.
func (l *Lock) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	deadline, queued := time.Now().Add(req.Wait), func() {}
	if req.Queued != nil {
		queued = req.Queued
	}
	return lease.Retry(ctx, req.Wait, nil, func(ctx context.Context, doubt *lease.Doubt) (locks.Grant, error) {
		s, err := l.sessions.take(ctx)
		if err != nil {
			return nil, err
		}
		p := newPlace(s, req.Key)
		if l.named {
			p.value = req.Owner
		}
		if err = p.reachFront(ctx, deadline, queued); err == nil {
			return &grant{place: p, doubt: doubt}, nil
		}
		if left := p.leave(context.WithoutCancel(ctx)); left != nil && !errors.Is(left, locks.ErrLost) {
			doubt.Raise(left)
		}
		return nil, err
	})
}

type grant struct {
	place    *place
	doubt    *lease.Doubt
	released atomic.Bool // from then on, the session may be another grant's
}

func (g *grant) Token() uint64 { return uint64(g.place.revision) }

func (g *grant) Held(context.Context) bool { return g.place.lease.Valid() && !g.released.Load() }

func (g *grant) Extend(ctx context.Context) error {
	if g.released.Load() {
		return locks.ErrLost
	}
	return g.place.Extend(ctx)
}

func (g *grant) Release(ctx context.Context) error {
	if g.released.Swap(true) {
		return locks.ErrLost
	}
	return g.doubt.Qualify(g.place.leave(ctx))
}
