package redlock

import (
	"slices"
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	lt "github.com/lockpick/lockpick/locks/locktest"
	"github.com/lockpick/lockpick/locks/redis"
	"github.com/lockpick/lockpick/locks/redis/redistest"
)

var key = redis.Key("k")

func awaitKeys(t *testing.T, nodes []redistest.Node, want ...bool) {
	t.Helper()
	lt.Await(t, "the key is on the right nodes", func() bool {
		return slices.EqualFunc(nodes, want, func(n redistest.Node, has bool) bool { return n.Exists(key) == has })
	})
}

func TestOnlyOneValueOnAQuorumIsBusy(t *testing.T) {
	for want, values := range map[error][]string{locks.ErrBusy: {"a", "a", "a"}, lease.ErrUndecided: {"a", "a", "b"}} {
		for _, sequential := range []string{"false", "true"} {
			nodes, cfg := redistest.Start(t, 5, time.Minute)
			cfg.Params["sequential"] = sequential
			for i, value := range values {
				lt.Is(t, nodes[i].Set(key, value), nil)
			}
			_, err := lt.Try(lt.Open(t, Kind, cfg))
			lt.Is(t, err, want)
			awaitKeys(t, nodes, true, true, true, false, false)
		}
	}
}

func TestAMinorityMayBeDownButNoMore(t *testing.T) {
	nodes, cfg := redistest.Start(t, 5, time.Minute)
	nodes[0].Close()
	nodes[1].Close()
	lock := lt.Open(t, Kind, cfg)
	lt.Is(t, lt.Grant(t, lock).Release(t.Context()), nil)
	grant := lt.Grant(t, lock)
	lt.Is(t, grant.(locks.Extender).Extend(t.Context()), nil)

	nodes[2].Close()
	lt.Unknown(t, grant.(locks.Extender).Extend(t.Context()))
	if !grant.Held(t.Context()) || !nodes[3].Exists(key) {
		t.Error("an extend with an unknown outcome ended the lease")
	}
	_, err := lt.Try(lock)
	lt.Unknown(t, err)
	lt.Unknown(t, grant.Release(t.Context()))
	_, err = Kind.Open(t.Context(), cfg)
	lt.Unknown(t, err)
}

func TestASlowNodeDelaysNothingAndIsCleanedUp(t *testing.T) {
	nodes, cfg := redistest.Start(t, 5, time.Minute)
	cfg.Params["node-timeout"] = "1h"
	lock := lt.Open(t, Kind, cfg)
	deliver := nodes[0].Hold("set")
	grant := lt.Grant(t, lock)
	lt.Is(t, grant.Release(t.Context()), nil)
	before := nodes[0].CommandCount()
	deliver()
	const setAndFree = 4 // SET, and a script that calls GET and DEL
	lt.Await(t, "the slow node catches up", func() bool { return nodes[0].CommandCount() >= before+setAndFree })
	awaitKeys(t, nodes, false, false, false, false, false)
}

func TestUnansweredQuorumQualifiesTheRelease(t *testing.T) {
	nodes, cfg := redistest.Start(t, 5, time.Minute)
	cfg.Params["node-timeout"] = "200ms"
	lock := lt.Open(t, Kind, cfg)
	for _, node := range nodes[:3] {
		node.Hold("set")
	}
	grant, err := lock.Acquire(t.Context(), locks.Request{Key: "k", Wait: time.Minute})
	lt.Is(t, err, nil)
	lt.Unknown(t, grant.Release(t.Context()))
}

func TestAQuorumThatCameTooLateIsGivenBack(t *testing.T) {
	nodes, cfg := redistest.Start(t, 3, time.Minute)
	ballot, err := lt.Open(t, Kind, cfg).(*Lock).Canvass(t.Context(), "k", new(lease.Doubt))
	lt.Is(t, err, nil)
	_, err = ballot.Grant(t.Context(), time.Now().Add(-cfg.TTL))
	lt.Is(t, err, lease.ErrLate)
	awaitKeys(t, nodes, false, false, false)
}

func TestLosingAMajorityLosesTheGrant(t *testing.T) {
	nodes, cfg := redistest.Start(t, 3, time.Minute)
	stale := lt.Grant(t, lt.Open(t, Kind, cfg))
	awaitKeys(t, nodes, true, true, true)
	nodes[0].FastForward(cfg.TTL)
	nodes[1].FastForward(cfg.TTL)
	next := lt.Grant(t, lt.Open(t, Kind, cfg))
	lt.Is(t, stale.(locks.Extender).Extend(t.Context()), locks.ErrLost)
	lt.Is(t, stale.Release(t.Context()), locks.ErrLost)
	lt.Is(t, next.Release(t.Context()), nil)
}
