package driver

import (
	"sync"

	"github.com/lockpick/lockpick/locks"
)

// keptGrants is how many released or lost grants stay addressable.
const keptGrants = 4096

// grants holds every live grant by name, and the most recently ended ones.
type grants struct {
	mu     sync.Mutex
	byName map[string]*handle
	ended  [keptGrants]*handle // a ring
	oldest int
}

type handle struct {
	name    string
	grant   locks.Grant
	retired bool
}

func (g *grants) add(name string, grant locks.Grant) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.byName[name] = &handle{name: name, grant: grant}
}

func (g *grants) find(name string) *handle {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.byName[name]
}

// retire notes that a grant has ended, and forgets the oldest such grant.
func (g *grants) retire(h *handle) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if h.retired {
		return
	}
	h.retired = true
	if old := g.ended[g.oldest]; old != nil && g.byName[old.name] == old {
		delete(g.byName, old.name)
	}
	g.ended[g.oldest] = h
	g.oldest = (g.oldest + 1) % keptGrants
}
