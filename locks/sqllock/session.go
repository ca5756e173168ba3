package sqllock

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
)

// errUnsent marks a step that surely never reached the server.
var errUnsent = errors.New("no connection")

// Step is a few statements on one connection.
type Step func(ctx context.Context, q rows.Querier) error

// Session is one connection, kept out of the pool. Unlike a *sql.DB, it never
// sends a statement again, or on another connection.
type Session struct {
	timeout time.Duration
	unwatch func() bool
	ended   atomic.Bool

	mu   sync.Mutex
	conn *sql.Conn
}

// Session takes a connection from the pool.
func (s *Server) Session(ctx context.Context) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, s.dialing)
	defer cancel()
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnsent, err)
	}
	session := &Session{timeout: s.timeout, conn: conn}
	session.mu.Lock()
	defer session.mu.Unlock()
	session.unwatch = context.AfterFunc(s.open, session.Abort)
	return session, nil
}

// Run performs a step on any connection of the pool.
func (s *Server) Run(ctx context.Context, step Step) error {
	session, err := s.Session(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Run(ctx, 0, step)
}

// Run performs a step that may wait on the server for so long. Cancellation does
// not cut it short, since that would close the connection and leave the outcome
// open. After any error but a refusal the connection may hold anything, so the
// session ends, and from then on answers locks.ErrLost.
func (s *Session) Run(ctx context.Context, wait time.Duration, step Step) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended.Load() {
		return locks.ErrLost
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wait+s.timeout)
	defer cancel()
	err := classify(step(ctx, s.conn))
	if err != nil && !refused(err) {
		s.end(s.disconnect)
	}
	return err
}

// Close returns the connection to the pool. It must hold no lock and no transaction.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(s.conn.Close)
}

// Abort closes the connection, at which the server frees its locks and rolls back.
func (s *Session) Abort() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(s.disconnect)
}

func (s *Session) end(how func() error) {
	if !s.ended.Swap(true) {
		s.unwatch()
		_ = how() // it fails only if the connection is gone already
	}
}

func (s *Session) disconnect() error {
	return s.conn.Raw(func(any) error { return driver.ErrBadConn })
}
