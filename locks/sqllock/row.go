package sqllock

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/rows"
)

// Row locks the protected row itself, in the transaction that then changes it.
// Whatever takes the lock away also undoes the holder's writes.
type Row struct {
	*Server
	Clause string // such as FOR UPDATE
}

// Acquire waits in the server's queue.
func (r Row) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	return queue(ctx, req.Wait, func(ctx context.Context, wait time.Duration, doubt *lease.Doubt) (locks.Grant, error) {
		tx, err := r.Begin(ctx)
		if err != nil {
			return nil, err
		}
		err = tx.session.Run(ctx, wait, func(ctx context.Context, q rows.Querier) error { return r.take(ctx, q, req.Key, wait) })
		if err != nil {
			_ = tx.rollback(ctx) // if that fails, the connection is closed
			return nil, err
		}
		return &rowGrant{Tx: tx, doubt: doubt}, nil
	})
}

func (r Row) take(ctx context.Context, q rows.Querier, key string, wait time.Duration) error {
	query := `name FROM lockpick_records WHERE name = ? ` + r.Clause
	switch {
	case wait == 0:
		query = `SELECT ` + query + ` NOWAIT`
	case r.Dialect == rows.MySQL:
		// InnoDB's own timeout is in whole seconds. MariaDB reads the first comment, and MySQL the second.
		query = fmt.Sprintf(`/*M! SET STATEMENT max_statement_time = %.3f FOR */ SELECT /*+ MAX_EXECUTION_TIME(%d) */ %s`,
			wait.Seconds(), wait.Milliseconds(), query)
	default:
		if _, err := q.ExecContext(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = %d`, wait.Milliseconds())); err != nil {
			return err
		}
		query = `SELECT ` + query
	}
	err := q.QueryRowContext(ctx, r.Bind(query), key).Scan(new(string))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return fmt.Errorf("%w: lockpick_records has no row %q to lock", locks.ErrRejected, key)
	case err == nil && wait > 0 && r.Dialect == rows.Postgres:
		_, err = q.ExecContext(ctx, `SET LOCAL lock_timeout TO DEFAULT`) // for the holder's own statements
	}
	return err
}

type rowGrant struct {
	*Tx
	doubt    *lease.Doubt
	released atomic.Bool
}

// Held needs only an answer: after any error the transaction's session has ended.
// It waits for a Do to end, since MySQL answers on after a deadlock has freed the row.
func (g *rowGrant) Held(ctx context.Context) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.session.Run(ctx, 0, exec("SELECT 1")) == nil
}

// Release commits.
func (g *rowGrant) Release(ctx context.Context) error {
	if g.released.Swap(true) {
		return locks.ErrLost
	}
	return g.doubt.Qualify(g.Commit(ctx))
}
