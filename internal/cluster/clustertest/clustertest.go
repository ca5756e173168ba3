// Package clustertest starts real servers for tests.
package clustertest

import (
	"errors"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/testenv"
)

// Start starts a cluster for the length of a test, which it skips if the server
// is not installed.
func Start(t testing.TB, b cluster.Backend, nodes int, ttl time.Duration) *cluster.Cluster {
	t.Helper()
	service, err := b.Locate(cluster.Auto, nil)
	testenv.Need(t, "the real server of the backend "+b.Name,
		!errors.Is(err, backend.ErrUnsupported) && (err != nil || !service.Product().StandIn))
	supervisor, err := proc.NewSupervisor()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := supervisor.Close(); err != nil {
			t.Error(err)
		}
	})
	c, err := cluster.Start(t.Context(), cluster.Config{
		Backend: b, Runtime: cluster.Auto, Nodes: nodes, TTL: ttl, Logs: t.TempDir(), Supervisor: supervisor,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}
