package backend_test

import (
	"strings"
	"testing"

	"github.com/lockpick/lockpick/internal/cluster/backends"
)

func TestWhichSettingsAreRefused(t *testing.T) {
	for name, settings := range map[string]struct{ allowed, refused string }{
		"redis":      {"maxmemory maxmemory-policy timeout appendfsync min-replicas-to-write hz", "port bind dir logfile dbfilename unixsocket include loadmodule replicaof tls-port appenddirname --port"},
		"mysql":      {"wait_timeout innodb_log_file_size innodb_file_per_table max_user_connections innodb_snapshot_isolation", "datadir datad loose-port user bind_address socket init_file log_error pid-file plugin_load_add"},
		"postgres":   {"idle_session_timeout lock_timeout tcp_user_timeout", "port listen_addresses data_directory hba_file archive_command shared_preload_libraries unix_socket_directories"},
		"pgbouncer":  {"pool_mode default_pool_size db.lock_timeout", "listen_port user auth_file db.port db.data_directory"},
		"etcd":       {"election-timeout quota-backend-bytes", "data-dir listen-client-urls name initial-cluster wal-dir log-outputs"},
		"zookeeper":  {"syncLimit maxClientCnxns", "dataDir dataLogDir clientPort clientPortAddress server.4 admin.enableServer tickTime"},
		"consul":     {"session_ttl_min performance.raft_multiplier", "data_dir ports.dns bind_addr retry_join disable_update_check telemetry.statsd_address log_file"},
		"kubernetes": {"request-timeout etcd.quota-backend-bytes", "listen etcd etcd.data-dir etcd.name"},
	} {
		b, err := backends.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		for setting := range strings.FieldsSeq(settings.allowed) {
			if err := b.CheckSetting(setting, "1"); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			if b.CheckSetting(setting, "1\nport=80") == nil || b.CheckSetting(setting, "--port") == nil {
				t.Errorf("%s: a value of %s can be a second setting", name, setting)
			}
		}
		for setting := range strings.FieldsSeq(settings.refused) {
			if b.CheckSetting(setting, "1") == nil {
				t.Errorf("%s allows %s", name, setting)
			}
		}
	}
}
