package postgres_test

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
)

func (r *rig) failed(err error, code string) {
	r.Helper()
	var e *pgconn.PgError
	require.ErrorAs(r, err, &e)
	require.Equal(r, code, e.Code)
}

// unchanged checks that a connection is idle and in order, and that the row is as it was.
func (r *rig) unchanged(conn *pgx.Conn) {
	r.Helper()
	var n int
	require.NoError(r, conn.QueryRow(r.Context(), "SELECT n FROM t FOR UPDATE NOWAIT").Scan(&n))
	require.Zero(r, n)
	require.EqualValues(r, 'I', conn.PgConn().TxStatus())
}

func (r *rig) errors() {
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		conn := r.connect("default_query_exec_mode=" + mode)
		for with, code := range map[string]string{
			"DEADLOCK": "40P01", "serialization": "40001", "canceled": "57014", "readonly": "25006", "timeout": "55P03",
		} {
			r.link.Refuse("UPDATE", with)
			_, err := conn.Exec(r.Context(), "UPDATE t SET n = $1", 1)
			r.failed(err, code)
			r.unchanged(conn)
		}
	}
	conn := r.connect("default_transaction_read_only=on")
	for name, sql := range map[string]string{"UPDATE": "UPDATE t SET n = 1", "SELECT": "SELECT n FROM t FOR UPDATE"} {
		_, genuine := conn.Exec(r.Context(), sql)
		r.link.Refuse(name, "readonly")
		_, injected := conn.Exec(r.Context(), sql)
		require.EqualError(r, injected, genuine.Error())
	}
}

func (r *rig) transactions() {
	conn := r.connect("")
	simple := func(sql string) error { return conn.PgConn().Exec(r.Context(), sql).Close() }
	extended := func(sql string) error { return r.batch(conn, sql) }
	for _, run := range []func(string) error{simple, extended} {
		r.exec(conn, "BEGIN; UPDATE t SET n = 1; SAVEPOINT s")
		r.link.Refuse("UPDATE", "deadlock")
		r.failed(run("UPDATE t SET n = 2"), "40P01")
		r.failed(run("SELECT 2"), "25P02")
		r.exec(conn, "ROLLBACK TO s; SELECT 1/n FROM t") // What came before the savepoint stands.

		r.link.Refuse("COMMIT", "serialization")
		r.failed(run("COMMIT"), "40001")
		require.EqualValues(r, 'I', conn.PgConn().TxStatus())
		r.unchanged(conn)
	}
}

func (r *rig) errorsInBatches() {
	conn := r.connect("")
	for _, name := range []string{"UPDATE", "INSERT", "DELETE"} {
		r.link.Refuse(name, "deadlock")
		r.failed(r.batch(conn, "UPDATE t SET n = 1", "INSERT INTO t VALUES (2, 2)", "DELETE FROM t"), "40P01")
		r.unchanged(conn)
	}
	r.link.Refuse("COMMIT", "serialization")
	r.failed(r.batch(conn, "BEGIN", "UPDATE t SET n = 1", "COMMIT", "DELETE FROM t"), "40001")
	r.unchanged(conn)
}

// talk sends frames, and returns the types of those that come back, up to the first of the type last.
func (r *rig) talk(conn *pgx.Conn, last byte, frames ...pgproto3.FrontendMessage) (types string) {
	f := conn.PgConn().Frontend()
	for _, frame := range frames {
		f.Send(frame)
	}
	require.NoError(r, f.Flush())
	for types == "" || types[len(types)-1] != last {
		m, err := f.Receive()
		require.NoError(r, err)
		data, err := m.Encode(nil)
		require.NoError(r, err)
		types += string(data[0])
	}
	return types
}

var (
	run   = new(pgproto3.Execute)
	flush = new(pgproto3.Flush)
	sync  = new(pgproto3.Sync)
)

func (r *rig) flushes() {
	conn, fetch := r.connect(""), &pgproto3.Execute{Portal: "p", MaxRows: 2}
	r.talk(conn, 'T', &pgproto3.Parse{Query: "SELECT generate_series(1, 3)"}, &pgproto3.Describe{ObjectType: 'S'}, flush)
	r.talk(conn, 's', &pgproto3.Bind{DestinationPortal: "p", ResultFormatCodes: []int16{1}}, fetch, flush)
	r.talk(conn, 'Z', fetch, &pgproto3.Close{ObjectType: 'P', Name: "p"}, sync)
	r.talk(conn, 'G', &pgproto3.Parse{Query: "COPY t FROM STDIN"}, new(pgproto3.Bind), run, sync)
	r.talk(conn, 'Z', &pgproto3.CopyData{Data: []byte("2\t0\n")}, new(pgproto3.CopyDone), sync)
	r.talk(conn, 'E', &pgproto3.Parse{Query: "SELECT 1/0"}, new(pgproto3.Bind), run, flush)
	r.talk(conn, 'Z', sync)
	r.reads("PREPARE: PREPARE SELECT generate_series(1, 3) → OK",
		"SELECT: SELECT generate_series(1, 3) → 2 rows: 1 …", "SELECT: SELECT generate_series(1, 3) → 1 row: 3",
		"COPY: COPY t FROM STDIN → 1 row affected", "SYNC: end the batch → OK",
		"SELECT: SELECT 1/0 ⇒ 22012 division by zero", "SYNC: end the batch → OK")
	r.link.Save("flushes")
}

func (r *rig) preparedStays() {
	conn := r.connect("")
	for _, name := range []string{"", "named"} {
		for _, sql := range []string{"COMMIT", "CHECKPOINT"} {
			bind := &pgproto3.Bind{PreparedStatement: name}
			r.link.Refuse(sql, "canceled")
			require.Equal(r, "12EZ", r.talk(conn, 'Z', &pgproto3.Parse{Name: name, Query: sql}, bind, run, sync))
			require.Equal(r, "23Z", r.talk(conn, 'Z', bind, &pgproto3.Close{ObjectType: 'S', Name: name}, sync))
		}
	}
	prepare := &pgproto3.Parse{Name: "a", Query: "SELECT 2"}
	r.link.Refuse("PREPARE", "canceled")
	require.Equal(r, "EZ", r.talk(conn, 'Z', prepare, sync))
	require.Equal(r, "1Z", r.talk(conn, 'Z', prepare, sync))
	// A name that is taken keeps its first statement.
	require.Equal(r, "EZ", r.talk(conn, 'Z', &pgproto3.Parse{Name: "a", Query: "COMMIT"}, sync))
	r.seen = len(r.link.Lines())
	r.talk(conn, 'Z', &pgproto3.Bind{PreparedStatement: "a"}, run, sync)
	r.reads("SELECT: SELECT 2 → 1 row: 2")
}

func (r *rig) errorsOffered() {
	conn := r.connect("")
	offers := func(sql string, want ...string) {
		r.Helper()
		trap := wire.NewTrap(traffic.Match{Dir: traffic.Request, Nth: 1}, r.link.Link)
		go func() { <-trap.Sprung(); trap.Release() }()
		r.exec(conn, sql)
		require.Equal(r, want, trap.Caught().Command.Errors, sql)
	}
	offers("SELECT 1")
	offers("SELECT n FROM t", "canceled")
	offers("SELECT pg_advisory_xact_lock(1)", "canceled", "timeout")
	offers("UPDATE t SET n = 1", "deadlock", "canceled", "readonly", "timeout")
	offers("BEGIN ISOLATION LEVEL SERIALIZABLE")
	offers("UPDATE t SET n = 2", "deadlock", "serialization", "canceled", "readonly", "timeout")
	offers("UPDATE t SET n = 3", "deadlock", "serialization", "canceled", "timeout")
	offers("COMMIT", "serialization", "canceled")
	offers("COMMIT")
}
