// Package sqllock holds the locks on MySQL, MariaDB and PostgreSQL: Named, Table,
// Row, and two ways to do without a lock. All of them talk through a Session.
package sqllock

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
)

// Server is a pool of connections to the writable server.
type Server struct {
	rows.Dialect
	db      *sql.DB
	timeout time.Duration // of each step
	dialing time.Duration // of the search for a connection
	open    context.Context
	stop    context.CancelFunc
}

// Connect opens a pool, and its first connection.
func Connect(ctx context.Context, cfg locks.Config) (*Server, error) {
	dialect, dialectErr := rows.DialectOf(cfg.Backend)
	timeout, timeoutErr := cfg.Duration("timeout", 2*time.Second)
	if err := errors.Join(dialectErr, timeoutErr, cfg.CheckEndpoints("SQL")); err != nil {
		return nil, err
	}
	first := firstWritable{dialect: dialect, timeout: timeout}
	for _, addr := range cfg.Endpoints {
		connector, err := dialect.Connector(addr, cfg.Params)
		if err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", addr, err)
		}
		first.endpoints = append(first.endpoints, endpoint{connector, addr})
	}
	s := &Server{Dialect: dialect, db: sql.OpenDB(first), timeout: timeout, dialing: timeout * time.Duration(len(cfg.Endpoints))}
	s.db.SetMaxIdleConns(16)
	s.open, s.stop = context.WithCancel(context.Background())
	session, err := s.Session(ctx)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	session.Close()
	return s, nil
}

// Close also ends every session, which frees its locks.
func (s *Server) Close() error {
	s.stop()
	return s.db.Close()
}

// digest stands for a lock's name on the server. MySQL's own names stop at 64
// characters, and its comparisons can ignore case and trailing spaces.
func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:])
}

// firstWritable makes each connection to the first endpoint that answers and is
// not read-only. A replica would grant a named lock that the primary has granted too.
type firstWritable struct {
	dialect   rows.Dialect
	timeout   time.Duration
	endpoints []endpoint
}

// Each gives a row only on a writable server. Since MariaDB 12 read_only is a
// word, and as a number any word is zero.
const (
	writableMySQL    = `SELECT 1 FROM DUAL WHERE @@read_only IN ('0', 'OFF')`
	writablePostgres = `SELECT 1 WHERE current_setting('transaction_read_only') = 'off'`
)

type endpoint struct {
	driver.Connector
	addr string
}

func (f firstWritable) Driver() driver.Driver { return f.endpoints[0].Driver() }

func (f firstWritable) Connect(ctx context.Context) (driver.Conn, error) {
	var failures error
	for _, e := range f.endpoints {
		conn, err := f.connect(ctx, e)
		if err == nil {
			return conn, nil
		}
		// Not wrapped, since database/sql tries again after a driver.ErrBadConn.
		failures = errors.Join(failures, fmt.Errorf("%s: %s", e.addr, err.Error()))
	}
	return nil, failures
}

func (f firstWritable) connect(ctx context.Context, e endpoint) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	conn, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	found, err := conn.(driver.QueryerContext).QueryContext(ctx, f.dialect.Pick(writableMySQL, writablePostgres), nil)
	if err == nil {
		err = errors.Join(found.Next(make([]driver.Value, 1)), found.Close())
	}
	if err == nil {
		return conn, nil
	}
	_ = conn.Close()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the server is read-only")
	}
	return nil, err
}
