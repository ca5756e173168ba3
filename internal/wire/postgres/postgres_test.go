package postgres_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/sqldb"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/postgres"
	"github.com/lockpick/lockpick/internal/wire/wiretest"
)

// rig is one test's link to the server, whose table t has the one row (1, 0).
type rig struct {
	*testing.T
	link  *wiretest.Link
	node  *cluster.Node
	admin *pgx.Conn
	seen  int
}

func TestOnRealServer(t *testing.T) {
	node := clustertest.Start(t, sqldb.Postgres, 1, time.Minute).Servers[0]
	admin, err := pgx.Connect(t.Context(), fmt.Sprintf("host=%s port=%s user=postgres dbname=lockpick", node.Dir, node.Port))
	require.NoError(t, err)
	t.Cleanup(func() { _ = admin.PgConn().Conn().Close() })
	for name, test := range map[string]func(*rig){
		"statements": (*rig).statements, "values": (*rig).values, "batches": (*rig).batches, "flushes": (*rig).flushes,
		"copy": (*rig).copy, "pushes": (*rig).pushes, "huge frames": (*rig).hugeFrames, "passwords": (*rig).passwords,
		"psql": (*rig).psql, "errors": (*rig).errors, "transactions": (*rig).transactions, "errors in batches": (*rig).errorsInBatches,
		"what was prepared stays": (*rig).preparedStays, "errors offered": (*rig).errorsOffered,
	} {
		t.Run(name, func(t *testing.T) {
			r := &rig{T: t, link: wiretest.Open(t, node.Port.Addr(), postgres.Codec), node: node, admin: admin}
			r.exec(admin, "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0); GRANT ALL ON t TO lockpick")
			test(r)
			require.NotContains(t, strings.Join(r.link.Lines(), "\n"), "unread")
		})
	}
}

func (r *rig) url() string { return "postgres://lockpick@" + r.link.Addr() + "/lockpick?" }

func (r *rig) connect(options string) *pgx.Conn {
	conn, err := pgx.Connect(r.Context(), r.url()+"sslmode=disable&"+options)
	require.NoError(r, err)
	r.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	r.seen = len(r.link.Lines())
	return conn
}

func (r *rig) exec(conn *pgx.Conn, sql string, args ...any) {
	r.Helper()
	_, err := conn.Exec(r.Context(), sql, args...)
	require.NoError(r, err)
}

// reads checks the lines that have come since it was last called.
func (r *rig) reads(want ...string) {
	r.Helper()
	lines := r.link.Lines()
	require.Equal(r, want, lines[r.seen:])
	r.seen = len(lines)
}

func (r *rig) statements() {
	conn := r.connect("")
	r.exec(conn, "BEGIN; SELECT * FROM t WHERE false; SELECT generate_series(1, 3)")
	r.exec(conn, "update t set n = $1 where id = $2", -5, 1)
	r.exec(conn, "DO $$ BEGIN RAISE NOTICE 'hi'; END $$")
	_, err := conn.Exec(r.Context(), "SELECT 1/0")
	require.Error(r, err)
	r.exec(conn, "COMMIT")
	require.NoError(r, conn.Ping(r.Context()))
	r.reads(
		"BEGIN: BEGIN; SELECT * FROM t WHERE false; SELECT generate_series(1, 3) → OK; 0 rows; 3 rows: 1 …",
		"PREPARE: PREPARE update t set n = $1 where id = $2 → OK",
		"UPDATE: update t set n = -5 where id = 1 → 1 row affected",
		"DO: DO $$ BEGIN RAISE NOTICE 'hi'; END $$ → OK",
		"SELECT: SELECT 1/0 ⇒ 22012 division by zero",
		"COMMIT: COMMIT → rolled back",
		"PING: an empty statement → OK")
	r.link.Save("statements")
}

func (r *rig) values() {
	conn := r.connect("")
	rows, err := conn.Query(r.Context(),
		"SELECT $1::bool, $2::int8, $3::float8, $4::numeric, $5::text, $6::bytea, $7::uuid, $8::timestamptz, $9::interval, $10::int",
		true, int64(-1)<<40, 1.5, -12345.678, "it's", []byte{0, 1}, [16]byte{0xab}, time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), time.Minute, nil)
	require.NoError(r, err)
	rows.Close()
	r.seen++
	r.reads("SELECT: SELECT 't'::bool, -1099511627776::int8, 1.5::float8, -12345.678::numeric, 'it''s'::text, '0x0001'::bytea, " +
		"'ab000000…'::uuid, '2030-01-02 03:04:05'::timestamptz, '1m0s'::interval, NULL::int → " +
		"1 row: t, -1099511627776, 1.5, -12345.678, it's, 0x0001, ab000000…, 2030-01-02 03:04:05, 1m0s, NULL")
	r.link.Save("values")
}

func (r *rig) batch(conn *pgx.Conn, statements ...string) error {
	var batch pgconn.Batch
	for _, sql := range statements {
		batch.ExecParams(sql, nil, nil, nil, nil)
	}
	_, err := conn.PgConn().ExecBatch(r.Context(), &batch).ReadAll()
	return err
}

func (r *rig) batches() {
	conn := r.connect("")
	require.NoError(r, r.batch(conn, "DELETE FROM t WHERE false", "SELECT n FROM t"))
	r.reads("DELETE: DELETE FROM t WHERE false → 0 rows affected", "SELECT: SELECT n FROM t → 1 row: 0")
	require.Error(r, r.batch(conn, "SELECT 2", "SELECT 1/0", "SELECT 3", "SELECT 4"))
	r.exec(conn, "SELECT 5")
	r.reads(
		"SELECT: SELECT 2 → 1 row: 2", "SELECT: SELECT 1/0 ⇒ 22012 division by zero",
		"SELECT: SELECT 3 ⇒ skipped after an error", "SELECT: SELECT 4 ⇒ skipped after an error", "SELECT: SELECT 5 → 1 row: 5")
	r.link.Save("batches")
}

func (r *rig) copy() {
	conn := r.connect("")
	_, err := conn.PgConn().CopyFrom(r.Context(), strings.NewReader("2\t0\n3\t0\n"), "COPY t FROM STDIN")
	require.NoError(r, err)
	_, err = conn.PgConn().CopyTo(r.Context(), new(strings.Builder), "COPY t TO STDOUT")
	require.NoError(r, err)
	r.link.Refuse("COPY", "canceled")
	_, err = conn.PgConn().CopyFrom(r.Context(), strings.NewReader("4\t0\n"), "COPY t FROM STDIN")
	r.failed(err, "57014")
	r.exec(conn, "SELECT count(*) FROM t")
	r.reads("COPY: COPY t FROM STDIN → 2 rows affected", "COPY: COPY t TO STDOUT → 3 rows affected",
		"COPY: COPY t FROM STDIN ⇒ 57014 canceling statement due to statement timeout", "SELECT: SELECT count(*) FROM t → 1 row: 3")
}

func (r *rig) pushes() {
	conn := r.connect("")
	r.exec(conn, "LISTEN freed")
	r.exec(r.admin, "NOTIFY freed, 'stock'")
	_, err := conn.WaitForNotification(r.Context())
	require.NoError(r, err)
	require.NoError(r, conn.PgConn().CancelRequest(r.Context()))
	r.exec(r.admin, "SELECT pg_terminate_backend($1)", conn.PgConn().PID())
	_, err = conn.WaitForNotification(r.Context())
	require.Error(r, err)
	require.Subset(r, r.link.Lines(), []string{
		"push NOTIFY: freed stock", "CANCEL: cancel another connection's statement",
		"push FATAL: 57P01 terminating connection due to administrator command",
	})
	r.link.Save("pushes")
}

func (r *rig) hugeFrames() {
	conn, huge := r.connect(""), strings.Repeat("x", 3*traffic.MaxFrame)
	var echo string
	require.NoError(r, conn.QueryRow(r.Context(), "SELECT $1::text", huge).Scan(&echo))
	require.Len(r, echo, len(huge))
	r.exec(conn, "SELECT 2 -- "+huge)
	r.exec(conn, "SELECT 3")
	r.reads("PREPARE: PREPARE SELECT $1::text → OK", "SELECT: SELECT $1::text → 1 row", "SELECT: SELECT 2 → 1 row", "SELECT: SELECT 3 → 1 row: 3")
}

func (r *rig) passwords() {
	conn := r.connect("")
	r.exec(conn, "ALTER ROLE lockpick PASSWORD 'hunter2'")
	_, err := conn.Exec(r.Context(), "ALTER ROLE lockpick PASSWORD hunter2")
	require.ErrorContains(r, err, "hunter2")
	_, err = conn.Exec(r.Context(), "SELECT $1::text::int", "password=hunter2")
	require.ErrorContains(r, err, "hunter2")
	r.exec(conn, "SELECT * FROM (SELECT 1 AS password) AS users")

	// Only connections of the role "guarded" are asked for a password.
	rules := filepath.Join(r.node.Dir, "pg_hba.conf")
	old, err := os.ReadFile(rules)
	require.NoError(r, err)
	require.NoError(r, os.WriteFile(rules, append(old, "host all guarded 127.0.0.1/32 scram-sha-256\n"...), 0o600))
	r.exec(r.admin, "CREATE ROLE guarded LOGIN PASSWORD 'hunter2'; SELECT pg_reload_conf()")
	require.Eventually(r, func() bool {
		_, err := pgx.Connect(r.Context(), r.url()+"sslmode=disable&user=guarded&password=hunter2x")
		return err != nil && strings.Contains(err.Error(), "28P01")
	}, time.Minute, 10*time.Millisecond)
	r.connect("user=guarded&password=hunter2")
	lines := r.link.Lines()
	require.Equal(r, []string{
		`AUTH: (hidden) ⇒ 28P01 password authentication failed for user "guarded"`,
		"LOGIN: log in as guarded → a challenge", "AUTH: (hidden) → a challenge", "AUTH: (hidden) → OK",
	}, lines[len(lines)-4:])
	require.NotContains(r, strings.Join(lines, "\n"), "hunter2")
}

func (r *rig) psql() {
	program, err := exec.LookPath("psql")
	testenv.Need(r.T, "psql", err == nil)
	r.link.Refuse("UPDATE", "deadlock")
	out, _ := exec.CommandContext(r.Context(), program, "-XAtq", r.url()+"sslmode=prefer&gssencmode=disable",
		"-c", "UPDATE t SET n = 1", "-c", "SELECT n FROM t").CombinedOutput()
	require.Equal(r, "ERROR:  deadlock detected\n0\n", string(out))
	require.Eventually(r, func() bool { return len(r.link.Lines()) == 5 }, time.Minute, time.Millisecond)
	r.reads("SSL: ask for TLS → no", "LOGIN: log in as lockpick → OK", "UPDATE: UPDATE t SET n = 1 ⇒ 40P01 deadlock detected",
		"SELECT: SELECT n FROM t → 1 row: 0", "QUIT: close the connection")
	r.link.Save("psql")
}

func TestWhatCannotBeRead(t *testing.T) {
	_, err := postgres.Codec.Open(nil).Decode(traffic.Request, []byte("GET / HTTP/1.1\r\n"))
	require.EqualError(t, err, "it is not PostgreSQL's protocol")
	d := postgres.Codec.Open(nil)
	_, err = d.Decode(traffic.Request, []byte("\x00\x00\x00\x08\x04\xd2\x16\x2f"))
	require.NoError(t, err)
	_, err = d.Decode(traffic.Reply, []byte("S"))
	require.EqualError(t, err, "it uses TLS")
}
