package main

// The Lock of go-zookeeper/zk, with its default settings.

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

var caps = []string{"renews"}

type lock struct {
	conn     *zk.Conn
	expiries atomic.Int64
}

func connect(ctx context.Context, cfg Config) (Lock, error) {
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
		return nil, fmt.Errorf("reaching ZooKeeper at %v: %w", cfg.Endpoints, ctx.Err())
	}
}

// Acquire never answers busy, since the library's Lock can't be called off.
// If that is granted after the wait, it is unlocked at once.
func (l *lock) Acquire(ctx context.Context, req Request) (*Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, max(req.Wait, time.Second)) // time enough to take a free lock
	defer cancel()
	inner := zk.NewLock(l.conn, "/locks/key-"+url.PathEscape(req.Key), zk.WorldACL(zk.PermAll))
	var expiries int64
	take := func() error {
		err := inner.Lock()
		expiries = l.expiries.Load()
		return err
	}
	if err := await(ctx, take, func() { _ = inner.Unlock() }); err != nil {
		return nil, err
	}
	return l.grant(inner, expiries), nil
}

func (l *lock) grant(inner *zk.Lock, expiries int64) *Grant {
	var unlocking sync.Mutex // an abandoned Unlock may still be running
	unlock := func() error {
		unlocking.Lock()
		defer unlocking.Unlock()
		return inner.Unlock()
	}
	released := false
	return &Grant{
		// All that the library tells: it has a session, and none has expired since.
		Check: func(context.Context) (bool, error) {
			return !released && l.conn.State() == zk.StateHasSession && l.expiries.Load() == expiries, nil
		},
		Release: func(ctx context.Context) (bool, error) {
			released = true
			err := await(ctx, unlock, func() {})
			if errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNotLocked) {
				return false, nil
			}
			return err == nil, err
		},
	}
}

// await runs a call that takes no context. If ctx ends first, late follows the call.
func await(ctx context.Context, call func() error, late func()) error {
	result := make(chan error)
	go func() {
		select {
		case result <- call():
		case <-ctx.Done():
			late()
		}
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return fmt.Errorf("the library has not returned: %w", ctx.Err())
	}
}
