// Package flawed holds the mistakes that tutorials print, each as the smallest
// change to its reference lock. Copy nothing from here.
package flawed

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
)

// Kinds lists the flawed locks.
var Kinds = []locks.Kind{
	redisNoTTL, redisSetnxExpire, redisBlindDel,
	redlockNoElapsedCheck, redlockMinority,
	mysqlNamedPooled, mysqlNamedRollback, sqlTableNaive, sqlTableClientClock, sqlForShare, unlockBeforeCommit,
	semaphoreCountThenAdd, semaphoreOneExpiry, readWriteFirstOut, readWriteFirstExpiry,
}

// forever is the TTL of a lock that has none.
const forever = 100 * 365 * 24 * time.Hour

// variant describes a lock that declares what its reference does.
func variant(reference locks.Kind, name, summary string, open func(context.Context, locks.Config) (locks.Lock, error)) locks.Kind {
	reference.Backends = slices.DeleteFunc(slices.Clone(reference.Backends), func(name string) bool { return name == redis.Cluster })
	reference.Name, reference.Summary, reference.Open = name, summary, open
	return reference
}

func withParam(kind locks.Kind, name, help string) locks.Kind {
	params := map[string]string{name: help}
	maps.Copy(params, kind.Params)
	kind.Params = params
	return kind
}

func withoutCap(kind locks.Kind, c locks.Cap) locks.Kind {
	kind.Caps = slices.DeleteFunc(slices.Clone(kind.Caps), func(other locks.Cap) bool { return other == c })
	return kind
}
