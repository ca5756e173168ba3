package redlock

import (
	"slices"
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/redis"
	rt "github.com/lockpick/lockpick/locks/redis/redistest"
)

var key = redis.Key("k")

func awaitKeys(t *testing.T, nodes []rt.Node, want ...bool) {
	t.Helper()
	rt.Await(t, "the key is on the right nodes", func() bool {
		return slices.EqualFunc(nodes, want, func(n rt.Node, has bool) bool { return n.Exists(key) == has })
	})
}

func TestOnlyOneValueOnAQuorumIsBusy(t *testing.T) {
	for want, values := range map[error][]string{locks.ErrBusy: {"a", "a", "a"}, lease.ErrUndecided: {"a", "a", "b"}} {
		for _, sequential := range []string{"false", "true"} {
			nodes, cfg := rt.Start(t, 5, time.Minute)
			cfg.Params["sequential"] = sequential
			for i, value := range values {
				rt.Is(t, nodes[i].Set(key, value), nil)
			}
			_, err := rt.Try(rt.Open(t, Kind, cfg))
			rt.Is(t, err, want)
			awaitKeys(t, nodes, true, true, true, false, false)
		}
	}
}

func TestAMinorityMayBeDownButNoMore(t *testing.T) {
	nodes, cfg := rt.Start(t, 5, time.Minute)
	nodes[0].Close()
	nodes[1].Close()
	lock := rt.Open(t, Kind, cfg)
	rt.Is(t, rt.Grant(t, lock).Release(t.Context()), nil)
	grant := rt.Grant(t, lock)
	rt.Is(t, grant.(locks.Extender).Extend(t.Context()), nil)

	nodes[2].Close()
	rt.Unknown(t, grant.(locks.Extender).Extend(t.Context()))
	if !grant.Held(t.Context()) || !nodes[3].Exists(key) {
		t.Error("an extend with an unknown outcome ended the lease")
	}
	_, err := rt.Try(lock)
	rt.Unknown(t, err)
	rt.Unknown(t, grant.Release(t.Context()))
	_, err = Kind.Open(t.Context(), cfg)
	rt.Unknown(t, err)
}

func TestASlowNodeDelaysNothingAndIsCleanedUp(t *testing.T) {
	nodes, cfg := rt.Start(t, 5, time.Minute)
	cfg.Params["node-timeout"] = "1h"
	lock := rt.Open(t, Kind, cfg)
	deliver := nodes[0].Hold("evalsha")
	grant := rt.Grant(t, lock)
	rt.Is(t, grant.Release(t.Context()), nil)
	before := nodes[0].CommandCount()
	deliver()
	const setAndFree = 6 // two scripts, of two commands each
	rt.Await(t, "the slow node catches up", func() bool { return nodes[0].CommandCount() >= before+setAndFree })
	awaitKeys(t, nodes, false, false, false, false, false)
}

func TestUnansweredQuorumQualifiesTheRelease(t *testing.T) {
	nodes, cfg := rt.Start(t, 5, time.Minute)
	cfg.Params["node-timeout"] = "200ms"
	lock := rt.Open(t, Kind, cfg)
	for _, node := range nodes[:3] {
		node.Hold("evalsha")
	}
	grant, err := lock.Acquire(t.Context(), locks.Request{Key: "k", Wait: time.Minute})
	rt.Is(t, err, nil)
	rt.Unknown(t, grant.Release(t.Context()))
}

func TestAQuorumThatCameTooLateIsGivenBack(t *testing.T) {
	nodes, cfg := rt.Start(t, 3, time.Minute)
	ballot, err := rt.Open(t, Kind, cfg).(*Lock).Canvass(t.Context(), "k", new(lease.Doubt))
	rt.Is(t, err, nil)
	_, err = ballot.Grant(t.Context(), time.Now().Add(-cfg.TTL))
	rt.Is(t, err, lease.ErrLate)
	awaitKeys(t, nodes, false, false, false)
}

func TestLosingAMajorityLosesTheGrant(t *testing.T) {
	nodes, cfg := rt.Start(t, 3, time.Minute)
	stale := rt.Grant(t, rt.Open(t, Kind, cfg))
	awaitKeys(t, nodes, true, true, true)
	nodes[0].FastForward(cfg.TTL)
	nodes[1].FastForward(cfg.TTL)
	next := rt.Grant(t, rt.Open(t, Kind, cfg))
	rt.Is(t, stale.(locks.Extender).Extend(t.Context()), locks.ErrLost)
	rt.Is(t, stale.Release(t.Context()), locks.ErrLost)
	rt.Is(t, next.Release(t.Context()), nil)
}
