// Package redistest starts servers for the tests of the Redis locks.
package redistest

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/lockpick/lockpick/locks"
)

// Node is a miniredis, whose keys expire only by FastForward.
type Node struct {
	*miniredis.Miniredis
	t testing.TB
}

// Start returns n nodes, and a Config that names them.
func Start(t testing.TB, n int, ttl time.Duration) ([]Node, locks.Config) {
	cfg := locks.Config{Backend: "redis", TTL: ttl, Params: map[string]string{}}
	nodes := make([]Node, n)
	for i := range nodes {
		nodes[i] = Node{miniredis.RunT(t), t}
		cfg.Endpoints = append(cfg.Endpoints, nodes[i].Addr())
	}
	return nodes, cfg
}

// Hold keeps the next request with that command from the server until deliver is called.
func (n Node) Hold(command string) (deliver func()) {
	gate := make(chan struct{})
	var caught atomic.Bool
	n.Server().SetPreHook(func(_ *server.Peer, cmd string, _ ...string) bool {
		if strings.EqualFold(cmd, command) && !caught.Swap(true) {
			<-gate
		}
		return false
	})
	deliver = sync.OnceFunc(func() { close(gate) })
	n.t.Cleanup(deliver)
	return deliver
}
