package mysql_test

import (
	"database/sql"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	gomysql "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/sqldb"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/wire/mysql"
	"github.com/lockpick/lockpick/internal/wire/wiretest"
)

// rig is one test's link to the server, whose table t has the rows (1, 0) and (2, 0).
type rig struct {
	*testing.T
	link     *wiretest.Link
	adminDSN string
	admin    *sql.Conn
	seen     int
}

func TestOnRealServer(t *testing.T) {
	node := clustertest.Start(t, sqldb.MySQL, 1, time.Minute).Servers[0]
	for name, test := range map[string]func(*rig){
		"statements": (*rig).statements, "values": (*rig).values, "uploads": (*rig).uploads, "huge packets": (*rig).hugePackets,
		"passwords": (*rig).passwords, "client": (*rig).client, "cursors": (*rig).cursors, "errors": (*rig).errors,
		"transactions": (*rig).transactions, "deadlocks are like real ones": (*rig).deadlocks,
		"a refused execution leaves its statement fit": (*rig).statementStaysFit, "errors offered": (*rig).errorsOffered,
	} {
		t.Run(name, func(t *testing.T) {
			r := &rig{T: t, link: wiretest.Open(t, node.Port.Addr(), mysql.Codec)}
			r.adminDSN = "root@unix(" + node.Dir + "/admin.sock)/lockpick?multiStatements=true"
			r.admin = r.open(r.adminDSN)
			r.exec(r.admin, "SET GLOBAL max_allowed_packet = 67108864, GLOBAL local_infile = ON;"+
				"DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)")
			test(r)
			require.NotContains(t, strings.Join(r.link.Lines(), "\n"), "unread")
		})
	}
}

func (r *rig) open(dsn string) *sql.Conn {
	db, err := sql.Open("mysql", dsn)
	require.NoError(r, err)
	conn, err := db.Conn(r.Context())
	require.NoError(r, err)
	r.Cleanup(func() { _, _ = conn.Close(), db.Close() })
	r.seen = len(r.link.Lines())
	return conn
}

func (r *rig) connect(options string) *sql.Conn {
	return r.open("lockpick@tcp(" + r.link.Addr() + ")/lockpick?" + options)
}

func (r *rig) try(conn *sql.Conn, query string, args ...any) error {
	_, err := conn.ExecContext(r.Context(), query, args...)
	return err
}

func (r *rig) exec(conn *sql.Conn, query string, args ...any) {
	r.Helper()
	require.NoError(r, r.try(conn, query, args...))
}

func (r *rig) ask(conn *sql.Conn, query string) (value string) {
	r.Helper()
	require.NoError(r, conn.QueryRowContext(r.Context(), query).Scan(&value))
	return value
}

// reads checks the lines that have come since it was last called.
func (r *rig) reads(want ...string) {
	r.Helper()
	for deadline := time.Now().Add(5 * time.Second); len(r.link.Lines()) < r.seen+len(want) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond) // No client waits for a command that has no reply.
	}
	lines := r.link.Lines()
	require.Equal(r, want, lines[r.seen:])
	r.seen = len(lines)
}

const closed = "CLOSE: close a statement"

func (r *rig) statements() {
	conn := r.connect("multiStatements=true")
	r.exec(conn, "BEGIN; SELECT n FROM t WHERE false; SELECT id, NULL FROM t; DELETE FROM t WHERE false")
	r.exec(conn, "update t set n = ? where id = ?", -5, 1)
	require.Error(r, r.try(conn, "COMMIT; SELECT n FROM nowhere"))
	require.NoError(r, conn.PingContext(r.Context()))
	r.reads(
		"BEGIN: BEGIN; SELECT n FROM t WHERE false; SELECT id, NULL FROM t; DELETE FROM t WHERE false → OK; 0 rows; 2 rows: 1, NULL …; OK",
		"PREPARE: PREPARE update t set n = ? where id = ? → OK", "UPDATE: update t set n = -5 where id = 1 → 1 row affected", closed,
		"COMMIT: COMMIT; SELECT n FROM nowhere ⇒ OK; 1146 Table 'lockpick.nowhere' doesn't exist", "PING: PING → OK")
	r.link.Save("statements")
}

func (r *rig) values() {
	const query = "SELECT ?, ?, ?, ?, ?, TIMESTAMP '2030-01-02 03:04:05', TIME '-25:00:00.5', n - 1 FROM t WHERE id = 1"
	statement, err := r.connect("").PrepareContext(r.Context(), query)
	require.NoError(r, err)
	r.seen++
	for range 2 { // MariaDB leaves out the columns' definitions the second time.
		_, err = statement.ExecContext(r.Context(), uint64(1)<<63, 1.5, nil, "it's", []byte{0, 1})
		require.NoError(r, err)
		r.reads("SELECT: SELECT 9223372036854775808, 1.5, NULL, 'it''s', '0x0001'" + query[20:] +
			" → 1 row: 9223372036854775808, 1.5, NULL, it's, 0x0001, 2030-01-02 03:04:05, -25:00:00.500000, -1")
	}
	r.link.Save("values")
}

func (r *rig) uploads() {
	gomysql.RegisterReaderHandler("rows", func() io.Reader { return strings.NewReader("3\t0\n4\t0\n") })
	conn := r.connect("")
	r.exec(conn, "LOAD DATA LOCAL INFILE 'Reader::rows' INTO TABLE t")
	r.exec(conn, "DO 1")
	r.reads("LOAD: LOAD DATA LOCAL INFILE 'Reader::rows' INTO TABLE t → 2 rows affected", "DO: DO 1 → OK")
	r.link.Save("uploads")
}

func (r *rig) hugePackets() {
	const size = 1 << 24
	conn := r.connect("")
	require.Len(r, r.ask(conn, "SELECT REPEAT('x', 16777216)"), size)
	r.exec(conn, "DO 2 -- "+strings.Repeat("x", size-1-len("?DO 2 -- "))) // An empty packet has to follow.
	r.exec(conn, "DO 3")
	r.reads("SELECT: SELECT REPEAT('x', 16777216) → 1 row", "DO: DO 2 → OK", "DO: DO 3 → OK")
}

func (r *rig) passwords() {
	r.exec(r.admin, "CREATE USER guarded@'127.0.0.1' IDENTIFIED BY 'hunter2'")
	conn := r.open("guarded:hunter2@tcp(" + r.link.Addr() + ")/")
	require.ErrorContains(r, r.try(conn, "CREATE USER a IDENTIFIED BY hunter2"), "hunter2")
	require.ErrorContains(r, r.try(conn, "SELEC password, 'hunter2'"), "hunter2")
	r.exec(conn, "SELECT ?", "mysql://a:hunter2@b")
	r.reads("CREATE: CREATE USER a IDENTIFIED (hidden) ⇒ 1064 (hidden)", "SELEC: SELEC password, (hidden) ⇒ 1064 (hidden)",
		"PREPARE: PREPARE SELECT ? → OK", "SELECT: SELECT (hidden) → 1 row", closed)
}

func (r *rig) client() {
	program, err := exec.LookPath("mariadb")
	testenv.Need(r.T, "the mariadb client", err == nil)
	host, port, _ := strings.Cut(r.link.Addr(), ":")
	r.link.Refuse("UPDATE", "timeout")
	// The client begins with a method that the account lacks, so the server has it switch.
	client := exec.CommandContext(r.Context(), program, "--no-defaults", "--skip-ssl", "--default-auth=mysql_clear_password",
		"-Nfn", "-h", host, "-P", port, "-u", "lockpick", "lockpick")
	client.Stdin = strings.NewReader("UPDATE t SET n = 1;\nSHOW ERRORS;\nSELECT SUM(n) FROM t;\n")
	out, _ := client.CombinedOutput()
	const words = "Lock wait timeout exceeded; try restarting transaction"
	require.Contains(r, string(out), "ERROR 1205 (HY000) at line 1: "+words)
	r.seen = 1
	r.reads("LOGIN: log in as lockpick → a challenge", "AUTH: (hidden) → OK", "UPDATE: UPDATE t SET n = 1 ⇒ 1205 "+words,
		"SHOW: SHOW ERRORS → 1 row: Error, 1205, "+words, "SELECT: SELECT SUM(n) FROM t → 1 row: 0", "QUIT: close the connection")
	r.link.Save("client")
}
