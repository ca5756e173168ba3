package store

import (
	"context"
	"database/sql"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
)

// Table is a store in a real database, as one pool of connections sees it.
type Table struct {
	Dialect rows.Dialect
	DB      *sql.DB
}

// Do implements locks.Storer.
func (t Table) Do(ctx context.Context, a locks.Action) (locks.Effect, error) {
	return t.Dialect.Do(ctx, t.DB, a)
}
