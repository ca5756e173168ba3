package mysql_test

import (
	"time"

	gomysql "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
)

func (r *rig) failed(err error, number uint16) {
	r.Helper()
	var e *gomysql.MySQLError
	require.ErrorAs(r, err, &e)
	require.Equal(r, number, e.Number)
}

const sum = "SELECT SUM(n) FROM t"

func (r *rig) errors() {
	for _, options := range []string{"interpolateParams=true", "interpolateParams=false"} {
		conn := r.connect(options)
		for with, number := range map[string]uint16{"DEADLOCK": 1213, "timeout": 1205, "readonly": 1290, "interrupted": 1317} {
			r.link.Refuse("UPDATE", with)
			r.failed(r.try(conn, "UPDATE t SET n = ?", 1), number)
			require.Equal(r, "0", r.ask(conn, sum))
		}
	}
	conn := r.connect("")
	r.link.Refuse("PREPARE", "interrupted")
	r.failed(r.try(conn, "UPDATE t SET n = ?", 1), 1317)

	// A real read-only server gives the same words, and rolls back at COMMIT.
	var outcomes []error
	for _, fault := range []func(){
		func() { r.link.Refuse("COMMIT", "readonly") },
		func() { r.exec(r.admin, "SET GLOBAL read_only = ON") },
	} {
		r.exec(conn, "BEGIN")
		r.exec(conn, "UPDATE t SET n = 1")
		fault()
		outcomes = append(outcomes, r.try(conn, "COMMIT"))
		r.exec(r.admin, "SET GLOBAL read_only = OFF")
		require.Equal(r, "0", r.ask(conn, sum))
	}
	require.Equal(r, outcomes[1], outcomes[0])
}

func (r *rig) transactions() {
	conn := r.connect("")
	for with, left := range map[string]string{"deadlock": "0", "timeout": "2", "readonly": "2", "interrupted": "2"} {
		r.exec(conn, "BEGIN")
		r.exec(conn, "UPDATE t SET n = 1")
		r.link.Refuse("DELETE", with)
		require.Error(r, r.try(conn, "DELETE FROM t WHERE id = ?", 1))
		require.Equal(r, left, r.ask(conn, sum), with)
		r.link.Refuse("COMMIT", with)
		require.Error(r, r.try(conn, "COMMIT"))
		require.Equal(r, "0", r.ask(conn, sum), with)
	}
}

// deadlocks compares what is left of a session after a real deadlock and after an injected one.
func (r *rig) deadlocks() {
	const waiters = "SELECT COUNT(*) FROM information_schema.processlist WHERE LOWER(state) IN ('updating', 'user lock')"
	for name, lock := range map[string][2]string{
		"UPDATE": {"UPDATE t SET n = 1 WHERE id = 1", "UPDATE t SET n = 1 WHERE id = 2"},
		"SELECT": {"SELECT GET_LOCK('a', 60)", "SELECT GET_LOCK('b', 60)"},
	} {
		conn, rival, watcher := r.connect(""), r.admin, r.open(r.adminDSN)
		play := func(fault func()) string {
			r.exec(conn, "BEGIN")
			r.exec(conn, "INSERT INTO t VALUES (3, 10)")
			r.exec(conn, "DO GET_LOCK('kept', 0)")
			r.exec(conn, lock[0])
			fault()
			r.failed(r.try(conn, lock[1]), 1213)
			r.exec(conn, "INSERT INTO t VALUES (4, 100)") // It stays only if the transaction is over.
			state := r.ask(conn, "SELECT CONCAT_WS(' ', SUM(n), RELEASE_ALL_LOCKS()) FROM t")
			r.exec(conn, "ROLLBACK")
			state += " " + r.ask(conn, sum)
			r.exec(conn, "DELETE FROM t WHERE id = 4")
			return state
		}
		injected, done := play(func() { r.link.Refuse(name, "deadlock") }), make(chan error, 1)
		genuine := play(func() {
			// The server gives up the transaction that has done less.
			r.exec(rival, "BEGIN; INSERT INTO t VALUES (11, 0), (12, 0), (13, 0), (14, 0), (15, 0);"+lock[1])
			go func() { done <- r.try(rival, lock[0]+"; ROLLBACK; DO RELEASE_ALL_LOCKS()") }()
			require.Eventually(r, func() bool { return r.ask(watcher, waiters) != "0" }, time.Minute, time.Millisecond)
		})
		require.NoError(r, <-done)
		require.Equal(r, genuine, injected, name)
	}
}

func (r *rig) errorsOffered() {
	conn := r.connect("")
	offers := func(query string, want ...string) {
		r.Helper()
		trap := wire.NewTrap(traffic.Match{Dir: traffic.Request, Nth: 1}, r.link.Link)
		go func() { <-trap.Sprung(); trap.Release() }()
		r.exec(conn, query)
		require.Equal(r, want, trap.Caught().Command.Errors, query)
	}
	offers("SELECT 1")
	offers("SELECT GET_LOCK('a', 1)")
	offers("BEGIN")
	offers("SELECT n FROM t", "interrupted")
	offers("UPDATE t SET n = 1", "deadlock", "timeout", "readonly", "interrupted")
	offers("COMMIT", "readonly")
	offers("COMMIT")
}
