// Package gozookeeper puts the unmodified Lock of github.com/go-zookeeper/zk
// behind the lock interface. It mends nothing: a node that the library leaves
// after an error stays in the queue.
package gozookeeper

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/zookeeper"
)

// Kind describes the adapter. The library's queue is first come, first served,
// but it does not say when a waiter has its place, so fairness can't be judged.
var Kind = locks.Kind{
	Name:     "go-zookeeper",
	Summary:  "the Lock of github.com/go-zookeeper/zk, unmodified",
	Backends: []string{"zookeeper"},
	Caps:     []locks.Cap{locks.CapRenews, locks.CapConcurrent},
	Open:     open,
}

// minWait gives an acquire with no wait the time to take a free lock.
const minWait = time.Second

type lock struct {
	conn     *zk.Conn
	expiries atomic.Int64
}

func open(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
	if err := zookeeper.CheckConfig(cfg); err != nil {
		return nil, err
	}
	l, ready := &lock{}, make(chan struct{})
	markReady := sync.OnceFunc(func() { close(ready) })
	var err error
	// A callback, because the library's event channel drops events.
	l.conn, _, err = zk.Connect(cfg.Endpoints, cfg.TTL, zk.WithEventCallback(func(event zk.Event) {
		switch event.State {
		case zk.StateHasSession:
			markReady()
		case zk.StateExpired:
			l.expiries.Add(1)
		}
	}))
	if err != nil {
		return nil, err
	}
	select {
	case <-ready:
		return l, nil
	case <-ctx.Done():
		return nil, errors.Join(fmt.Errorf("reaching ZooKeeper at %v: %w", cfg.Endpoints, ctx.Err()), l.Close())
	}
}

func (l *lock) Close() error {
	l.conn.Close()
	return nil
}

// Acquire never answers ErrBusy, since the library's Lock can't be called off.
// If that is granted after the wait, it is unlocked at once.
func (l *lock) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	path, err := zookeeper.Path(req.Key)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, max(req.Wait, minWait))
	defer cancel()
	g, result := &grant{lock: l, inner: zk.NewLock(l.conn, path, zk.WorldACL(zk.PermAll))}, make(chan error)
	go func() {
		err := g.inner.Lock()
		g.expiries = l.expiries.Load()
		select {
		case result <- err:
		case <-ctx.Done():
			_ = g.inner.Unlock() // nobody is left to tell
		}
	}()
	select {
	case err := <-result:
		if err != nil {
			return nil, err
		}
		return g, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("the library is still waiting for the lock: %w", ctx.Err())
	}
}

type grant struct {
	lock     *lock
	expiries int64 // when it was granted
	released atomic.Bool

	mu    sync.Mutex
	inner *zk.Lock
}

// Held is all that the library tells: it has a session, and none has expired since.
func (g *grant) Held(context.Context) bool {
	return !g.released.Load() && g.lock.conn.State() == zk.StateHasSession && g.lock.expiries.Load() == g.expiries
}

func (g *grant) Release(ctx context.Context) error {
	g.released.Store(true)
	result := make(chan error, 1)
	go func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		result <- g.inner.Unlock()
	}()
	select {
	case err := <-result:
		if errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNotLocked) {
			return locks.ErrLost
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
