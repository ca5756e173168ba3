package serve

import (
	"sync"
	"sync/atomic"
	"time"
)

// keptGrants is how many released or lost grants stay addressable.
const keptGrants = 4096

// grantTable holds every live grant by name, and the most recently ended ones.
type grantTable struct {
	mu     sync.Mutex
	byName map[string]*namedGrant
	ended  [keptGrants]*namedGrant // a ring
	oldest int
}

type namedGrant struct {
	*Grant
	name    string
	leased  atomic.Pointer[time.Time] // Its present lease began no earlier.
	retired atomic.Bool
}

func (t *grantTable) add(name string, grant *Grant, leased time.Time) {
	g := &namedGrant{name: name, Grant: grant}
	g.leased.Store(&leased)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byName[name] = g
}

func (t *grantTable) find(name string) *namedGrant {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byName[name]
}

// retire notes that a grant has ended, and forgets the oldest such grant.
func (t *grantTable) retire(g *namedGrant) {
	if g.retired.Swap(true) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.ended[t.oldest]; old != nil && t.byName[old.name] == old {
		delete(t.byName, old.name)
	}
	t.ended[t.oldest] = g
	t.oldest = (t.oldest + 1) % keptGrants
}
