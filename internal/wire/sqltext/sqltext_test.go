package sqltext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

func TestNameAndText(t *testing.T) {
	for _, c := range []struct {
		dialect         sqltext.Dialect
		sql, name, text string
	}{
		{sqltext.Postgres, "/* a /* b */ c */ -- d\n ((select $2, '$1', $x$ $1 $x$, $1, $3))", "SELECT", "((select 'b', '$1', $x$ $1 $x$, 7, $3))"},
		{sqltext.Postgres, `update t set a = '\', b = E'\'$1', c = d ? $1`, "UPDATE", `update t set a = '\', b = E'\'$1', c = d ? 7`},
		{sqltext.Postgres, "-- ping", "", ""},
		{sqltext.MySQL, "# a\n/*!40101 SET a = ?, `?` = '\\'?', b = 1--? */", "SET", "SET a = 7, `?` = '\\'?', b = 1--'b'"},
		{sqltext.MySQL, "DO f('lock:0f8fad5b-d9cb-469f-a165-70867728950e', 123456789012345678901)", "DO", "DO f('lock:0f8fad5b…', 123456789012345678901)"},
		{sqltext.MySQL, "SELECT " + strings.Repeat("t.column, ", 99) + "a FROM t WHERE a = ?", "SELECT", "SELECT " + strings.Repeat("t.column, ", 7) + "t.c… FROM t WHERE a = 7"},
		{sqltext.MySQL, "SELECT GET_LOCK('reset-password:7', ?)", "SELECT", "SELECT GET_LOCK('reset-password:7', 7)"},
	} {
		s := sqltext.Parse(c.dialect, c.sql)
		assert.Equal(t, c.name, s.Name)
		assert.Equal(t, c.text, s.Text([]string{"7", "'b'"}))
	}
}

func TestShape(t *testing.T) {
	long := "SELECT " + strings.Repeat("a, ", 300)
	groups := [][]string{
		{"select f(1) from t where a in (1, 'x', -3.5)", "SELECT f( -9 ) /* hello */ FROM t WHERE a IN ($1);"},
		{"INSERT INTO t VALUES (1, 2)", "INSERT INTO t VALUES (1, 2), (3, 4), (5, 6)"},
		{`SAVEPOINT "s140_x1"`, `SAVEPOINT "s977_x2"`},
		{"UPDATE t SET n = n - 1"}, {"UPDATE t SET n = n + 1"}, {long + "b FROM t1"}, {long + "b FROM t2"},
	}
	shapes := map[string]bool{}
	for _, group := range groups {
		shape := sqltext.Parse(sqltext.Postgres, group[0]).Shape
		shapes[shape] = true
		assert.Equal(t, shape, sqltext.Parse(sqltext.Postgres, group[len(group)-1]).Shape)
	}
	assert.Len(t, shapes, len(groups))
}

func TestEffects(t *testing.T) {
	change := func(verb string) sqltext.Effects {
		return sqltext.Effects{Runs: true, Waits: true, Changes: true, Write: verb}
	}
	for sql, want := range map[string]sqltext.Effects{
		"select insert('a', 1, 1, 'for update')":           {Runs: true},
		"select a from t for update":                       {Runs: true, Waits: true, Write: "SELECT FOR UPDATE"},
		"select a from t for update skip locked":           {Runs: true, Write: "SELECT FOR UPDATE"},
		"select a from t for share":                        {Runs: true, Waits: true},
		"select pg_advisory_lock(1)":                       {Runs: true, WaitsByName: true},
		"select pg_try_advisory_lock(1)":                   {Runs: true},
		"insert into t values (1) on duplicate key update": change("INSERT"),
		"update t set locked = true":                       change("UPDATE"),
		"with a as (delete from t returning *) table a":    change("SELECT"),
		"begin isolation level serializable; delete":       {Isolates: true},
		"prepare transaction 'a'":                          {Commits: true},
		"set statement a = 1 for select 1 for share":       {Runs: true, Waits: true},
		"; commit": {Commits: true},
	} {
		assert.Equal(t, want, sqltext.Parse(sqltext.Postgres, sql).Effects, sql)
	}
}

func TestPasswordsAreHidden(t *testing.T) {
	for dialect, statements := range map[sqltext.Dialect][]string{
		sqltext.Postgres: {
			"CREATE ROLE a LOGIN ENCRYPTED PASSWORD 'hunter2'", `alter user a password "hunter2"`, "ALTER ROLE a PASSWORD hunter2",
			"ALTER ROLE a PASWORD 'hunter2'", "SELECT 1; ALTER ROLE a PASSWORD $$hunter2$$", "SELECT 1 -- password hunter2",
			"DO $$ BEGIN CREATE ROLE a PASSWORD 'hunter2'; END $$", "SELECT format('ALTER ROLE a PASSWORD %L', $1)",
			"CREATE SUBSCRIPTION s CONNECTION 'host=a password=hunter2' PUBLICATION p", "SELECT dblink_connect('postgres://a:hunter2@b')",
			"CREATE USER MAPPING FOR a SERVER s OPTIONS (password 'hunter2')", `INSERT INTO users ("password") VALUES ($1)`,
			"SELECT crypt('hunter2', gen_salt('bf'))",
		},
		sqltext.MySQL: {
			`CREATE USER a IDENTIFIED BY "hunter2"`, "GRANT ALL ON *.* TO a IDENTIFIED VIA ed25519 USING PASSWORD('hunter2')",
			"SET PASSWORD FOR a = 'hunter2'", "CHANGE MASTER TO MASTER_PASSWORD='hunter2'", "START REPLICA USER='a' PASSWORD='hunter2'",
			"/*!80000 ALTER USER a IDENTIFIED BY 'x' REPLACE 'hunter2' */", "EXECUTE IMMEDIATE 'CREATE USER a IDENTIFIED BY ''hunter2'''",
			"SELECT PASSWORD(?)", "SET PASSWORD = 'a\\'; hunter2",
		},
	} {
		for _, sql := range statements {
			s := sqltext.Parse(dialect, sql)
			reply := sqltext.Reply{Secret: s.Secret}
			reply.Row(func() []string { return []string{"hunter2"} })
			reply.EndRows()
			reply.Fail("1064", "near 'hunter2'")
			assert.NotContains(t, strings.ToLower(s.Text([]string{"'hunter2'"})+s.Shape+reply.Answer(nil).Text), "hunter2", sql)
		}
	}
	assert.Equal(t, "CREATE ROLE a PASSWORD (hidden); SELECT 'b'", sqltext.Parse(sqltext.Postgres, "CREATE ROLE a PASSWORD 'x'; SELECT 'b'").Text(nil))
	assert.Equal(t, traffic.Hidden, sqltext.Value([]byte(`{"password":"hunter2"}`)))
}

func TestTableKeepsWhatIsUsed(t *testing.T) {
	var table sqltext.Table[int, int]
	for i := range 10_000 {
		table.Put(i, &i)
		assert.NotNil(t, table.Get(0))
	}
	assert.Nil(t, table.Get(1))
}
