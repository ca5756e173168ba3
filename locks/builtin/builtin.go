// Package builtin is the table of the locks that ship with Lockpick.
package builtin

import (
	"slices"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/consul"
	"github.com/lockpick/lockpick/locks/control"
	"github.com/lockpick/lockpick/locks/etcd"
	"github.com/lockpick/lockpick/locks/flawed"
	"github.com/lockpick/lockpick/locks/kubernetes"
	"github.com/lockpick/lockpick/locks/lib/etcdconcurrency"
	"github.com/lockpick/lockpick/locks/lib/gozookeeper"
	"github.com/lockpick/lockpick/locks/lib/outside"
	"github.com/lockpick/lockpick/locks/lib/redislock"
	"github.com/lockpick/lockpick/locks/lib/redsync"
	"github.com/lockpick/lockpick/locks/redis"
	"github.com/lockpick/lockpick/locks/redlock"
	"github.com/lockpick/lockpick/locks/sqllock"
	"github.com/lockpick/lockpick/locks/zookeeper"
)

// Reference lists the mutexes that are fit to copy.
var Reference = slices.Concat(
	redis.Kinds,
	[]locks.Kind{redis.SentinelKind, redis.ClusterKind, redlock.Kind},
	[]locks.Kind{etcd.Kind},
	[]locks.Kind{zookeeper.Kind},
	sqllock.Kinds,
	[]locks.Kind{consul.Kind, kubernetes.Kind},
)

// Recipes lists the semaphores, read-write locks and elections that are fit to copy.
var Recipes = []locks.Kind{
	redis.SemaphoreKind, redis.ReadWriteKind, etcd.ElectionKind,
	zookeeper.SemaphoreKind, zookeeper.ReadWriteKind, zookeeper.ElectionKind, sqllock.ReadWriteKind,
}

// Libraries lists the adapters of unmodified libraries.
var Libraries = []locks.Kind{
	redsync.Kind,
	redislock.Kind,
	etcdconcurrency.Kind,
	etcdconcurrency.ElectionKind,
	etcdconcurrency.ReadWriteKind,
	gozookeeper.Kind,
}

// All returns the controls, then the reference locks, the flawed ones and the libraries.
func All() []locks.Kind {
	return slices.Concat(control.Kinds, Reference, Recipes, flawed.Kinds, Libraries, outside.Kinds)
}
