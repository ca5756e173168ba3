package scenarios

import (
	"context"
	"database/sql"
	"slices"
	"sync"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/link"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads/store"
)

const inMemory = "memory"

func storages() []string { return append([]string{inMemory}, texts(rows.Dialects)...) }

// startStorage finds or starts the database that holds the store.
func (s *session) startStorage(ctx context.Context) error {
	switch s.plan.Storage {
	case inMemory:
		return nil
	case s.plan.Backend:
		s.storage = s.cluster
		return nil
	}
	backend, err := backends.Find(s.plan.Storage)
	if err != nil {
		return err
	}
	cfg := s.cluster.Config
	cfg.Backend, cfg.Nodes, cfg.Prefix, cfg.Logs = backend, 1, nemesis.Store+"-", s.logs
	if s.storage, err = cluster.Start(ctx, cfg); err != nil {
		return err
	}
	s.closers = append(s.closers, s.storage.Close)
	s.dependOn(s.storage)
	return nil
}

func (s *session) servers() []history.Server {
	if s.storage == nil || s.storage == s.cluster {
		return Describe(s.cluster)
	}
	return slices.Concat(Describe(s.cluster), Describe(s.storage))
}

// storeAccess gives a client its way to the store, and the links that this takes.
type storeAccess func(client string) (locks.Storer, []*link.Link, error)

func (s *session) openStore(ctx context.Context) (store.Store, storeAccess, error) {
	if s.storage == nil {
		memory := store.NewMemory()
		return memory, func(string) (locks.Storer, []*link.Link, error) { return memory, nil, nil }, nil
	}
	db := &database{cluster: s.storage, dialect: rows.Dialect(s.plan.Storage), pools: map[*cluster.Node]*sql.DB{}}
	_, db.params = s.storage.Service.(cluster.Introducer).Introduce(nil)
	s.closers = append(s.closers, db.close)
	err := db.onPrimary(ctx, func(ctx context.Context, q rows.Querier) error { return db.dialect.Create(ctx, q) })
	return db, func(client string) (locks.Storer, []*link.Link, error) {
		l, err := link.Open(client, nemesis.Store, s.storage.Servers[0].Port.Addr())
		if err != nil {
			return nil, nil, err
		}
		s.closers = append(s.closers, l.Close)
		pool, err := db.dialect.Open(l.Addr(), db.params)
		if err != nil {
			return nil, nil, err
		}
		s.closers = append(s.closers, func() { _ = pool.Close() })
		return store.Table{Dialect: db.dialect, DB: pool}, []*link.Link{l}, nil
	}, err
}

// database is the runner's own way to a SQL store, past every link.
type database struct {
	cluster *cluster.Cluster
	dialect rows.Dialect
	params  map[string]string

	mu    sync.Mutex
	pools map[*cluster.Node]*sql.DB
}

// onPrimary repeats an idempotent query until the node that takes writes answers it.
func (d *database) onPrimary(ctx context.Context, query func(context.Context, rows.Querier) error) error {
	return d.cluster.Await(ctx, "the store's database", func(ctx context.Context) error {
		primary, err := d.cluster.Leader(ctx)
		if err != nil {
			return err
		}
		pool, err := d.pool(primary)
		if err != nil {
			return err
		}
		return query(ctx, pool)
	})
}

func (d *database) pool(n *cluster.Node) (_ *sql.DB, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pools[n] == nil {
		pool, err := d.dialect.Open(n.Port.Addr(), d.params)
		if err != nil {
			return nil, err
		}
		pool.SetMaxOpenConns(2)
		d.pools[n] = pool
	}
	return d.pools[n], nil
}

func (d *database) Setup(ctx context.Context, key string, n int64) error {
	return d.onPrimary(ctx, func(ctx context.Context, q rows.Querier) error { return d.dialect.Insert(ctx, q, key, n) })
}

func (d *database) Final(ctx context.Context, key string) (r locks.Record, err error) {
	err = d.onPrimary(ctx, func(ctx context.Context, q rows.Querier) (err error) {
		r, err = d.dialect.Select(ctx, q, key)
		return err
	})
	return r, err
}

func (d *database) close() {
	for _, pool := range d.pools {
		_ = pool.Close() // every query has been answered
	}
}
