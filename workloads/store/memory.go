package store

import (
	"context"
	"fmt"
	"sync"

	"github.com/lockpick/lockpick/locks"
)

// Memory is a store inside the runner. No fault reaches it.
type Memory struct {
	mu      sync.Mutex
	records map[string]Record
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{records: map[string]Record{}} }

// Setup implements Store.
func (m *Memory) Setup(_ context.Context, key string, n int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records[key] = Record{N: n}
	return nil
}

// Final implements Store.
func (m *Memory) Final(_ context.Context, key string) (Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.records[key], nil
}

// Do implements locks.Storer.
func (m *Memory) Do(_ context.Context, a locks.Action) (locks.Effect, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.records[a.Key]
	if a.Fence != nil {
		if *a.Fence < r.Fence {
			return locks.Effect{}, fmt.Errorf("%w: token %d is below %d", locks.ErrRejected, *a.Fence, r.Fence)
		}
		r.Fence = *a.Fence
	}
	if a.CAS && a.Base != r.Version {
		return locks.Effect{}, fmt.Errorf("%w: version %d was read, but it is %d now", locks.ErrRejected, a.Base, r.Version)
	}
	duplicate := a.Once && r.Effects > 0
	switch {
	case a.Verb == locks.Write:
		r.N = a.N
		r.Version++
	case a.Verb == locks.Apply && !duplicate:
		r.Effects++
		r.Version++
	}
	m.records[a.Key] = r
	return locks.Effect{N: r.N, Version: r.Version, Base: a.Base, Duplicate: duplicate}, nil
}
