package flawed

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
	"github.com/lockpick/lockpick/locks/sqllock"
)

var mysqlNamedPooled = variant(sqllock.NamedKind, "mysql-named-pooled",
	"RELEASE_LOCK on another connection of the pool: the first one keeps the lock",
	sqllock.Opener(func(s *sqllock.Server) locks.Lock { return sqllock.NewNamed(s, pooledRelease{s.Functions(), s}) }))

type pooledRelease struct {
	sqllock.Functions
	pool *sqllock.Server
}

func (p pooledRelease) Free(ctx context.Context, _ rows.Querier, name string) error {
	return p.pool.Run(ctx, func(ctx context.Context, other rows.Querier) error { return p.Functions.Free(ctx, other, name) })
}

var mysqlNamedRollback = variant(sqllock.NamedKind, "mysql-named-rollback",
	"release by ROLLBACK, which a named lock survives",
	sqllock.Opener(func(s *sqllock.Server) locks.Lock { return sqllock.NewNamed(s, rollbackRelease{s.Functions()}) }))

type rollbackRelease struct{ sqllock.Functions }

func (rollbackRelease) Free(ctx context.Context, q rows.Querier, _ string) error {
	_, err := q.ExecContext(ctx, "ROLLBACK")
	return err
}

var sqlTableNaive = func() locks.Kind {
	kind := variant(sqllock.TableKind, "sql-table-naive",
		"a row that never expires, released by a DELETE that ignores its owner",
		func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
			cleanup, err := cfg.Bool("cleanup")
			if err != nil {
				return nil, err
			}
			if !cleanup {
				cfg.TTL = forever
			}
			return sqllock.TableOpener(func(t *sqllock.Table) {
				t.Free = `DELETE FROM lockpick_locks WHERE name = ? AND ? <> ''` // any owner will do
			})(ctx, cfg)
		})
	// The counter goes with the row.
	kind.Caps = slices.DeleteFunc(slices.Clone(kind.Caps), func(c locks.Cap) bool { return c == locks.CapToken })
	return withParam(kind, "cleanup", "true makes a rival clear away a row that is older than the TTL")
}()

var sqlTableClientClock = variant(sqllock.TableKind, "sql-table-client-clock",
	"expiry by each client's own clock: one that is ahead takes a live lock",
	sqllock.TableOpener(func(t *sqllock.Table) {
		t.Now = func() string { return strconv.FormatInt(time.Now().UnixMicro(), 10) }
	}))

var sqlForShare = variant(sqllock.RowKind, "sql-for-share",
	"a shared row lock: every reader gets it, and their updates deadlock",
	sqllock.Opener(func(s *sqllock.Server) locks.Lock {
		return sqllock.Row{Server: s, Clause: s.Pick("LOCK IN SHARE MODE", "FOR SHARE")}
	}))

var unlockBeforeCommit = func() locks.Kind {
	kind := variant(sqllock.NamedKind, "unlock-before-commit",
		"a named lock released inside the transaction: the next holder reads before the commit",
		sqllock.Opener(func(s *sqllock.Server) locks.Lock { return transactional{sqllock.NewNamed(s, s.Functions())} }))
	kind.Backends, kind.Caps = sqllock.RowKind.Backends, append(slices.Clone(kind.Caps), locks.CapStore)
	return kind
}()

// transactional is a method under @Transactional that locks and unlocks in its body.
type transactional struct{ *sqllock.Named }

func (t transactional) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	grant, err := t.Named.Acquire(ctx, req)
	if err != nil {
		return nil, err
	}
	tx, err := t.Begin(ctx)
	if err != nil {
		return nil, errors.Join(err, grant.Release(ctx))
	}
	return uncommitted{grant, tx}, nil
}

type uncommitted struct {
	locks.Grant
	*sqllock.Tx
}

func (u uncommitted) Release(ctx context.Context) error {
	if !u.Pending() {
		_ = u.Commit(ctx) // nobody will ask for it, and there is nothing to lose
	}
	return u.Grant.Release(ctx)
}
