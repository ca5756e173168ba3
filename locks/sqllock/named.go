package sqllock

import (
	"context"
	"sync"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/rows"
)

// Functions are a server's calls on a lock that belongs to a connection.
type Functions interface {
	// Take waits for the lock for up to so long, or returns locks.ErrBusy.
	Take(ctx context.Context, q rows.Querier, name string, wait time.Duration) error
	// Check returns locks.ErrLost unless this connection has the lock.
	Check(ctx context.Context, q rows.Querier, name string) error
	// Free undoes one Take, or returns locks.ErrLost.
	Free(ctx context.Context, q rows.Querier, name string) error
}

// Named is a lock that lasts as long as its connection. All of an owner's locks
// share one, so the server counts re-entries and can see deadlocks.
type Named struct {
	*Server
	functions Functions

	mu     sync.Mutex
	owners map[string]*pinned
}

// pinned is an owner's session, for as long as the owner holds or asks for anything.
type pinned struct {
	*Session
	owner string
	users int // guarded by Named.mu
}

// NewNamed returns a Named, which closes the server when it is closed.
func NewNamed(server *Server, functions Functions) *Named {
	return &Named{Server: server, functions: functions, owners: map[string]*pinned{}}
}

// Acquire waits in the server's queue.
func (n *Named) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	functions := n.functions
	if req.Shared {
		functions = sharedAdvisory // Only PostgreSQL has readers.
	}
	return queue(ctx, req.Wait, func(ctx context.Context, wait time.Duration, doubt *lease.Doubt) (locks.Grant, error) {
		session, err := n.pin(ctx, req.Owner)
		if err != nil {
			return nil, err
		}
		err = session.Run(ctx, wait, func(ctx context.Context, q rows.Querier) error {
			return functions.Take(ctx, q, req.Key, wait)
		})
		if err != nil {
			n.unpin(session)
			return nil, err
		}
		return &namedGrant{lock: n, functions: functions, session: session, name: req.Key, doubt: doubt}, nil
	})
}

func (n *Named) pin(ctx context.Context, owner string) (*pinned, error) {
	if p := n.join(owner, nil); p != nil {
		return p, nil
	}
	fresh, err := n.Session(ctx)
	if err != nil {
		return nil, err
	}
	p := n.join(owner, fresh)
	if p.Session != fresh { // another request of the owner's was quicker
		fresh.Close()
	}
	return p, nil
}

// join returns the owner's live session. With none, it pins the spare, if there is one.
// A request that names no owner shares with nobody, or the server would let it in again.
func (n *Named) join(owner string, spare *Session) *pinned {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.owners[owner]
	if owner == "" || p == nil || p.ended.Load() {
		if spare == nil {
			return nil
		}
		p = &pinned{Session: spare, owner: owner}
		n.owners[owner] = p
	}
	p.users++
	return p
}

func (n *Named) unpin(p *pinned) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if p.users--; p.users > 0 {
		return
	}
	if n.owners[p.owner] == p {
		delete(n.owners, p.owner)
	}
	p.Close()
}

type namedGrant struct {
	lock      *Named
	functions Functions
	session   *pinned
	name      string
	doubt     *lease.Doubt

	mu       sync.Mutex
	released bool // the session may live on, and hold the same name for another grant
}

func (g *namedGrant) Held(ctx context.Context) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.released && g.call(ctx, g.functions.Check) == nil
}

func (g *namedGrant) Release(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.released {
		return locks.ErrLost
	}
	g.released = true
	defer g.lock.unpin(g.session)
	return g.doubt.Qualify(g.call(ctx, g.functions.Free))
}

func (g *namedGrant) call(ctx context.Context, function func(context.Context, rows.Querier, string) error) error {
	return g.session.Run(ctx, 0, func(ctx context.Context, q rows.Querier) error { return function(ctx, q, g.name) })
}
