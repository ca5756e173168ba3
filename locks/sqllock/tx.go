package sqllock

import (
	"context"
	"fmt"
	"sync"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
)

// Tx is a transaction on the protected store. It is not a *sql.Tx, which ends
// with the context that began it, and whose Commit has no deadline.
type Tx struct {
	dialect rows.Dialect
	session *Session

	mu      sync.Mutex
	pending bool
	ended   bool
	outcome error // of the commit
}

// Begin starts a transaction on a connection of its own.
func (s *Server) Begin(ctx context.Context) (*Tx, error) {
	session, err := s.Session(ctx)
	if err != nil {
		return nil, err
	}
	if err := session.Run(ctx, 0, exec("BEGIN")); err != nil {
		session.Abort()
		return nil, fmt.Errorf("%w: %w", errUnsent, err) // an empty transaction leaves nothing behind
	}
	return &Tx{dialect: s.Dialect, session: session}, nil
}

// Do implements locks.Storer. An action that fails ends the transaction. No
// COMMIT will follow, so even an unanswered write is surely rejected.
func (t *Tx) Do(ctx context.Context, action locks.Action) (effect locks.Effect, err error) {
	if action.Verb == locks.Commit {
		return effect, t.Commit(ctx)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	err = t.session.Run(ctx, 0, func(ctx context.Context, q rows.Querier) (err error) {
		effect, err = t.dialect.Do(ctx, q, action)
		return err
	})
	if err != nil {
		_ = t.rollback(ctx) // if that fails, the connection is closed
		return locks.Effect{}, rejection(err)
	}
	effect.Pending = action.Verb != locks.Read && !effect.Duplicate
	t.pending = t.pending || effect.Pending
	return effect, nil
}

// Pending reports whether the transaction has written anything.
func (t *Tx) Pending() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pending
}

// Commit returns locks.ErrLost if the transaction was rolled back. Later calls
// repeat the answer.
func (t *Tx) Commit(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		t.ended, t.outcome = true, t.end(ctx, "COMMIT")
	}
	return t.outcome
}

func (t *Tx) rollback(ctx context.Context) error { return t.end(ctx, "ROLLBACK") }

func (t *Tx) end(ctx context.Context, statement string) error {
	err := t.session.Run(ctx, 0, exec(statement))
	if err != nil {
		t.session.Abort()
	}
	t.session.Close()
	return err
}

func exec(statement string) Step {
	return func(ctx context.Context, q rows.Querier) error {
		_, err := q.ExecContext(ctx, statement)
		return err
	}
}
