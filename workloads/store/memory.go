package store

import (
	"context"
	"sync"

	"github.com/lockpick/lockpick/locks"
)

// Memory is a store inside the runner. No fault reaches it.
type Memory struct {
	mu      sync.Mutex
	records map[string]locks.Record
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{records: map[string]locks.Record{}} }

// Setup implements Store.
func (m *Memory) Setup(_ context.Context, key string, n int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records[key] = locks.Record{N: n}
	return nil
}

// Final implements Store.
func (m *Memory) Final(_ context.Context, key string) (locks.Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.records[key], nil
}

// Do implements locks.Storer.
func (m *Memory) Do(_ context.Context, a locks.Action) (locks.Effect, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.records[a.Key]
	if err := a.Allowed(r); err != nil {
		return locks.Effect{}, err
	}
	if a.Fence != nil {
		r.Fence = *a.Fence
	}
	duplicate := a.Once && r.Effects > 0
	switch {
	case a.Verb == locks.Write:
		r.N = a.N
		r.Version++
	case a.Verb == locks.Borrow:
		r.N--
	case a.Verb == locks.Return:
		r.N++
	case a.Verb == locks.Apply && !duplicate:
		r.Effects++
		r.Version++
	}
	m.records[a.Key] = r
	return locks.Effect{N: r.N, Version: r.Version, Base: a.Base, Duplicate: duplicate}, nil
}
