package redis_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/link"
	servers "github.com/lockpick/lockpick/internal/cluster/redis"
	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
	rt "github.com/lockpick/lockpick/locks/redis/redistest"
)

func TestMain(m *testing.M) {
	reexec.Dispatch()
	os.Exit(m.Run())
}

func openThroughSentinel(t *testing.T, c *cluster.Cluster, wait string) locks.Lock {
	access, err := c.Connect("a")
	rt.Is(t, err, nil)
	for _, l := range access.Links {
		t.Cleanup(l.Close)
	}
	access.Params["wait"] = wait
	return rt.Open(t, redis.SentinelKind, locks.Config{Endpoints: access.Endpoints, TTL: c.TTL, Params: access.Params})
}

func TestWaitRefusesWhatNoReplicaHas(t *testing.T) {
	c := clustertest.Start(t, servers.Sentinel, 3, time.Minute)
	careful, hasty := openThroughSentinel(t, c, "1"), openThroughSentinel(t, c, "0")
	grant := rt.Grant(t, careful)
	for _, l := range c.Peers {
		if strings.HasPrefix(l.From, "n") {
			l.Impair(link.Reply, link.Impairment{Hold: true})
		}
	}
	rt.Unknown(t, grant.(locks.Extender).Extend(t.Context()))
	rt.Is(t, grant.Release(t.Context()), nil)
	_, err := rt.Try(careful)
	rt.Unknown(t, err)
	rt.Grant(t, hasty) // the refused grant left no key
}

func TestAReplicatedGrantOutlivesItsPrimary(t *testing.T) {
	c := clustertest.Start(t, servers.Sentinel, 3, time.Minute)
	lock := openThroughSentinel(t, c, "2")
	grant := rt.Grant(t, lock)
	rt.Is(t, c.Servers[0].Kill(), nil)
	_, err := c.Leader(t.Context())
	rt.Is(t, err, nil)
	rt.Await(t, "the release reaches the new primary", func() bool { return grant.Release(t.Context()) == nil })
}

func TestSentinelParametersAreChecked(t *testing.T) {
	for name, params := range map[string]map[string]string{
		"master":    {},
		"wait":      {"master": "m", "wait": "-1"},
		"addresses": {"master": "m", "addresses": "a=b,c"},
	} {
		_, cfg := rt.Start(t, 1, time.Second)
		cfg.Params = params
		if _, err := redis.SentinelKind.Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "parameter "+name) {
			t.Errorf("a bad %s gave %v", name, err)
		}
	}
}
