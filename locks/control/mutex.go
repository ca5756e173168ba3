package control

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// mutex excludes the owners of one process, key by key.
type mutex struct {
	mu      sync.Mutex
	holders map[string]*hold
}

type hold struct {
	mutex    *mutex
	key      string
	released chan struct{}
}

func (m *mutex) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	mine := &hold{mutex: m, key: req.Key, released: make(chan struct{})}
	over := time.After(req.Wait)
	for {
		holder := m.take(mine)
		if holder == mine {
			return mine, nil
		}
		select {
		case <-holder.released:
		case <-over:
			return nil, locks.ErrBusy
		case <-ctx.Done():
			return nil, errors.Join(locks.ErrBusy, ctx.Err())
		}
	}
}

// take makes h the holder if its key is free, and returns the holder.
func (m *mutex) take(h *hold) *hold {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.holders[h.key] == nil {
		m.holders[h.key] = h
	}
	return m.holders[h.key]
}

func (m *mutex) Close() error { return nil }

func (h *hold) Held(context.Context) bool {
	h.mutex.mu.Lock()
	defer h.mutex.mu.Unlock()
	return h.mutex.holders[h.key] == h
}

func (h *hold) Extend(ctx context.Context) error {
	if !h.Held(ctx) {
		return locks.ErrLost
	}
	return nil
}

func (h *hold) Release(context.Context) error {
	h.mutex.mu.Lock()
	defer h.mutex.mu.Unlock()
	if h.mutex.holders[h.key] != h {
		return locks.ErrLost
	}
	delete(h.mutex.holders, h.key)
	close(h.released)
	return nil
}
