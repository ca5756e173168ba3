package sqllock

import (
	"context"

	"github.com/lockpick/lockpick/locks"
)

var (
	both     = []string{"mysql", "postgres"}
	postgres = []string{"postgres", "pgbouncer"}
	params   = map[string]string{"timeout": "how long to wait for the server at each step (default 2s)"}

	// A lock that lasts as long as its connection needs no renewing, which is what CapRenews promises.
	namedCaps    = []locks.Cap{locks.CapRenews, locks.CapConnection, locks.CapReentrant, locks.CapTry, locks.CapConcurrent, locks.CapCancel}
	locklessCaps = []locks.Cap{locks.CapStore, locks.CapLockless, locks.CapConcurrent}

	openNamed = Opener(func(s *Server) locks.Lock { return NewNamed(s, s.Functions()) })
)

// Kinds lists the reference locks.
var Kinds = []locks.Kind{NamedKind, AdvisoryKind, TransactionKind, TableKind, RowKind, OptimisticKind, AtomicKind}

// NamedKind describes a Named on MySQL.
var NamedKind = locks.Kind{
	Name:     "mysql-named",
	Summary:  "GET_LOCK and RELEASE_LOCK on a pinned connection",
	Backends: []string{"mysql"},
	Caps:     namedCaps,
	Params:   params,
	Open:     openNamed,
}

// AdvisoryKind describes a Named on PostgreSQL.
var AdvisoryKind = locks.Kind{
	Name:     "postgres-advisory",
	Summary:  "a session advisory lock on a pinned connection",
	Backends: postgres,
	Caps:     namedCaps,
	Params:   params,
	Open:     openNamed,
}

// TransactionKind describes a Named on PostgreSQL that a pooler in transaction mode cannot break.
var TransactionKind = locks.Kind{
	Name:     "postgres-advisory-xact",
	Summary:  "a transaction's advisory lock, released by the commit; safe behind a pooler",
	Backends: []string{"pgbouncer", "postgres"},
	Caps:     []locks.Cap{locks.CapRenews, locks.CapConnection, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params:   params,
	Open:     Opener(func(s *Server) locks.Lock { return unshared{NewNamed(s, transactional{exclusiveAdvisory})} }),
}

// ReadWriteKind describes a Named on PostgreSQL that has readers.
var ReadWriteKind = locks.Kind{
	Name:     "postgres-advisory-rwlock",
	Summary:  "shared and exclusive session advisory locks, on a pinned connection",
	Backends: postgres,
	Caps:     append([]locks.Cap{locks.CapShared}, namedCaps...),
	Params:   params,
	Open:     openNamed,
}

// TableKind describes a Table.
var TableKind = locks.Kind{
	Name:     "sql-table",
	Summary:  "a row with an owner, an expiry by the database's clock and a token counter",
	Backends: []string{"mysql", "postgres", "pgbouncer"},
	Caps:     []locks.Cap{locks.CapToken, locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params:   params,
	Open:     TableOpener(func(*Table) {}),
}

// RowKind describes a Row.
var RowKind = locks.Kind{
	Name:     "sql-for-update",
	Summary:  "SELECT FOR UPDATE on the protected row, released by the commit",
	Backends: both,
	Caps:     []locks.Cap{locks.CapStore, locks.CapRenews, locks.CapConnection, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params:   params,
	Open:     Opener(func(s *Server) locks.Lock { return Row{s, "FOR UPDATE"} }),
}

// OptimisticKind describes a version column in place of a lock.
var OptimisticKind = locks.Kind{
	Name:     "sql-optimistic",
	Summary:  "no lock: write if the version is unchanged, or else read again",
	Backends: both,
	Caps:     locklessCaps,
	Params:   params,
	Open:     Opener(func(s *Server) locks.Lock { return lockless{s, (*Server).optimistic} }),
}

// AtomicKind describes a conditional UPDATE in place of a lock.
var AtomicKind = locks.Kind{
	Name:     "sql-atomic",
	Summary:  "no lock: one UPDATE that checks the stock and does the sum",
	Backends: both,
	Caps:     locklessCaps,
	Params:   params,
	Open:     Opener(func(s *Server) locks.Lock { return lockless{s, (*Server).atomic} }),
}

// Opener returns the Open function of a lock that needs only a Server.
func Opener(lock func(*Server) locks.Lock) func(context.Context, locks.Config) (locks.Lock, error) {
	return func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		server, err := Connect(ctx, cfg)
		if err != nil {
			return nil, err
		}
		return lock(server), nil
	}
}

// TableOpener returns the Open function of a Table with the given changes.
func TableOpener(change func(*Table)) func(context.Context, locks.Config) (locks.Lock, error) {
	return func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		table, err := OpenTable(ctx, cfg)
		if err != nil {
			return nil, err
		}
		change(table)
		return table, nil
	}
}
