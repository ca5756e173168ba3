// Package zookeeper is a fair, reentrant lock on ZooKeeper: a queue of ephemeral
// sequential nodes, in which the first holds the lock.
//
// A node lasts as long as its session, so one that is forgotten blocks everybody.
// Each is therefore in the care of a goroutine that outlives an impatient caller,
// and ends only once the node is surely gone or the Lock is closed.
package zookeeper

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/locks"
)

var errNoAnswer = errors.New("ZooKeeper did not answer in time; our node will be removed when it does")

// Lock is one process's session, shared by all of its owners and keys.
type Lock struct {
	sessions *sessions
	ttl      time.Duration
	timeout  time.Duration

	mu    sync.Mutex
	holds map[holder]*hold
}

type holder struct{ key, owner string }

// hold is what an owner's nested grants share.
type hold struct {
	holder holder
	node   *node
	count  int // guarded by Lock.mu
	lost   atomic.Bool
}

// TTL is the session timeout that the servers granted.
func (l *Lock) TTL() time.Duration { return l.ttl }

// Close ends the session, which frees all of its locks.
func (l *Lock) Close() error {
	l.sessions.close()
	return nil
}

// Acquire lets a named owner in again, and puts anybody else in the queue.
func (l *Lock) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	dir, err := Path(req.Key)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	who := holder{req.Key, req.Owner}
	h := l.reenter(who)
	if h == nil {
		h = &hold{holder: who, count: 1, node: &node{sessions: l.sessions, dir: dir, prefix: rand.Text() + "-lock-"}}
		if err := l.contend(ctx, h.node, req); err != nil {
			return nil, err
		}
		l.enter(h)
	}
	return &grant{lock: l, hold: h}, nil
}

// contend returns nil with the node first in its queue, and ErrBusy with it gone.
func (l *Lock) contend(ctx context.Context, n *node, req locks.Request) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	waiting, stop := context.WithTimeout(ctx, req.Wait)
	defer stop()
	queued, result, returned := make(chan struct{}), make(chan error), make(chan struct{})
	defer close(returned)
	go func() {
		err := n.win(ctx, waiting, func() { offer(queued, struct{}{}, returned) })
		if err == nil && offer(result, nil, returned) {
			return
		}
		if left := n.leave(); left != nil && !errors.Is(left, locks.ErrLost) {
			err = fmt.Errorf("leaving the queue: %w", left)
		}
		offer(result, err, returned)
	}()
	var overdue <-chan time.Time
	for over := waiting.Done(); ; {
		select {
		case <-queued:
			if req.Queued != nil {
				req.Queued()
			}
		case err := <-result:
			return err
		case <-over:
			over, overdue = nil, time.After(l.timeout)
		case <-overdue:
			return errors.Join(errNoAnswer, ctx.Err())
		}
	}
}

// offer reports whether the value was taken before the receiver was gone.
func offer[T any](to chan<- T, value T, gone <-chan struct{}) bool {
	select {
	case to <- value:
		return true
	case <-gone:
		return false
	}
}

func (l *Lock) enter(h *hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holds[h.holder] = h
}

func (l *Lock) reenter(who holder) *hold {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.holds[who]
	if who.owner == "" || h == nil || !h.held() {
		return nil
	}
	h.count++
	return h
}

// exit reports whether that was the hold's last grant.
func (l *Lock) exit(h *hold) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.count--; h.count == 0 && l.holds[h.holder] == h {
		delete(l.holds, h.holder)
	}
	return h.count == 0
}

// held never takes a "no" back, even if the session turns out to have survived.
func (h *hold) held() bool {
	if !h.node.session.current().alive() {
		h.lost.Store(true)
	}
	return !h.lost.Load()
}

type grant struct {
	lock     *Lock
	hold     *hold
	released atomic.Bool
}

func (g *grant) Token() uint64 { return g.hold.node.czxid }

func (g *grant) Held(context.Context) bool { return !g.released.Load() && g.hold.held() }

func (g *grant) Release(ctx context.Context) error {
	if g.released.Swap(true) {
		return locks.ErrLost
	}
	if !g.lock.exit(g.hold) {
		if !g.hold.held() {
			return locks.ErrLost
		}
		return nil
	}
	left := make(chan error, 1)
	go func() { left <- g.hold.node.leave() }()
	select {
	case err := <-left:
		return err
	case <-ctx.Done():
		return errors.Join(errNoAnswer, ctx.Err())
	case <-time.After(g.lock.timeout):
		return errNoAnswer
	}
}
