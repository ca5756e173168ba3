package sqllock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/rows"
)

// Table is a lease in a row of its own, which outlives any connection.
type Table struct {
	*Server
	Statements
}

// OpenTable connects, and creates the table if it is missing.
func OpenTable(ctx context.Context, cfg locks.Config) (*Table, error) {
	const minTTL = 10 * time.Millisecond // leaves a lease after the drift allowance
	if cfg.TTL < minTTL {
		return nil, fmt.Errorf("a TTL of %v is too short: give at least %v", cfg.TTL, minTTL)
	}
	server, err := Connect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := createTable(ctx, server.Dialect, server.db); err != nil {
		return nil, errors.Join(fmt.Errorf("creating lockpick_locks: %w", err), server.Close())
	}
	return &Table{server, newStatements(server.Dialect, cfg.TTL)}, nil
}

// Acquire polls until the row is ours or the wait is over.
func (t *Table) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	return lease.Retry(ctx, req.Wait, nil, func(ctx context.Context, doubt *lease.Doubt) (locks.Grant, error) {
		g := &tableGrant{table: t, name: digest(req.Key), owner: rand.Text(), doubt: doubt}
		err := t.Run(ctx, g.take)
		switch {
		case err == nil && g.lease.Valid():
			return g, nil
		case err != nil && !unanswered(err):
			return nil, err
		}
		// The row may be ours. If it is not, an unanswered take may be on its way still.
		freed := t.Run(context.WithoutCancel(ctx), g.free)
		if err == nil {
			if err = lease.ErrLate; errors.Is(freed, locks.ErrLost) {
				return nil, err
			}
		}
		if freed != nil {
			doubt.Raise(err)
		}
		return nil, err
	})
}

type tableGrant struct {
	table       *Table
	name, owner string
	token       uint64
	lease       *lease.Lease
	doubt       *lease.Doubt
}

func (g *tableGrant) Token() uint64 { return g.token }

func (g *tableGrant) Held(context.Context) bool { return g.lease.Valid() }

func (g *tableGrant) Extend(ctx context.Context) error {
	return g.lease.Extend(ctx, func(ctx context.Context) error { return g.table.Run(ctx, g.renew) })
}

func (g *tableGrant) Release(ctx context.Context) error {
	g.lease.End()
	return g.doubt.Qualify(g.table.Run(ctx, g.free))
}

func (g *tableGrant) take(ctx context.Context, q rows.Querier) (err error) {
	g.lease = lease.New(time.Now(), g.table.ttl)
	g.token, err = g.table.take(ctx, q, g.name, g.owner)
	return err
}

func (g *tableGrant) renew(ctx context.Context, q rows.Querier) error {
	return g.table.change(ctx, q, renewRow, g.name, g.owner)
}

func (g *tableGrant) free(ctx context.Context, q rows.Querier) error {
	return g.table.change(ctx, q, g.table.Free, g.name, g.owner)
}
