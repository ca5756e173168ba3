package sqllock

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
)

var errSoldOut = fmt.Errorf("%w: the number would fall below zero", locks.ErrRejected)

// lockless lets everyone in, and leaves it to each change to keep the data right.
// It is its own grant.
type lockless struct {
	*Server
	change func(*Server, context.Context, locks.Action) (locks.Effect, error)
}

func (l lockless) Acquire(context.Context, locks.Request) (locks.Grant, error) { return l, nil }

func (lockless) Held(context.Context) bool { return true }

func (lockless) Release(context.Context) error { return nil }

func (l lockless) Do(ctx context.Context, a locks.Action) (effect locks.Effect, err error) {
	if a.Verb == locks.Read {
		return l.do(ctx, a)
	}
	// Nothing keeps a rival out between an effect and its marker, so the effect guards itself.
	a.Once = a.Verb == locks.Apply
	if effect, err = l.change(l.Server, ctx, a); err != nil && !unanswered(err) {
		err = rejection(err)
	}
	return effect, err
}

func (s *Server) do(ctx context.Context, a locks.Action) (effect locks.Effect, err error) {
	err = s.Run(ctx, func(ctx context.Context, q rows.Querier) (err error) {
		effect, err = s.Do(ctx, q, a)
		return err
	})
	return effect, err
}

// optimistic writes only if the version is the one that was read. If not, it
// reads again and works the change out anew.
func (s *Server) optimistic(ctx context.Context, a locks.Action) (locks.Effect, error) {
	a.CAS = true
	for retries := int64(0); ; retries++ {
		effect, err := s.do(ctx, a)
		if !errors.Is(err, locks.ErrRejected) {
			effect.Retries = retries
			return effect, err
		}
		found, err := s.do(ctx, locks.Action{Verb: locks.Read, Key: a.Key})
		if err != nil {
			return locks.Effect{}, rejection(err)
		}
		if a.Base = found.Version; a.By != 0 {
			if a.N = found.N + a.By; a.N < 0 {
				return locks.Effect{}, errSoldOut
			}
		}
	}
}

// atomic has the server do the sum, on the row as it is then.
func (s *Server) atomic(ctx context.Context, a locks.Action) (effect locks.Effect, err error) {
	if a.By == 0 {
		effect, err = s.do(ctx, a)
	} else {
		err = s.Run(ctx, func(ctx context.Context, q rows.Querier) (err error) {
			effect, err = s.add(ctx, q, a)
			return err
		})
	}
	if err == nil && !effect.Duplicate {
		effect.Base = effect.Version - 1
	}
	return effect, err
}

func (s *Server) add(ctx context.Context, q rows.Querier, a locks.Action) (e locks.Effect, err error) {
	where, args, unmet := `name = ? AND n + ? >= 0`, []any{a.By, a.Key, a.By}, errSoldOut
	if a.CAS {
		where, args = where+` AND version = ?`, append(args, a.Base)
		unmet = fmt.Errorf("%w, or the version is no longer %d", errSoldOut, a.Base)
	}
	if s.Dialect == rows.Postgres {
		query := `UPDATE lockpick_records SET n = n + ?, version = version + 1 WHERE ` + where + ` RETURNING n, version`
		err = q.QueryRowContext(ctx, s.Bind(query), args...).Scan(&e.N, &e.Version)
	} else if e.Version, err = s.Update(ctx, q, `n = (@written := n + ?)`, where, args...); err == nil {
		err = q.QueryRowContext(ctx, `SELECT @written`).Scan(&e.N) // the row itself may have changed again
	}
	if errors.Is(err, sql.ErrNoRows) {
		return e, unmet
	}
	return e, err
}
