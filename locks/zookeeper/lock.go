// Package zookeeper is a fair, reentrant lock on ZooKeeper: a queue of ephemeral
// sequential nodes, in which the first holds the lock. The same queue makes a semaphore,
// a read-write lock and an election.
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
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/reentry"
)

var errNoAnswer = errors.New("ZooKeeper did not answer in time; our node will be removed when it does")

// Lock is one process's session, shared by all of its owners and keys.
type Lock struct {
	sessions *sessions
	ttl      time.Duration
	timeout  time.Duration
	holds    reentry.Holds[*hold]

	permits   int
	reentrant bool
	named     bool // Each node has the name of its owner.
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
	n := &node{sessions: l.sessions, dir: dir, prefix: rand.Text() + "-lock-", permits: l.permits}
	if req.Shared {
		n.prefix = rand.Text() + readers
	}
	if l.named {
		n.data = []byte(req.Owner)
	}
	if !l.reentrant {
		req.Owner = ""
	}
	if again := l.holds.Reenter(ctx, req); again != nil {
		return again, nil
	}
	if err := l.contend(ctx, n, req); err != nil {
		return nil, err
	}
	return l.holds.Enter(req, &hold{lock: l, node: n}), nil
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

// hold is a node that has come first.
type hold struct {
	lock *Lock
	node *node
	lost atomic.Bool
}

func (h *hold) Token() uint64 { return h.node.czxid }

// Held never takes a "no" back, even if the session turns out to have survived.
func (h *hold) Held(context.Context) bool {
	if !h.node.session.current().alive() {
		h.lost.Store(true)
	}
	return !h.lost.Load()
}

func (h *hold) Release(ctx context.Context) error {
	left := make(chan error, 1)
	go func() { left <- h.node.leave() }()
	select {
	case err := <-left:
		return err
	case <-ctx.Done():
		return errors.Join(errNoAnswer, ctx.Err())
	case <-time.After(h.lock.timeout):
		return errNoAnswer
	}
}
