package gozookeeper

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/zookeeper"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/locks"
)

func TestTheAdapterUnlocksALateGrantButMendsNothing(t *testing.T) {
	is := func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	ctx := t.Context()
	access, err := clustertest.Start(t, zookeeper.Backend, 1, time.Hour).Connect("a")
	is(err, nil)
	defer access.Links[0].Close()
	lock, err := open(ctx, locks.Config{Endpoints: access.Endpoints, TTL: time.Hour})
	is(err, nil)
	defer func() { is(lock.Close(), nil) }()
	acquire := func(wait time.Duration, want error) locks.Grant {
		t.Helper()
		g, err := lock.Acquire(ctx, locks.Request{Key: "a/../\x00", Wait: wait})
		is(err, want)
		return g
	}

	g := acquire(time.Minute, nil)
	acquire(0, context.DeadlineExceeded)
	if !g.Held(ctx) {
		t.Error("a connected holder does not hold the lock")
	}
	is(g.Release(ctx), nil)
	is(g.Release(ctx), locks.ErrLost)
	is(acquire(time.Minute, nil).Release(ctx), nil)

	// The node is made, and the listing that follows is lost.
	trap := wire.NewTrap(traffic.Match{Dir: traffic.Reply, Nth: 2}, access.Links[0])
	go func() {
		<-trap.Sprung()
		trap.Drop()
	}()
	if _, err := lock.Acquire(ctx, locks.Request{Key: "a/../\x00", Wait: time.Minute}); err == nil {
		t.Fatal("granted without a listing")
	}
	acquire(3*time.Second, context.DeadlineExceeded)
}
