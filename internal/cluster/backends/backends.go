// Package backends is the table of backends.
package backends

import (
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/consul"
	"github.com/lockpick/lockpick/internal/cluster/etcd"
	"github.com/lockpick/lockpick/internal/cluster/kubernetes"
	"github.com/lockpick/lockpick/internal/cluster/redis"
	"github.com/lockpick/lockpick/internal/cluster/sqldb"
	"github.com/lockpick/lockpick/internal/cluster/zookeeper"
	"github.com/lockpick/lockpick/internal/suggest"
)

// All lists every backend.
var All = []cluster.Backend{
	redis.Backend,
	redis.Sentinel,
	redis.Cluster,
	etcd.Backend,
	zookeeper.Backend,
	sqldb.MySQL,
	sqldb.Postgres,
	sqldb.PgBouncer,
	consul.Backend,
	kubernetes.Backend,
}

// Find returns the backend with this name.
func Find(name string) (cluster.Backend, error) {
	return suggest.Find("backend", name, All, func(b cluster.Backend) string { return b.Name })
}

// Specs returns what each backend declares.
func Specs() (specs []backend.Spec) {
	for _, b := range All {
		specs = append(specs, b.Spec)
	}
	return specs
}
