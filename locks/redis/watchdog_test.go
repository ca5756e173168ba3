package redis

import (
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
	"github.com/lockpick/lockpick/locks/redis/redistest"
)

func TestWatchdogCountsHolds(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Minute)
	ctx, lock := t.Context(), lt.Open(t, WatchdogKind, cfg)
	outer, inner := lt.Grant(t, lock), lt.Grant(t, lock)
	_, err := lock.Acquire(ctx, locks.Request{Key: "k", Owner: "rival"})
	lt.Is(t, err, locks.ErrBusy)
	lt.Is(t, inner.Release(ctx), nil)
	lt.Is(t, inner.Release(ctx), locks.ErrLost)
	if inner.Held(ctx) || !outer.Held(ctx) || !nodes[0].Exists(Key("k")) {
		t.Fatal("the inner release must end the inner grant, and only that")
	}
	lt.Is(t, outer.Release(ctx), nil)
	if nodes[0].Exists(Key("k")) {
		t.Error("the last release left the key")
	}
}

func TestWatchdogRenewsUntilItLosesTheKey(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Second)
	lock := lt.Open(t, WatchdogKind, cfg)
	first := lt.Grant(t, lock)
	for range 4 {
		nodes[0].FastForward(cfg.TTL / 2)
		lt.Await(t, "the key is renewed", func() bool { return nodes[0].TTL(Key("k")) == cfg.TTL })
	}
	if !first.Held(t.Context()) {
		t.Fatal("lost although renewed")
	}
	nodes[0].Del(Key("k"))
	lt.Await(t, "the loss is noticed", func() bool { return !first.Held(t.Context()) })
	if token := lt.Grant(t, lock).(locks.Fenced).Token(); token != 2 {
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
