package sqllock

import (
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lockpick/lockpick/locks"
)

// ErrDeadlock is the error of a statement that the server chose to end a deadlock.
var ErrDeadlock = errors.New("deadlock")

var (
	mysqlRefusals = map[uint16]error{
		1205: locks.ErrBusy, // a lock wait timed out; also MariaDB's NOWAIT
		1969: locks.ErrBusy, // MariaDB's max_statement_time
		3024: locks.ErrBusy, // MySQL's MAX_EXECUTION_TIME
		3572: locks.ErrBusy, // MySQL's NOWAIT
		1213: ErrDeadlock,
		3058: ErrDeadlock, // among MySQL's named locks
	}
	postgresRefusals = map[string]error{
		"55P03": locks.ErrBusy, // lock_timeout and NOWAIT
		"40P01": ErrDeadlock,
	}
)

// classify turns a server's refusal to wait any longer into locks.ErrBusy or ErrDeadlock.
func classify(err error) error {
	var refusal error
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		refusal = mysqlRefusals[e.Number]
	} else if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		refusal = postgresRefusals[e.Code]
	}
	if refusal == nil {
		return err
	}
	return fmt.Errorf("%w: %s", refusal, err.Error())
}

// refused reports whether an error is a definite no, after which nothing was changed.
func refused(err error) bool {
	return errors.Is(err, locks.ErrBusy) || errors.Is(err, locks.ErrLost) ||
		errors.Is(err, locks.ErrRejected) || errors.Is(err, ErrDeadlock)
}

// unanswered reports whether a failed step may have been applied, or may yet be.
func unanswered(err error) bool { return err != nil && !refused(err) && !errors.Is(err, errUnsent) }

// rejection is the error of a store action that surely changed nothing.
func rejection(err error) error {
	if errors.Is(err, locks.ErrRejected) {
		return err
	}
	return fmt.Errorf("%w: %w", locks.ErrRejected, err)
}
