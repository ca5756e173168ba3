package sqllock

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
)

// Each step of a Table is one statement, so no client can stall inside a
// transaction. {now} and {ttl} are in microseconds.
const (
	takeRowPostgres = `INSERT INTO lockpick_locks AS held (name, owner, expires, token) VALUES (?, ?, {now} + {ttl}, 1)
		ON CONFLICT (name) DO UPDATE SET owner = EXCLUDED.owner, expires = EXCLUDED.expires, token = held.token + 1
		WHERE held.expires <= {now} RETURNING token`
	// MySQL assigns from left to right, so the column that decides comes last.
	takeRowMySQL = `INSERT INTO lockpick_locks (name, owner, expires, token) VALUES (?, ?, {now} + {ttl}, LAST_INSERT_ID(1))
		ON DUPLICATE KEY UPDATE
			token   = IF(expires <= {now}, LAST_INSERT_ID(token + 1), token),
			owner   = IF(expires <= {now}, VALUES(owner), owner),
			expires = IF(expires <= {now}, VALUES(expires), expires)`
	renewRow = `UPDATE lockpick_locks SET expires = {now} + {ttl} WHERE name = ? AND owner = ? AND expires > {now}`
	// The row stays, because it counts the tokens.
	freeRow = `UPDATE lockpick_locks SET expires = 0 WHERE name = ? AND owner = ? AND expires > {now}`
)

// Statements is the SQL of a Table.
type Statements struct {
	// Now returns an expression for the microseconds since 1970.
	Now func() string
	// Free is the release. Its arguments are the name and the owner.
	Free string

	dialect rows.Dialect
	ttl     time.Duration
}

func newStatements(d rows.Dialect, ttl time.Duration) Statements {
	// Both are the time when the statement began, in any time zone.
	now := d.Pick(`TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))`,
		`(extract(epoch FROM statement_timestamp()) * 1000000)::bigint`)
	return Statements{Now: func() string { return now }, Free: freeRow, dialect: d, ttl: ttl}
}

// createTable takes a lock on PostgreSQL, where two IF NOT EXISTS at once can collide.
func createTable(ctx context.Context, d rows.Dialect, q rows.Querier) error {
	_, err := q.ExecContext(ctx, d.Pick("", `SELECT pg_advisory_xact_lock(hashtext('lockpick_locks'), 0);`)+`
		CREATE TABLE IF NOT EXISTS lockpick_locks (
			name    VARCHAR(64) PRIMARY KEY,
			owner   VARCHAR(64) NOT NULL,
			expires BIGINT NOT NULL,
			token   BIGINT NOT NULL)`)
	return err
}

func (s Statements) fill(statement string) string {
	ttl := strconv.FormatInt(s.ttl.Microseconds(), 10)
	return s.dialect.Bind(strings.NewReplacer("{now}", s.Now(), "{ttl}", ttl).Replace(statement))
}

// take claims the row if it is new or has expired, or returns locks.ErrBusy.
func (s Statements) take(ctx context.Context, q rows.Querier, name, owner string) (token uint64, err error) {
	if s.dialect == rows.Postgres {
		err := q.QueryRowContext(ctx, s.fill(takeRowPostgres), name, owner).Scan(&token)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, locks.ErrBusy
		}
		return token, err
	}
	result, err := q.ExecContext(ctx, s.fill(takeRowMySQL), name, owner)
	if err := changedOr(locks.ErrBusy, result, err); err != nil {
		return 0, err
	}
	id, err := result.LastInsertId()
	return uint64(id), err
}

// change runs a statement on the owner's row, or returns locks.ErrLost.
func (s Statements) change(ctx context.Context, q rows.Querier, statement, name, owner string) error {
	result, err := q.ExecContext(ctx, s.fill(statement), name, owner)
	return changedOr(locks.ErrLost, result, err)
}

func changedOr(unchanged error, result sql.Result, err error) error {
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return err
	}
	return unchanged
}
