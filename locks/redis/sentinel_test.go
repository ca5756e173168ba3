package redis_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	servers "github.com/lockpick/lockpick/internal/cluster/redis"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
	"github.com/lockpick/lockpick/locks/redis"
	"github.com/lockpick/lockpick/locks/redis/redistest"
)

func openThroughSentinel(t *testing.T, c *cluster.Cluster, wait string) locks.Lock {
	access, err := c.Connect("a")
	lt.Is(t, err, nil)
	for _, l := range access.Links {
		t.Cleanup(l.Close)
	}
	access.Params["wait"] = wait
	return lt.Open(t, redis.SentinelKind, locks.Config{Endpoints: access.Endpoints, TTL: c.TTL, Params: access.Params})
}

func TestWaitRefusesWhatNoReplicaHas(t *testing.T) {
	c := clustertest.Start(t, servers.Sentinel, 3, time.Minute)
	careful, hasty := openThroughSentinel(t, c, "1"), openThroughSentinel(t, c, "0")
	grant := lt.Grant(t, careful)
	for _, l := range c.Peers {
		if strings.HasPrefix(l.From, "n") {
			l.Impair(traffic.Reply, traffic.Impairment{Hold: true})
		}
	}
	lt.Unknown(t, grant.(locks.Extender).Extend(t.Context()))
	lt.Is(t, grant.Release(t.Context()), nil)
	_, err := lt.Try(careful)
	lt.Unknown(t, err)
	lt.Grant(t, hasty) // the refused grant left no key
}

func TestAReplicatedGrantOutlivesItsPrimary(t *testing.T) {
	c := clustertest.Start(t, servers.Sentinel, 3, time.Minute)
	lock := openThroughSentinel(t, c, "2")
	grant := lt.Grant(t, lock)
	lt.Is(t, c.Servers[0].Kill(), nil)
	_, err := c.Leader(t.Context())
	lt.Is(t, err, nil)
	lt.Await(t, "the release reaches the new primary", func() bool { return grant.Release(t.Context()) == nil })
}

func TestSentinelParametersAreChecked(t *testing.T) {
	for name, params := range map[string]map[string]string{
		"master": {},
		"wait":   {"master": "m", "wait": "-1"},
	} {
		_, cfg := redistest.Start(t, 1, time.Second)
		cfg.Params = params
		if _, err := redis.SentinelKind.Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "parameter "+name) {
			t.Errorf("a bad %s gave %v", name, err)
		}
	}
}
