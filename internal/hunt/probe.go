package hunt

import (
	"context"
	"sync"
	"time"
)

// probe times the shared servers' answers. No fault strikes them, so a slow answer
// means that the hunt has overloaded them, or that the machine has. The runner's own
// pulse misses that, and a session lost to it must not be blamed on the lock.
type probe struct {
	ttl time.Duration

	mu      sync.Mutex
	asked   time.Time     // zero between questions
	best    time.Duration // the quickest answer so far, which is no delay at all
	last    time.Duration // how late the last answer was
	stalled time.Duration // the sum of those that were late enough to matter
}

// take asks once, and notes how late the answer was.
func (g *probe) take(ctx context.Context, ask func(context.Context) error) {
	g.mu.Lock()
	g.asked = time.Now()
	g.mu.Unlock()
	_ = ask(ctx) // no answer is a late one, and a server that has died ends the hunt
	g.mu.Lock()
	defer g.mu.Unlock()
	if took := time.Since(g.asked); g.best == 0 || took < g.best {
		g.best = took
	}
	g.last, g.asked = g.overdue(), time.Time{}
	g.stalled += g.asStall(g.last)
}

// overdue is how late the answer to the open question is already.
func (g *probe) overdue() time.Duration {
	if g.asked.IsZero() {
		return 0
	}
	return max(0, time.Since(g.asked)-g.best)
}

func (g *probe) asStall(late time.Duration) time.Duration {
	if late < g.ttl/10 {
		return 0
	}
	return late
}

// stall returns how long the servers have stalled so far, up to this moment.
func (g *probe) stall() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stalled + g.asStall(g.overdue())
}

// backoff is how long the next trial should wait, so that the servers keep up.
func (g *probe) backoff() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	usual := max(g.ttl/50, 25*time.Millisecond) // busy cores alone make an answer that late
	return min(g.ttl/2, 4*max(0, max(g.last, g.overdue())-usual))
}
