package sqldb

import (
	"path/filepath"

	"github.com/lockpick/lockpick/internal/cluster"
)

// flavour is where MariaDB and MySQL have drifted apart.
type flavour struct {
	product string
	// install returns the command that makes the system tables and then runs a script.
	install  func(site cluster.Site, server, script string) ([]string, error)
	unwanted []string // files that it makes and copies must not, or need not, have
	storage  []string // flags for the template and the nodes
	serving  []string // flags for the nodes

	position, reached string // as in statements
	follow            string // takes a host and a port
	receivedColumn    string // of SHOW REPLICA STATUS
	awaitApplied      string // takes a position and seconds
}

var mariaDB = flavour{
	product: "mariadb",
	install: func(site cluster.Site, server, script string) ([]string, error) {
		beside := filepath.Join(filepath.Dir(server), "..", "bin", "mariadb-install-db")
		installer, err := site.FindProgram("mariadb-server", "mariadb", "mariadb-install-db", beside)
		return []string{
			installer, "--no-defaults", "--auth-root-authentication-method=normal",
			"--skip-test-db", "--skip-name-resolve", "--extra-file=" + script,
		}, err
	},
	unwanted: []string{"sys"},
	storage: []string{
		"--innodb-log-file-size=4M", "--innodb-log-buffer-size=2M", "--innodb-undo-tablespaces=0",
		"--innodb-data-file-path=ibdata1:6M:autoextend", "--innodb-temp-data-file-path=ibtmp1:3M:autoextend",
		"--innodb-autoextend-increment=4", "--aria-pagecache-buffer-size=2M", "--key-buffer-size=1M",
	},
	serving: []string{"--skip-ssl", "--skip-slave-start", "--character-set-server=utf8mb4"},

	position: "SELECT @@gtid_binlog_pos",
	reached:  "SELECT MASTER_GTID_WAIT(?, 0) = 0",
	follow: `CHANGE MASTER TO MASTER_HOST = ?, MASTER_PORT = ?, MASTER_USER = 'replicator',
		MASTER_USE_GTID = slave_pos, MASTER_CONNECT_RETRY = 1, MASTER_SSL = 0`,
	receivedColumn: "Gtid_IO_Pos",
	awaitApplied:   "DO MASTER_GTID_WAIT(?, ?)",
}

var oracleMySQL = flavour{
	product: "mysql",
	install: func(_ cluster.Site, server, script string) ([]string, error) {
		return []string{server, "--no-defaults", "--initialize-insecure", "--init-file=" + script}, nil
	},
	unwanted: []string{"auto.cnf"}, // a replica refuses a primary with its own UUID
	storage:  []string{"--loose-innodb-redo-log-capacity=8M"},
	serving: []string{
		"--loose-mysqlx=OFF", "--skip-replica-start", "--relay-log-recovery=ON",
		"--gtid-mode=ON", "--enforce-gtid-consistency=ON",
	},

	position: "SELECT @@global.gtid_executed",
	reached:  "SELECT GTID_SUBSET(?, @@global.gtid_executed)",
	follow: `CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = ?, SOURCE_USER = 'replicator',
		SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 86400, SOURCE_SSL = 0`,
	receivedColumn: "Retrieved_Gtid_Set",
	awaitApplied:   "DO WAIT_FOR_EXECUTED_GTID_SET(?, ?)",
}
