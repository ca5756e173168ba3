package etcd

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
)

// spares is how many idle sessions are kept, to save the next requests a round trip.
const spares = 16

var (
	errClosed  = errors.New("the lock is closed")
	errDeposed = errors.New("the leader changed during a renewal")
)

// sessions lends out sessions, each to one request at a time. So a request in
// doubt can end its session, and harm no other.
type sessions struct {
	members *members
	seconds int64
	idle    chan *session

	mu      sync.Mutex // orders starting a session and closing
	open    context.Context
	shut    context.CancelFunc
	running sync.WaitGroup
}

func newSessions(members *members, ttl time.Duration) *sessions {
	all := &sessions{members: members, seconds: int64((ttl + time.Second - 1) / time.Second), idle: make(chan *session, spares)}
	all.open, all.shut = context.WithCancel(context.Background())
	return all
}

func (all *sessions) take(ctx context.Context) (*session, error) {
	for {
		select {
		case s := <-all.idle:
			if s.lease.Valid() {
				return s, nil
			}
		default:
			return all.start(ctx)
		}
	}
}

func (all *sessions) start(ctx context.Context) (*session, error) {
	s, _, err := call(ctx, all.members, func(ctx context.Context, c *clientv3.Client) (*session, error) {
		sent := time.Now()
		resp, err := c.Grant(ctx, all.seconds)
		if err != nil {
			return nil, err
		}
		ttl := time.Duration(resp.TTL) * time.Second // the server may have raised it
		return &session{sessions: all, id: resp.ID, ttl: ttl, lease: lease.New(sent, ttl)}, nil
	})
	if err != nil {
		return nil, err
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open.Err() != nil {
		return nil, errClosed
	}
	s.alive, s.cancel = context.WithCancel(all.open)
	all.running.Go(s.run)
	return s, nil
}

func (all *sessions) close() error {
	all.mu.Lock()
	all.shut()
	all.mu.Unlock()
	all.running.Wait()
	return all.members.close()
}

// session is an etcd lease that is renewed in the background.
type session struct {
	*sessions
	id     clientv3.LeaseID
	ttl    time.Duration
	lease  *lease.Lease
	alive  context.Context
	cancel context.CancelFunc
}

// run renews the lease until the session ends or is lost. It then revokes it, so
// that nobody has to wait for it to expire.
func (s *session) run() {
	lease.KeepAlive(s.alive, s, s.ttl)
	s.end()
	ctx, cancel := context.WithTimeout(context.Background(), s.ttl)
	defer cancel()
	defer context.AfterFunc(s.open, func() { // closing waits only a moment
		pause(ctx, s.members.patience())
		cancel()
	})()
	for ctx.Err() == nil {
		if _, err := s.revoke(ctx); err == nil {
			return
		}
		pause(ctx, s.members.patience())
	}
}

func (s *session) end() {
	s.lease.End()
	s.cancel()
}

// recycle offers a session with no key to the next request.
func (s *session) recycle() {
	select {
	case s.idle <- s:
	default:
		s.end()
	}
}

// Extend renews the lease.
func (s *session) Extend(ctx context.Context) error {
	return s.lease.Extend(ctx, func(ctx context.Context) error {
		_, _, err := call(ctx, s.members, s.renew)
		if errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return locks.ErrLost
		}
		return err
	})
}

// renew does not trust a keep-alive alone: it bypasses Raft, so a deposed leader
// may acknowledge it. A read through a quorum, in the same term, proves that no
// successor had taken over. One that does so later starts every lease anew.
func (s *session) renew(ctx context.Context, c *clientv3.Client) (struct{}, error) {
	kept, err := c.KeepAliveOnce(ctx, s.id)
	if err != nil {
		return struct{}{}, err
	}
	read, err := c.Get(ctx, Prefix(""))
	if err == nil && read.Header.RaftTerm != kept.RaftTerm {
		err = errDeposed
	}
	return struct{}{}, err
}

// revoke removes the lease and its key, and reports whether it was still there.
func (s *session) revoke(ctx context.Context) (found bool, err error) {
	_, _, err = call(ctx, s.members, func(ctx context.Context, c *clientv3.Client) (*clientv3.LeaseRevokeResponse, error) {
		return c.Revoke(ctx, s.id)
	})
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return false, nil
	}
	return err == nil, err
}
