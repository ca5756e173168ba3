package runner

import (
	"context"
	"database/sql"
	"slices"
	"sync"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads/store"
)

// startStorage finds or starts the database that holds the store.
func (r *run) startStorage(ctx context.Context) error {
	switch r.plan.Storage {
	case scenarios.InMemory:
		return nil
	case r.plan.Backend:
		r.storage = r.Cluster
		return nil
	}
	backend, err := backends.Find(r.plan.Storage)
	if err != nil {
		return err
	}
	cfg := r.Cluster.Config
	cfg.Backend, cfg.Nodes, cfg.Prefix, cfg.Logs = backend, 1, nemesis.Store+"-", r.logs()
	if r.storage, err = cluster.Start(ctx, cfg); err != nil {
		return err
	}
	r.closers = append(r.closers, r.storage.Close)
	r.dependOn(r.storage)
	return nil
}

func (r *run) servers() []history.Server {
	if r.Deployment != nil {
		return r.Deployment.Servers()
	}
	if r.storage == nil || r.storage == r.Cluster {
		return Describe(r.Cluster)
	}
	return slices.Concat(Describe(r.Cluster), Describe(r.storage))
}

// storeAccess gives a client its way to the store, and the links that this takes.
type storeAccess func(client string) (locks.Storer, []*wire.Link, error)

func (r *run) openStore(ctx context.Context) (store.Store, storeAccess, error) {
	if r.storage == nil {
		memory := store.NewMemory()
		return memory, func(string) (locks.Storer, []*wire.Link, error) { return memory, nil, nil }, nil
	}
	db := &database{cluster: r.storage, dialect: rows.Dialect(r.plan.Storage), pools: map[*cluster.Node]*sql.DB{}}
	var err error
	if _, db.params, err = r.storage.Service.(cluster.Introducer).Introduce(nil); err != nil {
		return nil, nil, err
	}
	r.closers = append(r.closers, db.close)
	err = db.onPrimary(ctx, func(ctx context.Context, q rows.Querier) error { return db.dialect.Create(ctx, q) })
	return db, func(client string) (locks.Storer, []*wire.Link, error) {
		l, err := wire.Open(client, nemesis.Store, r.storage.Servers[0].Port.Addr(), r.storage.Backend.Codec)
		if err != nil {
			return nil, nil, err
		}
		l.Observe(r.commands)
		r.closers = append(r.closers, l.Close)
		pool, err := db.dialect.Open(l.Addr(), db.params)
		if err != nil {
			return nil, nil, err
		}
		r.closers = append(r.closers, func() { _ = pool.Close() })
		return store.Table{Dialect: db.dialect, DB: pool}, []*wire.Link{l}, nil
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
