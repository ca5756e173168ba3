package rows

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/lockpick/lockpick/locks"
)

// Create makes the table. MySQL's names are binary, so that case and spaces count.
func (d Dialect) Create(ctx context.Context, q Querier) error {
	_, err := q.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS lockpick_records (
		name    `+d.Pick("VARBINARY(767)", "TEXT")+` PRIMARY KEY,
		n       BIGINT NOT NULL,
		version BIGINT NOT NULL DEFAULT 0,
		effects BIGINT NOT NULL DEFAULT 0,
		fence   BIGINT NOT NULL DEFAULT 0)`)
	return err
}

// Insert makes a key's row, unless an earlier try did.
func (d Dialect) Insert(ctx context.Context, q Querier, key string, n int64) error {
	_, err := q.ExecContext(ctx, d.Bind(`INSERT INTO lockpick_records (name, n) VALUES (?, ?) `+
		d.Pick("ON DUPLICATE KEY UPDATE n = n", "ON CONFLICT DO NOTHING")), key, n)
	return err
}

// Select returns a key's row.
func (d Dialect) Select(ctx context.Context, q Querier, key string) (r locks.Record, err error) {
	err = q.QueryRowContext(ctx, d.Bind(`SELECT n, version, effects, fence FROM lockpick_records WHERE name = ?`), key).
		Scan(&r.N, &r.Version, &r.Effects, &r.Fence)
	return r, err
}

// Do performs a read, a write or an effect, or returns locks.ErrRejected.
func (d Dialect) Do(ctx context.Context, q Querier, a locks.Action) (locks.Effect, error) {
	switch a.Verb {
	case locks.Read:
		return d.read(ctx, q, a)
	case locks.Write:
		return d.change(ctx, q, a, "n = ?", a.N)
	case locks.Apply:
		return d.change(ctx, q, a, "effects = effects + 1")
	default:
		return locks.Effect{}, fmt.Errorf("a table cannot %s", a.Verb)
	}
}

// read raises the mark first. From then on no older token can write, so what the
// SELECT finds is as good as read in the same step.
func (d Dialect) read(ctx context.Context, q Querier, a locks.Action) (locks.Effect, error) {
	if a.Fence != nil {
		const raise = `UPDATE lockpick_records SET fence = ? WHERE name = ? AND fence < ?`
		if _, err := q.ExecContext(ctx, d.Bind(raise), int64(*a.Fence), a.Key, int64(*a.Fence)); err != nil {
			return locks.Effect{}, err
		}
	}
	r, err := d.Select(ctx, q, a.Key)
	if err == nil {
		err = a.Allowed(r)
	}
	return locks.Effect{N: r.N, Version: r.Version}, err
}

// change is a single UPDATE that carries every condition, so that it needs no
// transaction, and a write held in the network holds no row lock.
func (d Dialect) change(ctx context.Context, q Querier, a locks.Action, set string, values ...any) (locks.Effect, error) {
	where, conditions := "name = ?", []any{a.Key}
	if a.Fence != nil {
		set, values = set+", fence = ?", append(values, int64(*a.Fence))
		where, conditions = where+" AND fence <= ?", append(conditions, int64(*a.Fence))
	}
	if a.CAS {
		where, conditions = where+" AND version = ?", append(conditions, a.Base)
	}
	if a.Once {
		where += " AND effects = 0"
	}
	version, err := d.Update(ctx, q, set, where, append(values, conditions...)...)
	if errors.Is(err, sql.ErrNoRows) {
		return d.explain(ctx, q, a)
	}
	return locks.Effect{N: a.N, Version: version, Base: a.Base}, err
}

// Update changes one row and returns its new version, or sql.ErrNoRows if no row
// met the condition.
func (d Dialect) Update(ctx context.Context, q Querier, set, where string, args ...any) (version int64, err error) {
	if d == Postgres {
		query := "UPDATE lockpick_records SET " + set + ", version = version + 1 WHERE " + where + " RETURNING version"
		err = q.QueryRowContext(ctx, d.Bind(query), args...).Scan(&version)
		return version, err
	}
	// MySQL has no RETURNING, but sends back the argument of LAST_INSERT_ID.
	result, err := q.ExecContext(ctx, "UPDATE lockpick_records SET "+set+", version = LAST_INSERT_ID(version + 1) WHERE "+where, args...)
	if err != nil {
		return 0, err
	}
	if changed, err := result.RowsAffected(); err != nil || changed == 0 {
		return 0, errors.Join(err, sql.ErrNoRows)
	}
	return result.LastInsertId()
}

// explain says why an UPDATE met no row. Whatever it finds, nothing was changed.
func (d Dialect) explain(ctx context.Context, q Querier, a locks.Action) (locks.Effect, error) {
	r, err := d.Select(ctx, q, a.Key)
	if err != nil {
		return locks.Effect{}, fmt.Errorf("%w: no row met the conditions", locks.ErrRejected)
	}
	if err := a.Allowed(r); err != nil {
		return locks.Effect{}, err
	}
	if a.Once {
		return locks.Effect{N: r.N, Version: r.Version, Base: a.Base, Duplicate: true}, nil
	}
	return locks.Effect{}, fmt.Errorf("%w: another transaction changed the row", locks.ErrRejected)
}
