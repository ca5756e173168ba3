package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	postgreswire "github.com/lockpick/lockpick/internal/wire/postgres"
)

// Postgres is PostgreSQL.
var Postgres = newBackend("postgres", "postgres:17.6", "fsync=on", postgreswire.Codec, findPostgres)

type postgres struct {
	bin string
	// contained says that its shared memory goes with its container, and needs no care.
	contained bool
}

func findPostgres(site cluster.Site) (engine, error) {
	candidates := []string{"postgres"}
	// Debian and Homebrew keep the server off PATH.
	for _, pattern := range []string{"/usr/lib/postgresql/??", "/opt/homebrew/opt/postgresql@??", "/usr/local/opt/postgresql@??"} {
		found, err := site.Look(cluster.Matches, pattern+"/bin/postgres")
		if err != nil {
			return nil, err
		}
		slices.Reverse(found) // the newest first
		candidates = append(candidates, found...)
	}
	program, err := site.FindProgram("postgresql", "postgresql@17", candidates...)
	if err != nil {
		return nil, err
	}
	target, err := site.Look(cluster.Target, program)
	if err != nil {
		return nil, err
	}
	return postgres{bin: filepath.Dir(target[0]), contained: site.Image != nil}, nil
}

func (postgres) name() string { return "postgresql" }

func (postgres) statements() statements {
	return statements{
		version:   "SELECT split_part(current_setting('server_version'), ' ', 1)",
		micros:    "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
		writable:  "SELECT NOT pg_is_in_recovery()",
		streaming: "SELECT count(*) > 0 FROM pg_stat_replication WHERE state = 'streaming'",
		position:  "SELECT pg_current_wal_flush_lsn()::text",
		reached:   "SELECT pg_last_wal_replay_lsn() >= $1::text::pg_lsn",
	}
}

// postgresSetup keeps one database of the three, since each is 300 files to copy.
const postgresSetup = `CREATE ROLE ` + User + ` LOGIN
CREATE ROLE replicator LOGIN REPLICATION
ALTER DATABASE postgres OWNER TO ` + User + `
UPDATE pg_database SET datistemplate = false
DROP DATABASE template0
DROP DATABASE template1
UPDATE pg_database SET datname = '` + Database + `'
`

const postgresAccess = `local all postgres trust
host ` + Database + ` ` + User + ` ` + port.Host + `/32 trust
host replication replicator ` + port.Host + `/32 trust
`

// postgresSettings keeps synchronous_commit on: a commit is then in the page cache
// before its reply, even with no fsync. Shared memory is kept out of /dev/shm,
// where SIGKILL would leave it.
const postgresSettings = `listen_addresses = '` + port.Host + `'
max_connections = ` + maxConnections + `
max_locks_per_transaction = 32
max_pred_locks_per_transaction = 10
shared_buffers = 16MB
dynamic_shared_memory_type = mmap
synchronous_commit = on
default_transaction_isolation = 'read committed'
autovacuum_naptime = 10s
jit = off
max_logical_replication_workers = 0
restart_after_crash = off
min_wal_size = 2MB
wal_retrieve_retry_interval = 20ms
timezone = 'UTC'
`

func (p postgres) initialise(ctx context.Context, n *cluster.Node, dir string) error {
	script, err := writeScript(n, dir, postgresSetup)
	if err != nil {
		return err
	}
	// With TZ set, initdb does not search every time zone for the machine's.
	initdb := []string{
		"env", "TZ=UTC", filepath.Join(p.bin, "initdb"), "--pgdata", dir, "--username", "postgres",
		"--auth", "trust", "--no-sync", "--wal-segsize", "1", "--locale", "C", "--encoding", "UTF8",
	}
	if !p.contained {
		defer watchSegments(dir)()
		inputs := dir + ".inputs"
		if err := p.linkInputs(ctx, n, inputs); err != nil {
			return err
		}
		if err := n.User.Own(inputs); err != nil {
			return err
		}
		initdb = append(initdb, "-L", inputs)
	}
	if err := n.Run(ctx, initdb...); err != nil {
		return err
	}
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, "pg_hba.conf"), []byte(postgresAccess), 0o600),
		os.WriteFile(filepath.Join(dir, "postgresql.conf"), []byte(postgresSettings), 0o600))
	if err != nil {
		return err
	}
	return n.Run(ctx, "sh", "-c", `exec "$@" <"$0"`, script,
		filepath.Join(p.bin, "postgres"), "--single", "-D", dir, "--fsync=off", "--exit_on_error=on", "postgres")
}

// linkInputs mirrors the files that initdb reads, with sample settings that keep the
// servers that it runs out of /dev/shm. Before version 16 it has no option for that.
func (p postgres) linkInputs(ctx context.Context, n *cluster.Node, dir string) error {
	const sample = "postgresql.conf.sample"
	// initdb fills in the first line, and the second overrides it.
	const settings = "#dynamic_shared_memory_type = posix\ndynamic_shared_memory_type = mmap\n"
	shown := dir + ".txt"
	if err := n.Run(ctx, "sh", "-c", `exec "$@" >"$0" 2>&1`, shown, filepath.Join(p.bin, "initdb"), "--show", "--pgdata", dir); err != nil {
		return fmt.Errorf("%w%s", err, cluster.LogTail(shown))
	}
	out, err := os.ReadFile(shown)
	if err != nil {
		return err
	}
	_, share, _ := strings.Cut(string(out), "share_path=")
	share, _, _ = strings.Cut(share, "\n")
	entries, err := os.ReadDir(share)
	err = errors.Join(err, os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, sample), []byte(settings), 0o600))
	for _, entry := range entries {
		if name := entry.Name(); name != sample {
			err = errors.Join(err, os.Symlink(filepath.Join(share, name), filepath.Join(dir, name)))
		}
	}
	return err
}

func (p postgres) configure(n *cluster.Node, r role) ([]string, error) {
	argv := []string{
		filepath.Join(p.bin, "postgres"), "-D", n.Dir, "-k", n.Dir, "-p", n.Port.String(),
		fmt.Sprint("--fsync=", r.durable),
	}
	switch {
	case r.feeds: // a wiped replica starts again from the template
		return append(argv, "--wal_keep_size=1GB"), nil
	case r.upstream == nil:
		return append(argv, "--max_wal_senders=0"), nil
	}
	// Promotion removes the file, so a promoted node restarts as a primary.
	return append(argv, fmt.Sprintf("--primary_conninfo=host=%s port=%d user=replicator sslmode=disable gssencmode=disable",
		port.Host, r.upstream.Port())), os.WriteFile(filepath.Join(n.Dir, "standby.signal"), nil, 0o600)
}

func (postgres) admin(n *cluster.Node) (driver.Connector, error) {
	cfg, err := pgx.ParseConfig(fmt.Sprintf("host=%s port=%s user=postgres dbname=%s sslmode=disable", n.Dir, n.Port, Database))
	if err != nil {
		return nil, err
	}
	return stdlib.GetConnector(*cfg), nil
}

func (p postgres) settle(_ context.Context, n *cluster.Node, _ role) error {
	if p.contained {
		return nil
	}
	return doomSegment(n.Dir)
}

// tidy is for a server that was killed as it started, before it could settle.
func (p postgres) tidy(n *cluster.Node) {
	if !p.contained {
		_ = doomSegment(n.Dir) // as a rule there is none
	}
}

func (p postgres) promote(ctx context.Context, n *cluster.Node) error {
	_, err := ask[bool](ctx, p, n, "SELECT pg_promote(wait => false)")
	return err
}
