package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

type shop struct {
	db    *sql.DB
	redis *redis.Client
	ttl   time.Duration
}

var errSoldOut = errors.New("sold out")

var checkouts = map[string]func(*shop, context.Context) error{
	// These are broken.
	"no-lock":              (*shop).noLock,
	"read-before-lock":     (*shop).readBeforeLock,
	"unlock-before-commit": (*shop).unlockBeforeCommit,
	"lease":                (*shop).lease,
	"retry":                (*shop).retry,
	// These are mended.
	"conditional": (*shop).conditional,
	"for-update":  (*shop).forUpdate,
}

const readStock = `SELECT n FROM stock WHERE id = 1`

func (s *shop) noLock(ctx context.Context) error {
	return s.transaction(ctx, func(tx *sql.Tx) error { return sellIfAny(ctx, tx, readStock) })
}

// readBeforeLock acts on what was true before it had the lock.
func (s *shop) readBeforeLock(ctx context.Context) error {
	if err := inStock(s.db.QueryRowContext(ctx, readStock)); err != nil {
		return err
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return s.transaction(ctx, func(tx *sql.Tx) error { return sell(ctx, tx) })
}

// unlockBeforeCommit lets the next holder read the stock while the sale is not yet to be seen.
func (s *shop) unlockBeforeCommit(ctx context.Context) error {
	return s.transaction(ctx, func(tx *sql.Tx) error {
		unlock, err := s.lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		return sellIfAny(ctx, tx, readStock)
	})
}

// lease does everything in the right order, but writes even if its lease has ended meanwhile.
func (s *shop) lease(ctx context.Context) error {
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return s.noLock(ctx)
}

// retry takes an error from COMMIT to mean that nothing was committed.
func (s *shop) retry(ctx context.Context) error {
	if err := s.conditional(ctx); err == nil || errors.Is(err, errSoldOut) {
		return err
	}
	return s.conditional(ctx)
}

// conditional lets the database decide, in one step. It needs no lock.
func (s *shop) conditional(ctx context.Context) error {
	return s.transaction(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `UPDATE stock SET n = n - 1 WHERE id = 1 AND n > 0`)
		if err != nil {
			return err
		}
		if sold, _ := result.RowsAffected(); sold == 0 {
			return errSoldOut
		}
		return order(ctx, tx)
	})
}

// forUpdate holds the row's own lock, which ends only with the transaction.
func (s *shop) forUpdate(ctx context.Context) error {
	return s.transaction(ctx, func(tx *sql.Tx) error { return sellIfAny(ctx, tx, readStock+` FOR UPDATE`) })
}

func (s *shop) transaction(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func inStock(row *sql.Row) error {
	var n int
	if err := row.Scan(&n); err != nil || n > 0 {
		return err
	}
	return errSoldOut
}

func sellIfAny(ctx context.Context, tx *sql.Tx, read string) error {
	if err := inStock(tx.QueryRowContext(ctx, read)); err != nil {
		return err
	}
	return sell(ctx, tx)
}

func sell(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, `UPDATE stock SET n = n - 1 WHERE id = 1`); err != nil {
		return err
	}
	return order(ctx, tx)
}

func order(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO orders (item) VALUES (1)`)
	return err
}
