package etcdconcurrency

import (
	"context"
	"errors"
	"net/url"
	"time"

	"go.etcd.io/etcd/client/v3/concurrency"
	recipe "go.etcd.io/etcd/client/v3/experimental/recipes"

	"github.com/lockpick/lockpick/locks"
)

// ElectionKind describes the library's election: to lead is to hold the lock.
var ElectionKind = locks.Kind{
	Name:     "etcd-concurrency-election",
	Summary:  "the library's concurrency.Election; it leads until Session.Done",
	Backends: Kind.Backends,
	Caps:     []locks.Cap{locks.CapToken, locks.CapRenews, locks.CapConcurrent, locks.CapCancel},
	Workload: "leader",
	Open:     opener(func(l *lock) locks.Lock { return election{l} }),
}

// ReadWriteKind describes the library's read-write lock.
var ReadWriteKind = locks.Kind{
	Name:     "etcd-rwmutex",
	Summary:  "the library's experimental recipes.RWMutex; held until Session.Done",
	Backends: Kind.Backends,
	Caps:     []locks.Cap{locks.CapShared, locks.CapRenews, locks.CapConcurrent, locks.CapCancel},
	Open:     opener(func(l *lock) locks.Lock { return readWrite{l} }),
}

// shortestWait stands in for a try, which neither recipe has. Even a free lock takes a few round trips.
const shortestWait = 250 * time.Millisecond

// errGaveUp is no ErrBusy, since the read-write lock does not say whether it found a rival.
var errGaveUp = errors.New("the wait ended, and the library does not say why")

type election struct{ *lock }

// Acquire gives each campaign a session of its own, since the library takes a session for one candidate.
func (e election) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, max(req.Wait, shortestWait))
	defer cancel()
	s, err := e.newSession(ctx)
	if err != nil {
		return nil, err
	}
	candidate := concurrency.NewElection(s, "election/"+url.PathEscape(req.Key))
	if err := candidate.Campaign(ctx, req.Owner); err != nil {
		// The library hides a resignation that failed, so only the end of the session shows that the key is gone.
		if closed := s.Close(); closed != nil || candidate.Rev() == 0 || candidate.Key() != "" {
			return nil, errors.Join(err, closed)
		}
		return nil, locks.ErrBusy
	}
	return &grant{session: s, token: uint64(candidate.Rev()), unlock: func(ctx context.Context) error {
		defer s.Orphan()
		return candidate.Resign(ctx)
	}}, nil
}

type readWrite struct{ *lock }

// Acquire gives each request a session of its own. The recipe takes no context, so ending that session is the only way to give up.
func (r readWrite) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, max(req.Wait, shortestWait))
	defer cancel()
	s, err := r.newSession(ctx)
	if err != nil {
		return nil, err
	}
	mutex := recipe.NewRWMutex(s, "rwmutex/"+url.PathEscape(req.Key))
	take, free := mutex.Lock, mutex.Unlock
	if req.Shared {
		take, free = mutex.RLock, mutex.RUnlock
	}
	if err = bounded(ctx, take); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return &grant{session: s, unlock: func(ctx context.Context) error {
		defer s.Orphan()
		return bounded(ctx, free)
	}}, nil
}

// bounded stops waiting for a call at the end of ctx, and leaves it to return when it will.
func bounded(ctx context.Context, call func() error) error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return errGaveUp
	}
}
