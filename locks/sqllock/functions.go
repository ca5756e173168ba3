package sqllock

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
)

// Functions returns the server's own Functions.
func (s *Server) Functions() Functions {
	if s.Dialect == rows.MySQL {
		return getLock{}
	}
	return exclusiveAdvisory
}

// getLock is MySQL's named lock.
type getLock struct{}

// Take fails to scan a NULL, which is GET_LOCK's answer to an error.
func (getLock) Take(ctx context.Context, q rows.Querier, name string, wait time.Duration) error {
	return yesOr(locks.ErrBusy, q.QueryRowContext(ctx, `SELECT GET_LOCK(?, ?)`, digest(name), wait.Seconds()))
}

func (getLock) Check(ctx context.Context, q rows.Querier, name string) error {
	return yesOr(locks.ErrLost, q.QueryRowContext(ctx, `SELECT IS_USED_LOCK(?) <=> CONNECTION_ID()`, digest(name)))
}

func (getLock) Free(ctx context.Context, q rows.Querier, name string) error {
	return yesOr(locks.ErrLost, q.QueryRowContext(ctx, `SELECT RELEASE_LOCK(?) <=> 1`, digest(name)))
}

// advisory is PostgreSQL's advisory lock, at the level of the session.
type advisory struct {
	suffix string // of its functions
	mode   string // in pg_locks
}

var exclusiveAdvisory, sharedAdvisory = advisory{"", "ExclusiveLock"}, advisory{"_shared", "ShareLock"}

func (a advisory) Take(ctx context.Context, q rows.Querier, name string, wait time.Duration) error {
	if wait == 0 { // as a lock_timeout, that would mean for ever
		return yesOr(locks.ErrBusy, q.QueryRowContext(ctx, `SELECT pg_try_advisory_lock`+a.suffix+`($1)`, number(name)))
	}
	_, err := q.ExecContext(ctx, `SELECT pg_advisory_lock`+a.suffix+`($1) FROM set_config('lock_timeout', $2, true)`,
		number(name), strconv.FormatInt(wait.Milliseconds(), 10))
	if !errors.Is(classify(err), locks.ErrBusy) {
		return err
	}
	// The timeout can fire just after the grant, and no error undoes a session's lock.
	if err := a.Check(ctx, q, name); !errors.Is(err, locks.ErrLost) {
		return err
	}
	return locks.ErrBusy
}

func (a advisory) Check(ctx context.Context, q rows.Querier, name string) error {
	return yesOr(locks.ErrLost, q.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_locks
		WHERE locktype = 'advisory' AND pid = pg_backend_pid() AND granted AND mode = '`+a.mode+`'
		AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1)`, number(name)))
}

func (a advisory) Free(ctx context.Context, q rows.Querier, name string) error {
	return yesOr(locks.ErrLost, q.QueryRowContext(ctx, `SELECT pg_advisory_unlock`+a.suffix+`($1)`, number(name)))
}

// transactional is the same lock at the level of a transaction, for which a pooler keeps one connection to the server.
type transactional struct{ advisory }

// Take never waits on the server, where it would keep a pooler's connection from the holder.
func (transactional) Take(ctx context.Context, q rows.Querier, name string, _ time.Duration) error {
	if _, err := q.ExecContext(ctx, "BEGIN"); err != nil {
		return err
	}
	err := yesOr(locks.ErrBusy, q.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock($1)`, number(name)))
	if errors.Is(err, locks.ErrBusy) {
		if _, failed := q.ExecContext(ctx, "ROLLBACK"); failed != nil {
			return ending(failed)
		}
		return err
	}
	return ending(err)
}

func (transactional) Free(ctx context.Context, q rows.Querier, _ string) error {
	_, err := q.ExecContext(ctx, "COMMIT")
	return ending(err)
}

// ending hides what sort of error one is, so that even a refusal ends its session, and the transaction with it.
func ending(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(err.Error())
}

// unshared gives each grant a connection of its own.
type unshared struct{ *Named }

func (u unshared) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	req.Owner = ""
	return u.Named.Acquire(ctx, req)
}

// number stands for a name, since advisory locks have 64-bit keys.
func number(name string) int64 {
	sum := sha256.Sum256([]byte(name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func yesOr(no error, answer *sql.Row) error {
	var yes bool
	if err := answer.Scan(&yes); err != nil || yes {
		return err
	}
	return no
}
