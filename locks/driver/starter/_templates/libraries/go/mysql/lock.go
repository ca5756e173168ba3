package main

// Your lock goes here, in place of this one on go-sql-driver/mysql. Return errors and timeouts as they are.

import (
	"context"
	"database/sql"
	"fmt"

	_ "github.com/go-sql-driver/mysql"
)

var caps = []string{"connection", "try", "concurrent", "cancel"} // drop what your lock lacks

// connect must go through cfg.Endpoints alone.
func connect(ctx context.Context, cfg Config) (Lock, error) {
	db, err := sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)/%s", cfg.Params["user"], cfg.Endpoints[0], cfg.Params["database"]))
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(0) // A lock that was taken in error must not go back to the pool.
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
			if taken, err := ask(ctx, "SELECT GET_LOCK(?, 0)", req.Key); !taken {
				return nil, err
			}
			return &Grant{ // each call returns false once the lock is lost
				Check: func(ctx context.Context) (bool, error) { return ask(ctx, "SELECT true") },
				Release: func(ctx context.Context) (bool, error) {
					defer tx.Rollback()
					return ask(ctx, "SELECT RELEASE_LOCK(?) <=> 1", req.Key)
				},
			}, nil
		})
		if grant == nil {
			_ = tx.Rollback() // If that fails, the connection is gone.
		}
		return grant, err
	}), db.PingContext(ctx)
}
