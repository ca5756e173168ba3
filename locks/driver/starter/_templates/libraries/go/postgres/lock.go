package main

// Your lock goes here, in place of this one on pgx. Return errors and timeouts as they are.

import (
	"context"
	"database/sql"
	"fmt"

	_ "github.com/jackc/pgx/v5/stdlib"
)

var caps = []string{"connection", "try", "concurrent", "cancel"} // drop what your lock lacks

// connect must go through cfg.Endpoints alone.
func connect(ctx context.Context, cfg Config) (Lock, error) {
	db, err := sql.Open("pgx", fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable&default_query_exec_mode=exec", cfg.Params["user"], cfg.Endpoints[0], cfg.Params["database"]))
	if err != nil {
		return nil, err
	}
	return LockFunc(func(ctx context.Context, req Request) (*Grant, error) {
		// A transaction keeps one connection until it ends.
		tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
		if err != nil {
			return nil, err
		}
		ask := func(ctx context.Context, query string, args ...any) (yes bool, err error) {
			err = tx.QueryRowContext(ctx, query, args...).Scan(&yes)
			ok, err := Outcome(err, sql.ErrTxDone)
			return ok && yes, err
		}
		grant, err := req.Poll(ctx, func() (*Grant, error) {
			if taken, err := ask(ctx, "SELECT pg_try_advisory_xact_lock(hashtext($1))", req.Key); !taken {
				return nil, err
			}
			return &Grant{ // each call returns false once the lock is lost
				Check:   func(ctx context.Context) (bool, error) { return ask(ctx, "SELECT true") },
				Release: func(context.Context) (bool, error) { return Outcome(tx.Rollback(), sql.ErrTxDone) },
			}, nil
		})
		if grant == nil {
			_ = tx.Rollback() // If that fails, the connection is gone.
		}
		return grant, err
	}), db.PingContext(ctx)
}
