package builtin

import (
	"net"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
	"github.com/lockpick/lockpick/locks/redis"
	"github.com/lockpick/lockpick/locks/redlock"
)

// startReal runs n real servers, and returns a Config that names them.
func startReal(t testing.TB, n int, ttl time.Duration) locks.Config {
	path, err := exec.LookPath("redis-server")
	testenv.Need(t, "redis-server", err == nil)
	cfg := locks.Config{Backend: "redis", TTL: ttl}
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		lt.Is(t, err, nil)
		addr := listener.Addr().String()
		lt.Is(t, listener.Close(), nil)
		cmd := exec.CommandContext(t.Context(), path, "--bind", "127.0.0.1",
			"--port", strings.TrimPrefix(addr, "127.0.0.1:"), "--save", "", "--dir", t.TempDir())
		lt.Is(t, cmd.Start(), nil)
		t.Cleanup(func() { _ = cmd.Wait() }) // killed by the context
		lt.Await(t, "redis-server listens", func() bool {
			conn, err := net.Dial("tcp", addr)
			return err == nil && conn.Close() == nil
		})
		cfg.Endpoints = append(cfg.Endpoints, addr)
	}
	return cfg
}

func TestNamesAreUnique(t *testing.T) {
	seen := map[string]bool{}
	for _, kind := range All() {
		if seen[kind.Name] || kind.Summary == "" || (kind.Open == nil) == (kind.Program == nil) {
			t.Errorf("%q is listed twice, or is incomplete", kind.Name)
		}
		seen[kind.Name] = true
	}
}

func TestALockOnServersRefusesToOpenWithNone(t *testing.T) {
	for _, kind := range All() {
		if kind.Program != nil {
			continue
		}
		for _, backend := range kind.Backends {
			for _, endpoints := range [][]string{nil, {""}} {
				_, err := kind.Open(t.Context(), locks.Config{Backend: backend, Endpoints: endpoints, TTL: time.Second})
				if err == nil || !strings.Contains(err.Error(), "an endpoint is missing") {
					t.Errorf("%s on the endpoints %q gave %v", kind.Name, endpoints, err)
				}
			}
		}
	}
}

// With no fault, even the flawed locks work.
func TestOnRealRedis(t *testing.T) {
	cfg := startReal(t, 3, time.Minute)
	for _, kind := range All() {
		if !slices.Contains(kind.Backends, "redis") {
			continue
		}
		cfg.Params = map[string]string{"permits": "1"}
		t.Run(kind.Name, func(t *testing.T) {
			grant, err := lt.Open(t, kind, cfg).Acquire(t.Context(), locks.Request{Key: kind.Name})
			lt.Is(t, err, nil)
			_, err = lt.Open(t, kind, cfg).Acquire(t.Context(), locks.Request{Key: kind.Name, Wait: 20 * time.Millisecond})
			lt.Is(t, err, locks.ErrBusy)
			lt.Is(t, grant.(locks.Extender).Extend(t.Context()), nil)
			lt.Is(t, grant.Release(t.Context()), nil)
			lt.Is(t, grant.Release(t.Context()), locks.ErrLost)
			lt.NamesStayApart(t, lt.Open(t, kind, cfg), "\x00", "\xff")
		})
	}
}

var references = append([]locks.Kind{redlock.Kind}, redis.Kinds...)

// Scenarios aim faults at "the first reply" of an acquire.
func TestAcquireIsOneRequest(t *testing.T) {
	cfg := startReal(t, 1, time.Minute)
	admin := goredis.NewClient(&goredis.Options{Addr: cfg.Endpoints[0]})
	defer func() { _ = admin.Close() }()
	replies := func() int {
		n, err := strconv.Atoi(admin.InfoMap(t.Context(), "stats").Item("Stats", "total_writes_processed"))
		lt.Is(t, err, nil)
		return n
	}
	for _, kind := range references {
		lock := lt.Open(t, kind, cfg)
		before := replies()
		grant := lt.Grant(t, lock)
		if n := replies() - before - 1; n != 1 {
			t.Errorf("%s drew %d replies", kind.Name, n)
		}
		lt.Is(t, grant.Release(t.Context()), nil)
	}
}

func TestContendersTakeTurns(t *testing.T) {
	cfg := startReal(t, 5, time.Minute)
	for _, kind := range references {
		var inside atomic.Int32
		var clients sync.WaitGroup
		for range 8 {
			lock := lt.Open(t, kind, cfg)
			clients.Go(func() {
				for range 20 {
					grant, err := lock.Acquire(t.Context(), locks.Request{Key: kind.Name, Wait: time.Minute})
					if err != nil || inside.Add(1) != 1 {
						t.Errorf("%s: %d inside, error %v", kind.Name, inside.Load(), err)
						return
					}
					runtime.Gosched()
					inside.Add(-1)
					if err := grant.Release(t.Context()); err != nil {
						t.Errorf("%s: release: %v", kind.Name, err)
					}
				}
			})
		}
		clients.Wait()
	}
}
