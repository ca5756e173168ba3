// Package redsync adapts go-redsync/redsync, unmodified and with its own and
// go-redis's default settings.
package redsync

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	pool "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	client "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
)

// Kind describes the library's lock.
var Kind = locks.Kind{
	Name:     "redsync",
	Summary:  "the library go-redsync/redsync; held while Mutex.Until is ahead",
	Backends: []string{"redis"},
	Nodes:    3,
	Caps:     []locks.Cap{locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Open:     open,
}

type lock struct {
	sync    *redsync.Redsync
	clients []*client.Client
	ttl     time.Duration
}

func open(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
	if err := redis.CheckConfig(cfg); err != nil {
		return nil, err
	}
	l := &lock{ttl: cfg.TTL}
	var pools []pool.Pool
	for _, addr := range cfg.Endpoints {
		c := client.NewClient(&client.Options{Addr: addr})
		_ = c.Ping(ctx) // connects as a running service would have; a node that is down is the lock's business
		l.clients, pools = append(l.clients, c), append(pools, goredis.NewPool(c))
	}
	l.sync = redsync.New(pools...)
	return l, nil
}

func (l *lock) Close() (err error) {
	for _, c := range l.clients {
		err = errors.Join(err, c.Close())
	}
	return err
}

// Acquire retries with the library's own delay, 50 to 250 ms, but one try at a
// time: a Lock that its context ends does not say whether the key was taken.
func (l *lock) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	mutex := l.sync.NewMutex("lock:"+req.Key, redsync.WithExpiry(l.ttl))
	var unsure error
	for deadline := time.Now().Add(req.Wait); ; {
		err := mutex.TryLockContext(ctx)
		if err == nil {
			return &grant{mutex: mutex}, nil
		}
		if unsure == nil && !taken(err) {
			unsure = err
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(50*time.Millisecond+rand.N(200*time.Millisecond), time.Until(deadline))):
			if time.Now().Before(deadline) {
				continue
			}
		}
		if unsure != nil {
			return nil, unsure
		}
		return nil, locks.ErrBusy
	}
}

// taken reports whether the library says that a quorum has another's value.
func taken(err error) bool {
	_, ok := errors.AsType[*redsync.ErrTaken](err)
	return ok
}

type grant struct {
	mu       sync.Mutex // a Mutex is not safe for concurrent use
	mutex    *redsync.Mutex
	released bool
}

func (g *grant) Held(context.Context) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.released && time.Now().Before(g.mutex.Until())
}

func (g *grant) Extend(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return answer(g.mutex.ExtendContext(ctx))
}

func (g *grant) Release(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.released = true
	return answer(g.mutex.UnlockContext(ctx))
}

func answer(ok bool, err error) error {
	if ok {
		return nil
	}
	if _, unheard := errors.AsType[*redsync.RedisError](err); unheard {
		return err
	}
	return locks.ErrLost
}
