// Package redistest starts servers for the tests of the Redis locks.
package redistest

import (
	"context"
	"errors"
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

// Open opens a lock for the length of the test.
func Open(t testing.TB, kind locks.Kind, cfg locks.Config) locks.Lock {
	t.Helper()
	lock, err := kind.Open(t.Context(), cfg)
	Is(t, err, nil)
	t.Cleanup(func() { _ = lock.Close() })
	return lock
}

// Try tries once for the key "k".
func Try(lock locks.Lock) (locks.Grant, error) {
	return lock.Acquire(context.Background(), locks.Request{Key: "k"})
}

// Grant is a Try that must succeed.
func Grant(t testing.TB, lock locks.Lock) locks.Grant {
	t.Helper()
	grant, err := Try(lock)
	Is(t, err, nil)
	return grant
}

// Is fails the test unless err is want, which may be nil.
func Is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// Unknown fails the test unless err leaves the outcome open.
func Unknown(t testing.TB, err error) {
	t.Helper()
	if err == nil || errors.Is(err, locks.ErrBusy) || errors.Is(err, locks.ErrLost) {
		t.Fatalf("got the definite answer %v, want an unknown outcome", err)
	}
}

// Await waits for a condition.
func Await(t testing.TB, what string, met func() bool) {
	t.Helper()
	for start := time.Now(); !met(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
