package starter

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// library is a backend's usual client in one language.
type library struct {
	folder string // under _templates/libraries/LANGUAGE
	name   string
}

var libraries = map[string]map[string]library{
	"go": {
		"redis": {"redis", "go-redis"}, "redis-sentinel": {"redis", "go-redis"}, "redis-cluster": {"redis", "go-redis"},
		"etcd": {"etcd", "etcd's client"}, "zookeeper": {"zookeeper", "go-zookeeper"}, "mysql": {"mysql", "go-sql-driver/mysql"},
		"postgres": {"postgres", "pgx"}, "pgbouncer": {"postgres", "pgx"}, "consul": {"consul", "consul/api"}, "kubernetes": {"kubernetes", "client-go"},
	},
	"python": {
		"redis": {"redis", "redis"}, "redis-sentinel": {"redis", "redis"}, "redis-cluster": {"redis", "redis"},
		"zookeeper": {"zookeeper", "kazoo"}, "mysql": {"mysql", "pymysql"}, "postgres": {"postgres", "psycopg2"}, "pgbouncer": {"postgres", "psycopg2"},
	},
}

// Backends lists those on whose usual client library the language has a starter.
func (l Language) Backends() []string { return slices.Sorted(maps.Keys(libraries[l.Name])) }

// On returns the starter on a backend's usual client library.
func (l Language) On(backend string) (Language, error) {
	lib, ok := libraries[l.Name][backend]
	switch {
	case ok:
		l.backend, l.library = backend, lib
	case backend != "redis":
		var others []string
		for _, other := range Languages {
			if slices.Contains(other.Backends(), backend) {
				others = append(others, "--lang "+other.Name)
			}
		}
		return l, fmt.Errorf("there is no %s starter for %s: use %s, or leave out --backend and replace the Redis lock", l.Name, backend, strings.Join(others, " or "))
	}
	return l, nil
}

// Commands are what to run in the starter's folder, in order.
func (l Language) Commands() (commands []string) {
	backend := "redis"
	if l.backend != "" {
		backend = l.backend
		// A first build may take longer than a driver has to start.
		commands = []string{map[string]string{
			"go":     "./run.sh </dev/null",
			"python": fmt.Sprintf("python3 -c 'import %s' || python3 -m pip install %[1]s", l.library.name),
		}[l.Name]}
	}
	return append(commands,
		"lockpick driver verify --backend "+backend+" --driver ./run.sh",
		"lockpick run scenario.yaml",
		"lockpick hunt --backend "+backend+" --driver ./run.sh")
}
