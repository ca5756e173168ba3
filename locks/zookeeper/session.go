package zookeeper

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockpick/lockpick/locks/lease"
)

var (
	errEnded  = errors.New("the session has ended")
	errClosed = errors.New("the lock is closed")
)

// ensemble says which servers to ask, and for what session timeout.
type ensemble struct {
	endpoints []string
	ttl, tick time.Duration
}

// sessions opens a new session when the last one has ended.
type sessions struct {
	ensemble ensemble

	mu     sync.Mutex
	last   *session
	closed bool
}

// connected waits for a session that has a server, so that no requests pile up
// in the library during an outage.
func (all *sessions) connected(ctx context.Context) (*session, error) {
	for {
		s, err := all.open()
		if err != nil {
			return nil, err
		}
		if err := s.await(ctx, state.connected); !errors.Is(err, errEnded) {
			return s, err
		}
	}
}

func (all *sessions) open() (s *session, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.closed {
		return nil, errClosed
	}
	if all.last == nil || all.last.life.Err() != nil {
		all.last, err = openSession(all.ensemble)
	}
	return all.last, err
}

func (all *sessions) close() {
	all.mu.Lock()
	last := all.last
	all.closed = true
	all.mu.Unlock()
	if last != nil {
		last.end()
		<-last.closed
	}
}

// session is exactly one ZooKeeper session. Left to itself, the library would
// replace an expired one silently, and requests would succeed without our nodes.
type session struct {
	conn   *zk.Conn
	tick   time.Duration
	life   context.Context
	cancel context.CancelFunc
	closed chan struct{}

	mu      sync.Mutex
	state   state
	changed chan struct{} // closed and replaced on each change of state
}

// state is what we know of a session.
type state struct {
	socket   *socket // nil while disconnected
	ttl      time.Duration
	deadline time.Time // the session can't expire before it
	ended    bool
}

func (st state) connected() bool { return st.socket != nil }

func (st state) alive() bool { return !st.ended && time.Now().Before(st.deadline) }

func openSession(e ensemble) (*session, error) {
	s := &session{tick: e.tick, state: state{ttl: e.ttl}, changed: make(chan struct{}), closed: make(chan struct{})}
	s.life, s.cancel = context.WithCancel(context.Background())
	d := &dialer{session: s}
	var err error
	s.conn, _, err = zk.Connect(e.endpoints, e.ttl, zk.WithLogInfo(false),
		zk.WithHostProvider(d), zk.WithDialer(d.dial), zk.WithEventCallback(d.observe))
	if err != nil {
		s.cancel()
		return nil, err
	}
	go s.keepAlive()
	context.AfterFunc(s.life, func() {
		s.conn.Close()
		close(s.closed)
	})
	return s, nil
}

// end stops every claim before it lets the servers remove our nodes.
func (s *session) end() {
	s.update(func(st *state) {
		st.ended = true
		s.cancel()
	})
}

func (s *session) current() state {
	st, _ := s.watch()
	return st
}

func (s *session) watch() (state, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state, s.changed
}

func (s *session) update(edit func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.state)
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *session) await(ctx context.Context, wanted func(state) bool) error {
	for ctx.Err() == nil {
		st, changed := s.watch()
		if st.ended {
			return errEnded
		}
		if wanted(st) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// roundTrip is a write that changes nothing. A server that is cut off from its
// quorum answers reads and pings for up to syncLimit ticks, but never this.
func (s *session) roundTrip() error {
	_, err := s.conn.Multi(&zk.CheckVersionRequest{Path: "/", Version: anyVersion})
	return err
}

func (s *session) keepAlive() {
	for s.await(s.life, state.connected) == nil {
		if st := s.current(); st.connected() {
			s.beat(st.socket, st.ttl)
		}
	}
}

// beat moves the deadline for as long as one connection lasts.
//
// Only the leader expires sessions. It hears of a handshake at once, but of a
// request only when it next pings our server, which it does twice a tick. So
// with beats that far apart, the ping that collects one beat precedes the reply
// to the second, and the third follows the report to the leader. Each answered
// beat thus vouches for the sending of the beat two before it.
func (s *session) beat(on *socket, ttl time.Duration) {
	defer s.hangUp(on)
	for vouched, next := on.opened, on.opened; ; {
		sent := time.Now()
		if s.roundTrip() != nil || s.current().socket != on {
			return
		}
		s.update(func(st *state) { st.deadline = vouched.Add(lease.Validity(ttl)) })
		vouched, next = next, sent
		pause, cancel := context.WithTimeout(s.life, max(s.tick/2, ttl/10-time.Since(sent)))
		_ = s.await(pause, func(st state) bool { return st.socket != on }) // the next beat finds out
		cancel()
	}
}

// hangUp makes the library move on to the next server, unless it is closing the session.
func (s *session) hangUp(on *socket) {
	s.update(func(st *state) {
		if st.socket == on && !st.ended {
			st.socket = nil
			_ = on.Close()
		}
	})
}
