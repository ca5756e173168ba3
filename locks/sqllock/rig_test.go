package sqllock

import (
	"maps"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
)

const patience = 20 * time.Second

// rig is a real primary and its replica, with the store's table.
type rig struct {
	cfg   locks.Config // names the primary alone
	nodes []string
	admin *Server
	named locks.Kind
}

// TestOnRealServers starts each backend once. Every test has keys of its own.
func TestOnRealServers(t *testing.T) {
	for _, named := range []locks.Kind{NamedKind, AdvisoryKind} {
		t.Run(named.Backends[0], func(t *testing.T) {
			r := start(t, named)
			t.Run("many clients create the table at once", r.createAtOnce)
			t.Run("names are exact", r.namesAreExact)
			t.Run("only a named owner enters again", func(t *testing.T) { lt.OnlyANamedOwnerReenters(t, lt.Open(t, named, r.cfg)) })
			t.Run("a replica is passed over", r.replicaIsPassedOver)
			t.Run("a lost message leaves no lock behind", r.lostMessages)
			t.Run("a late request is not answered busy", r.lateRequest)
			t.Run("a lost connection is lost for good", r.lostConnection)
			t.Run("giving up keeps the owner's other lock", r.givingUp)
			t.Run("closing frees the locks", r.closing)
			t.Run("a write is pending until the release", r.pendingWrite)
			t.Run("a lockless write builds on its rival's", r.locklessWrites)
			t.Run("a lockless effect is applied once", r.locklessEffects)
			if named.Name == NamedKind.Name {
				t.Run("read_only may be a number or a word", r.readOnlyValues)
				t.Run("a deadlock fails one side", r.deadlock)
			}
		})
	}
}

func start(t *testing.T, named locks.Kind) rig {
	backend, err := backends.Find(named.Backends[0])
	lt.Is(t, err, nil)
	c := clustertest.Start(t, backend, 2, time.Minute)
	r := rig{named: named, nodes: []string{c.Servers[0].Port.Addr(), c.Servers[1].Port.Addr()}}
	_, params, _ := c.Service.(cluster.Introducer).Introduce(nil)
	r.cfg = locks.Config{Backend: backend.Name, Endpoints: r.nodes[:1], TTL: time.Minute, Params: maps.Clone(params)}
	r.cfg.Params["timeout"] = patience.String()
	r.admin, err = Connect(t.Context(), r.cfg)
	lt.Is(t, err, nil)
	t.Cleanup(func() { _ = r.admin.Close() })
	lt.Is(t, r.admin.Create(t.Context(), r.admin.db), nil)
	return r
}

// linked opens a lock behind a link of its own.
func (r rig) linked(t *testing.T, kind locks.Kind) (locks.Lock, *wire.Link) {
	l, err := wire.Open("a", "n1", r.nodes[0], traffic.Codec{})
	lt.Is(t, err, nil)
	t.Cleanup(l.Close)
	r.cfg.Endpoints = []string{l.Addr()}
	return lt.Open(t, kind, r.cfg), l
}

// key makes a row of the store, and returns a request for it.
func (r rig) key(t *testing.T, suffix string, n int64) locks.Request {
	req := locks.Request{Key: t.Name() + suffix, Owner: "a"}
	lt.Is(t, r.admin.Insert(t.Context(), r.admin.db, req.Key, n), nil)
	return req
}

func (r rig) record(t *testing.T, req locks.Request) locks.Record {
	record, err := r.admin.Select(t.Context(), r.admin.db, req.Key)
	lt.Is(t, err, nil)
	return record
}

func waiting(req locks.Request) locks.Request {
	req.Wait = patience
	return req
}

func granted(t *testing.T, lock locks.Lock, req locks.Request) locks.Grant {
	t.Helper()
	grant, err := lock.Acquire(t.Context(), req)
	lt.Is(t, err, nil)
	return grant
}
