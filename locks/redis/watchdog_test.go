package redis

import (
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
	"github.com/lockpick/lockpick/locks/redis/redistest"
)

func TestWatchdogCountsHolds(t *testing.T) {
	_, cfg := redistest.Start(t, 1, time.Minute)
	lt.OnlyANamedOwnerReenters(t, lt.Open(t, WatchdogKind, cfg))
}

func TestWatchdogRenewsUntilItLosesTheKey(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Second)
	lock := lt.Open(t, WatchdogKind, cfg)
	take := func() locks.Grant {
		grant, err := lock.Acquire(t.Context(), locks.Request{Key: "k", Owner: "a"})
		lt.Is(t, err, nil)
		return grant
	}
	first := take()
	for range 4 {
		nodes[0].FastForward(cfg.TTL / 2)
		lt.Await(t, "the key is renewed", func() bool { return nodes[0].TTL(Key("k")) == cfg.TTL })
	}
	if !first.Held(t.Context()) {
		t.Fatal("lost although renewed")
	}
	nodes[0].Del(Key("k"))
	lt.Await(t, "the loss is noticed", func() bool { return !first.Held(t.Context()) })
	if token := take().(locks.Fenced).Token(); token != 2 {
		t.Errorf("token = %d: a lost hold was entered again", token)
	}
}

func TestReleaseWakesWaiters(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Minute)
	grant := lt.Grant(t, lt.Open(t, WatchdogKind, cfg))
	rival, wake := lt.Open(t, WatchdogKind, cfg).(*Watchdog), make(chan struct{}, 1)
	woken := func() bool { return len(wake) == 1 }
	rival.waiters.join(Key("k"), wake)
	lt.Await(t, "the subscription wakes the waiter", woken)
	<-wake
	lt.Is(t, grant.Release(t.Context()), nil)
	lt.Await(t, "the release wakes the waiter", woken)
	rival.waiters.leave(Key("k"), wake)
	lt.Await(t, "the subscription ends", func() bool { return len(nodes[0].PubSubChannels("")) == 0 })
}
