package main

// The Mutex of etcd's concurrency package, with the client's default settings.

import (
	"context"
	"net/url"
	"time"

	"go.etcd.io/etcd/clientv3"
	"go.etcd.io/etcd/clientv3/concurrency"
)

var caps = []string{"renews"}

type lock struct {
	client  *clientv3.Client
	seconds int64
	session *concurrency.Session
}

func connect(_ context.Context, cfg Config) (Lock, error) {
	client, err := clientv3.New(clientv3.Config{Endpoints: cfg.Endpoints})
	return &lock{client: client, seconds: int64((cfg.TTL + time.Second - 1) / time.Second)}, err
}

// ensureSession starts a session, unless the last one is still alive.
func (l *lock) ensureSession(ctx context.Context) error {
	if l.session != nil && alive(l.session) {
		return nil
	}
	lease, err := l.client.Grant(ctx, l.seconds) // NewSession would ask with no deadline
	if err != nil {
		return err
	}
	l.session, err = concurrency.NewSession(l.client, concurrency.WithLease(lease.ID))
	return err
}

func alive(s *concurrency.Session) bool {
	select {
	case <-s.Done():
		return false
	default:
		return true
	}
}

func (l *lock) Acquire(ctx context.Context, req Request) (*Grant, error) {
	if req.Wait == 0 {
		req.Wait = time.Second // This version has no TryLock, and even a free lock takes time.
	}
	ctx, cancel := context.WithTimeout(ctx, req.Wait)
	defer cancel()
	if err := l.ensureSession(ctx); err != nil {
		return nil, err
	}
	session, released := l.session, false
	mutex := concurrency.NewMutex(session, "mutex/"+url.PathEscape(req.Key))
	if err := mutex.Lock(ctx); err != nil {
		// Lock gives the same error whether or not it took its key back. Key tells.
		if ctx.Err() != nil && mutex.Key() == "\x00" {
			return nil, nil
		}
		return nil, err
	}
	// The application trusts Lock's answer, and stops its work if the session ends during
	// the hold. To look for a session that ended during the wait is to work around the bug.
	endedEarlier := !alive(session)
	return &Grant{
		Check: func(context.Context) (bool, error) { return !released && (endedEarlier || alive(session)), nil },
		Release: func(ctx context.Context) (bool, error) {
			released = true
			return true, mutex.Unlock(ctx)
		},
	}, nil
}
