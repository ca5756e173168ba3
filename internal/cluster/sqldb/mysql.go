package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	mysqlwire "github.com/lockpick/lockpick/internal/wire/mysql"
)

// MySQL is MariaDB where that is installed, and otherwise MySQL.
var MySQL = newBackend("mysql", "mariadb:11.4.8", "innodb_flush_log_at_trx_commit=1", mysqlwire.Codec, findMySQL)

type mysql struct {
	flavour
	site    cluster.Site
	program string
}

func findMySQL(site cluster.Site) (engine, error) {
	program, err := site.FindProgram("mariadb-server", "mariadb", "mariadbd", "/usr/sbin/mariadbd", "mysqld", "/usr/sbin/mysqld")
	if filepath.Base(program) == "mariadbd" {
		return mysql{mariaDB, site, program}, err
	}
	return mysql{oracleMySQL, site, program}, err
}

func (m mysql) name() string { return m.product }

func (m mysql) statements() statements {
	return statements{
		version:   "SELECT SUBSTRING_INDEX(VERSION(), '-', 1)",
		micros:    "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
		writable:  "SELECT @@read_only IN ('0', 'OFF')",
		streaming: "SELECT COUNT(*) > 0 FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'",
		position:  m.position,
		reached:   m.reached,
	}
}

// mysqlSetup gives the user no global privilege, so read_only binds it.
const mysqlSetup = `FLUSH PRIVILEGES;
DROP USER IF EXISTS 'root'@'127.0.0.1', 'root'@'::1';
CREATE DATABASE ` + Database + `;
CREATE USER '` + User + `'@'` + port.Host + `', 'replicator'@'` + port.Host + `';
GRANT ALL ON ` + Database + `.* TO '` + User + `'@'` + port.Host + `';
GRANT REPLICATION SLAVE ON *.* TO 'replicator'@'` + port.Host + `';
`

// storageFlags must be the same for the template and its copies.
func (m mysql) storageFlags(dir string) []string {
	return append([]string{
		"--datadir=" + dir, "--innodb-buffer-pool-size=32M", "--innodb-use-native-aio=0",
		"--innodb-buffer-pool-dump-at-shutdown=0", "--innodb-buffer-pool-load-at-startup=0",
	}, m.storage...)
}

// noSync writes each commit to the page cache before its reply, which outlives SIGKILL.
var noSync = []string{"--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0", "--innodb-flush-method=nosync", "--loose-debug-no-sync"}

func (m mysql) initialise(ctx context.Context, n *cluster.Node, dir string) error {
	script, err := writeScript(n, dir, mysqlSetup)
	if err != nil {
		return err
	}
	install, err := m.install(m.site, m.program, script)
	if err != nil {
		return err
	}
	if err := n.Run(ctx, slices.Concat(install, m.storageFlags(dir), noSync, []string{"--tmpdir=" + filepath.Dir(dir)})...); err != nil {
		return err
	}
	for _, name := range m.unwanted {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}

// The files that we add to a node's folder.
const (
	roleFile   = "role.cnf" // the options that promotion changes
	socketFile = "admin.sock"
)

func writeRole(n *cluster.Node, options string) error {
	return os.WriteFile(filepath.Join(n.Dir, roleFile), []byte("[mysqld]\n"+options), 0o600)
}

func (m mysql) configure(n *cluster.Node, r role) ([]string, error) {
	argv := slices.Concat([]string{
		m.program, "--defaults-file=" + filepath.Join(n.Dir, roleFile),
		"--bind-address=" + port.Host, "--port=" + n.Port.String(), "--socket=" + filepath.Join(n.Dir, socketFile),
		"--pid-file=" + filepath.Join(n.Dir, "server.pid"), "--tmpdir=" + n.Dir, "--skip-name-resolve",
		"--max-connections=" + maxConnections, "--back-log=" + maxConnections, "--max-connect-errors=4294967295",
		"--performance-schema=OFF", "--default-time-zone=+00:00", fmt.Sprint("--server-id=", r.id), "--relay-log=relay",
		// Verdicts rest on these, and their defaults differ between versions.
		"--transaction-isolation=REPEATABLE-READ", "--loose-innodb-snapshot-isolation=OFF", "--autocommit=1", "--innodb-rollback-on-timeout=OFF",
	}, m.storageFlags(n.Dir), m.serving)
	if r.durable {
		argv = append(argv, "--innodb-flush-log-at-trx-commit=1", "--sync-binlog=1")
	} else {
		argv = append(argv, noSync...)
	}
	if r.feeds {
		argv = append(argv, "--log-bin=binlog", "--binlog-format=ROW")
	} else {
		argv = append(argv, "--skip-log-bin")
	}
	if r.upstream != nil {
		return argv, writeRole(n, "read-only\n")
	}
	return argv, writeRole(n, "")
}

func (mysql) admin(n *cluster.Node) (driver.Connector, error) {
	cfg := gomysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr = "root", "unix", filepath.Join(n.Dir, socketFile)
	cfg.InterpolateParams, cfg.MultiStatements, cfg.Logger = true, true, new(gomysql.NopLogger)
	return gomysql.NewConnector(cfg)
}

func (mysql) tidy(*cluster.Node) {}

// settle points a replica at its primary. It asks for what follows the last
// transaction that it applied, so doing this again after a crash repeats none.
func (m mysql) settle(ctx context.Context, n *cluster.Node, r role) error {
	if r.upstream == nil {
		return nil
	}
	return administer(m, n, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, "STOP REPLICA; "+m.follow+"; START REPLICA", port.Host, r.upstream.Port())
		return err
	})
}

func (m mysql) promote(ctx context.Context, n *cluster.Node) error {
	return administer(m, n, func(db *sql.DB) error {
		if _, err := db.ExecContext(ctx, "STOP REPLICA IO_THREAD"); err != nil {
			return err
		}
		received, err := replicaStatus(ctx, db, m.receivedColumn)
		if err != nil {
			return err
		}
		if _, err := db.ExecContext(ctx, m.awaitApplied, received, int(catchUpLimit.Seconds())); err != nil {
			return err
		}
		if _, err := db.ExecContext(ctx, "STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = OFF"); err != nil {
			return err
		}
		return writeRole(n, "")
	})
}

// replicaStatus reads one column of a statement that cannot be selected from.
func replicaStatus(ctx context.Context, db *sql.DB, column string) (value string, err error) {
	rows, err := db.QueryContext(ctx, "SHOW REPLICA STATUS")
	if err != nil {
		return "", err
	}
	defer rows.Close() //nolint:errcheck // It is only read.
	names, err := rows.Columns()
	if err != nil || !slices.Contains(names, column) || !rows.Next() {
		return "", errors.Join(fmt.Errorf("the replica's status has no %s", column), err, rows.Err())
	}
	targets := slices.Repeat([]any{new(any)}, len(names))
	targets[slices.Index(names, column)] = &value
	err = rows.Scan(targets...)
	return value, err
}
