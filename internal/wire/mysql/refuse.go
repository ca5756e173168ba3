package mysql

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

const (
	deadlock    = "deadlock"
	timeout     = "timeout"
	readonly    = "readonly"
	interrupted = "interrupted"
)

var (
	errorNames = []string{deadlock, timeout, readonly, interrupted}
	errorSets  = sqltext.NewSubsets(errorNames)
)

// serverError returns the server's own number, SQLSTATE and words for one of the codec's errors.
func (d *decoder) serverError(name string) (number uint16, state, message string) {
	switch name {
	case deadlock:
		return 1213, "40001", "Deadlock found when trying to get lock; try restarting transaction"
	case timeout:
		return 1205, "HY000", "Lock wait timeout exceeded; try restarting transaction"
	case readonly:
		return 1290, "HY000", "The " + d.product + " server is running with the --read-only option so it cannot execute this statement"
	}
	return 1317, "70100", "Query execution was interrupted"
}

// session is what decides which errors the server could give now.
type session struct {
	changed bool // The open transaction has changed rows.
	usesXA  bool // The client has at some time run XA, whose transactions no ROLLBACK can end.
}

// risks returns the errors that a statement could meet, and notes that it is run.
func (s *session) risks(st *sqltext.Statement) []string {
	s.changed, s.usesXA = s.changed || st.Changes, s.usesXA || st.Name == "XA"
	return errorSets.Pick(
		st.Waits && !s.usesXA, // deadlock
		st.Waits,              // timeout
		st.Write != "" || st.Commits && s.changed && !s.usesXA, // readonly
		st.Runs && !st.WaitsByName,                             // interrupted. MariaDB's GET_LOCK then returns NULL.
	)
}

// Refuse has the server run commands that do what the error would, the last of which fails.
func (d *decoder) Refuse(request *traffic.Command, message []byte, with string) ([]byte, bool) {
	if with = strings.ToLower(with); len(d.pending) == 0 || !slices.Contains(errorNames, with) {
		return nil, false
	}
	x := d.pending[len(d.pending)-1]
	s := x.statement
	runs := s != nil && x.code != comPrepare
	// Any error in a COMMIT rolls back, and so does a deadlock, except one among named locks.
	rollsBack := runs && s.Commits || with == deadlock && (!runs || s.Waits || !s.WaitsByName)
	switch {
	case x.command != request, x.code == comChangeUser, rollsBack && d.usesXA:
		return nil, false
	case x.code == comBulkExecute, x.code == comExecute && (s == nil || len(message) < headerSize+5):
		return nil, false // The types of its parameters could not be made up for.
	}
	var commands [][]byte
	if x.code == comExecute {
		// An execution uses up the data that was sent ahead, and closes the statement's cursor.
		commands = append(commands, encode(0, []byte{comReset}, message[headerSize+1:headerSize+5]))
		s.owed = len(s.sentTypes) > 0
	}
	if rollsBack {
		commands = append(commands, d.query("ROLLBACK AND NO CHAIN NO RELEASE"))
	}
	x.refusal, x.surplus = with, len(commands)
	if x.code == comPrepare {
		// Only a PREPARE that fails keeps MariaDB from taking an earlier statement for the latest.
		d.prepared = nil
		return slices.Concat(append(commands, encode(0, []byte{comPrepare}, []byte("refused by lockpick")))...), true
	}
	// With SIGNAL, SHOW WARNINGS tells of the error as well.
	number, state, words := d.serverError(with)
	signal := fmt.Sprintf("SIGNAL SQLSTATE '%s' SET MYSQL_ERRNO = %d, MESSAGE_TEXT = '%s'", state, number, words)
	return slices.Concat(append(commands, d.query(signal))...), true
}

func (d *decoder) query(sql string) []byte {
	head := []byte{comQuery}
	if d.can(canAttributes) {
		head = append(head, 0, 1) // one set of no attributes
	}
	return encode(0, head, []byte(sql))
}

// refused reads a reply to the substitute. Each is one packet.
func (d *decoder) refused(x *exchange, p packet) traffic.Frame {
	if x.surplus > 0 {
		if x.surplus--; p.is(markOK) {
			_, status := d.outcome(p)
			d.changed = d.changed && status&statusInTransaction != 0
		}
		return traffic.Frame{More: true, Replace: []byte{}}
	}
	number, state, words := d.serverError(x.refusal)
	x.reply.Secret = false
	x.reply.Fail(fmt.Sprint(number), words)
	frame := d.answer()
	frame.Replace = encode(1, binary.LittleEndian.AppendUint16([]byte{markError}, number), []byte("#"+state+words))
	return frame
}
