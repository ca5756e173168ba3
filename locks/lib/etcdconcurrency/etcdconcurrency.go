// Package etcdconcurrency adapts etcd's own Mutex, Election and RWMutex, unmodified and
// with the client's default settings.
package etcdconcurrency

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/lockpick/lockpick/locks"
)

// Kind describes the library's lock. Its queue is fair, but it never tells a
// waiter that it has its place, so fairness can't be judged.
var Kind = locks.Kind{
	Name:     "etcd-concurrency",
	Summary:  "the library go.etcd.io/etcd/client/v3/concurrency; held until Session.Done",
	Backends: []string{"etcd"},
	Caps:     []locks.Cap{locks.CapToken, locks.CapRenews, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Open:     opener(func(l *lock) locks.Lock { return l }),
}

type lock struct {
	client  *clientv3.Client
	seconds int64
	// sessions has one for each owner, since mutexes of one session don't exclude each other.
	sessions sync.Map
}

func opener(as func(*lock) locks.Lock) func(context.Context, locks.Config) (locks.Lock, error) {
	return func(_ context.Context, cfg locks.Config) (locks.Lock, error) {
		if err := cfg.CheckEndpoints("etcd"); err != nil {
			return nil, err
		}
		client, err := clientv3.New(clientv3.Config{Endpoints: cfg.Endpoints})
		if err != nil {
			return nil, err
		}
		return as(&lock{client: client, seconds: int64((cfg.TTL + time.Second - 1) / time.Second)}), nil
	}
}

func (l *lock) Close() error { return l.client.Close() }

// session returns the owner's session, or a new one once that is done.
func (l *lock) session(ctx context.Context, owner string) (*concurrency.Session, error) {
	if known, ok := l.sessions.Load(owner); ok && !done(known.(*concurrency.Session)) {
		return known.(*concurrency.Session), nil
	}
	s, err := l.newSession(ctx)
	if err == nil {
		l.sessions.Store(owner, s)
	}
	return s, err
}

func (l *lock) newSession(ctx context.Context) (*concurrency.Session, error) {
	granted, err := l.client.Grant(ctx, l.seconds) // NewSession would ask with no deadline
	if err != nil {
		return nil, err
	}
	return concurrency.NewSession(l.client, concurrency.WithLease(granted.ID))
}

func done(s *concurrency.Session) bool {
	select {
	case <-s.Done():
		return true
	default:
		return false
	}
}

func (l *lock) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	take := (*concurrency.Mutex).TryLock
	if req.Wait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, req.Wait)
		defer cancel()
		take = (*concurrency.Mutex).Lock
	}
	s, err := l.session(ctx, req.Owner)
	if err != nil {
		return nil, err
	}
	mutex := concurrency.NewMutex(s, "mutex/"+url.PathEscape(req.Key))
	err = take(mutex, ctx)
	// Lock gives the same error whether or not it took its key back. Key tells.
	if gaveUp := ctx.Err() != nil && mutex.Key() == "\x00"; gaveUp || errors.Is(err, concurrency.ErrLocked) {
		return nil, locks.ErrBusy
	}
	if err != nil {
		return nil, err
	}
	return &grant{session: s, unlock: mutex.Unlock, token: uint64(mutex.Header().Revision)}, nil
}

type grant struct {
	session  *concurrency.Session
	token    uint64
	released atomic.Bool

	mu     sync.Mutex // The library's types are not safe for concurrent use.
	unlock func(context.Context) error
}

func (g *grant) Token() uint64 { return g.token }

func (g *grant) Held(context.Context) bool { return !done(g.session) && !g.released.Load() }

func (g *grant) Release(ctx context.Context) error {
	g.released.Store(true)
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.unlock(ctx)
	if errors.Is(err, concurrency.ErrLockReleased) {
		return locks.ErrLost
	}
	return err
}
