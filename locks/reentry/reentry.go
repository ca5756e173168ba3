// Package reentry lets an owner into a lock that it holds. Holds are counted in
// the process: a count on the server would be wrong after any request with an
// unknown outcome.
package reentry

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/lockpick/lockpick/locks"
)

// Hold is what an owner's nested grants share. Its Held must not block.
type Hold interface {
	locks.Grant
	locks.Fenced
}

// Holds counts the grants of each hold. The zero value is ready to use.
type Holds[H Hold] struct {
	mu       sync.Mutex
	byHolder map[holder]*counted[H]
}

type holder struct{ key, owner string }

type counted[H Hold] struct {
	hold   H
	holder holder
	grants int // guarded by Holds.mu
}

// Enter returns the first grant of a new hold.
func (h *Holds[H]) Enter(req locks.Request, hold H) *Grant[H] {
	c := &counted[H]{hold: hold, holder: holder{req.Key, req.Owner}, grants: 1}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byHolder == nil {
		h.byHolder = map[holder]*counted[H]{}
	}
	h.byHolder[c.holder] = c
	return &Grant[H]{holds: h, counted: c}
}

// Reenter returns one more grant if the request's owner holds its key, and else nil.
func (h *Holds[H]) Reenter(ctx context.Context, req locks.Request) *Grant[H] {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.byHolder[holder{req.Key, req.Owner}]
	if req.Owner == "" || c == nil || !c.hold.Held(ctx) {
		return nil
	}
	c.grants++
	return &Grant[H]{holds: h, counted: c}
}

// leave reports whether that was the hold's last grant.
func (h *Holds[H]) leave(c *counted[H]) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.grants--; c.grants == 0 && h.byHolder[c.holder] == c {
		delete(h.byHolder, c.holder)
	}
	return c.grants == 0
}

// Grant is one entry into a hold.
type Grant[H Hold] struct {
	holds    *Holds[H]
	counted  *counted[H]
	released atomic.Bool
}

// Hold returns what the grant shares with its owner's others.
func (g *Grant[H]) Hold() H { return g.counted.hold }

// Token is the hold's.
func (g *Grant[H]) Token() uint64 { return g.Hold().Token() }

// Held is false once this grant is released, whatever the others do.
func (g *Grant[H]) Held(ctx context.Context) bool { return !g.released.Load() && g.Hold().Held(ctx) }

// Release releases the hold with its last grant.
func (g *Grant[H]) Release(ctx context.Context) error {
	switch {
	case g.released.Swap(true):
		return locks.ErrLost
	case g.holds.leave(g.counted):
		return g.Hold().Release(ctx)
	case !g.Hold().Held(ctx):
		return locks.ErrLost
	}
	return nil
}
