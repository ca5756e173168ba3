package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

const (
	deadlock      = "deadlock"
	serialization = "serialization"
	canceled      = "canceled"
	readonly      = "readonly"
	timeout       = "timeout"
)

var (
	errorNames = []string{deadlock, serialization, canceled, readonly, timeout}
	errorSets  = sqltext.NewSubsets(errorNames)
)

// refused returns the server's own error for the step's refusal.
func (s *step) refused() pgproto3.ErrorResponse {
	var effects sqltext.Effects
	if s.statement != nil {
		effects = s.Effects
	}
	e := pgproto3.ErrorResponse{Severity: "ERROR", SeverityUnlocalized: "ERROR"}
	switch s.refusal {
	case deadlock:
		e.Code, e.Message = "40P01", "deadlock detected"
	case serialization:
		e.Code, e.Message = "40001", "could not serialize access due to concurrent update"
		if effects.Write == "" {
			e.Message = "could not serialize access due to read/write dependencies among transactions"
			e.Hint = "The transaction might succeed if retried."
		}
	case canceled:
		e.Code, e.Message = "57014", "canceling statement due to statement timeout"
		if effects.Commits { // The timeout is off during a commit.
			e.Message = "canceling statement due to user request"
		}
	case readonly:
		e.Code, e.Message = "25006", "cannot execute "+cmp.Or(effects.Write, s.of.command.Name)+" in a read-only transaction"
	case timeout:
		e.Code, e.Message = "55P03", "canceling statement due to lock timeout"
	}
	return e
}

// session is what decides which errors the server could give now.
type session struct {
	inTransaction bool
	aborted       bool // The transaction has failed, and the server runs nothing until it ends.
	writable      bool // The transaction has written, so it is not read-only.
	isolated      bool // The client has at some time asked for more than READ COMMITTED.
}

// report takes in the status of a ReadyForQuery.
func (s *session) report(status []byte) {
	s.inTransaction, s.aborted = string(status) != "I", string(status) == "E"
	s.writable = s.writable && s.inTransaction
}

// risks returns the errors that a statement could meet, and notes that it is run.
func (s *session) risks(e sqltext.Effects) []string {
	wrote := s.writable
	s.isolated, s.writable = s.isolated || e.Isolates, s.writable || e.Write != ""
	if s.aborted || !e.Runs && (!e.Commits || !s.inTransaction) {
		return nil
	}
	return errorSets.Pick(
		e.Waits || e.WaitsByName && s.inTransaction, // A deadlock needs a lock that is held already.
		s.isolated && (e.Write != "" || e.Commits),  // serialization
		true,                     // canceled
		e.Write != "" && !wrote,  // readonly
		e.Waits || e.WaitsByName, // timeout
	)
}

// own names the substitute's statement and portal, and marks its errors in the server's log.
const own = "refused by lockpick"

// Refuse has the server really fail, so that it aborts the transaction and skips the rest of a batch.
func (d *decoder) Refuse(request *traffic.Command, message []byte, with string) ([]byte, bool) {
	x, with := d.latest, strings.ToLower(with)
	if x == nil || x.command != request || x.size != len(message) || !slices.Contains(errorNames, with) {
		return nil, false
	}
	s := x.subject
	if s.kind == login || s.kind == execute && s.statement == nil { // The unknown statement may be a COMMIT.
		return nil, false
	}
	s.refusal = with
	// An error in a COMMIT leaves no transaction, where any other leaves an aborted one.
	commits := (s.kind == query || s.kind == execute) && s.Commits
	if s.kind == query || s.kind == call {
		sql := "SELECT '" + own + "'::int"
		if commits {
			sql = "ROLLBACK; " + sql
		}
		return slices.Concat(message[:s.offset], encode(&pgproto3.Query{String: sql})), true
	}
	var rollback []byte
	if commits {
		rollback = encode(
			&pgproto3.Parse{Name: own, Query: "ROLLBACK"}, &pgproto3.Bind{DestinationPortal: own, PreparedStatement: own},
			&pgproto3.Execute{Portal: own}, &pgproto3.Close{ObjectType: 'S', Name: own})
	}
	// The frames before the step take effect, so a statement that they prepare exists. Then a portal
	// that does not exist fails, and the server skips the step and all else up to the Sync.
	return slices.Concat(message[:s.offset], rollback, encode(&pgproto3.Execute{Portal: own + "!"}), message[s.offset:]), true
}

func encode(messages ...pgproto3.Message) (data []byte) {
	for _, m := range messages {
		data, _ = m.Encode(data) // Only a message of a gigabyte fails.
	}
	return data
}
