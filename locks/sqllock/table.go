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
	if err := lease.CheckTTL(cfg.TTL); err != nil {
		return nil, err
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
		return lease.Try(ctx, claim{table: t, name: digest(req.Key), owner: rand.Text()}, doubt)
	})
}

// claim is a lease.Claim on a row.
type claim struct {
	table       *Table
	name, owner string
}

func (c claim) Take(ctx context.Context) (held *lease.Lease, token uint64, err error) {
	err = c.table.Run(ctx, func(ctx context.Context, q rows.Querier) (err error) {
		held = lease.New(time.Now(), c.table.ttl) // only now, since connecting can take longer than a TTL
		token, err = c.table.take(ctx, q, c.name, c.owner)
		return err
	})
	return held, token, err
}

func (c claim) Renew(ctx context.Context) error { return c.change(ctx, renewRow) }

func (c claim) Free(ctx context.Context) error { return c.change(ctx, c.table.Free) }

func (claim) Unanswered(err error) bool { return unanswered(err) }

func (c claim) change(ctx context.Context, statement string) error {
	return c.table.Run(ctx, func(ctx context.Context, q rows.Querier) error {
		return c.table.change(ctx, q, statement, c.name, c.owner)
	})
}
