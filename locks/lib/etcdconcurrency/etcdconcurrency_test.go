package etcdconcurrency

import (
	"errors"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/etcd"
	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
)

func TestTheAdapterTellsWhatTheLibraryDoes(t *testing.T) {
	ctx, c := t.Context(), clustertest.Start(t, etcd.Backend, 1, time.Minute)
	l := lt.Open(t, Kind, locks.Config{Endpoints: []string{c.Servers[0].Port.Addr()}, TTL: time.Minute})
	lt.NamesStayApart(t, l)
	acquire := func(owner string, wait time.Duration, want error) locks.Grant {
		t.Helper()
		g, err := l.Acquire(ctx, locks.Request{Key: "k", Owner: owner, Wait: wait})
		if !errors.Is(err, want) {
			t.Fatalf("%s, waiting %v, got %v; want %v", owner, wait, err, want)
		}
		return g
	}
	first := acquire("a", 0, nil).(*grant)
	acquire("b", 0, locks.ErrBusy)
	acquire("b", time.Second, locks.ErrBusy)
	if !first.Held(ctx) {
		t.Error("not held while the session lives")
	}
	if err := first.session.Close(); err != nil || first.Held(ctx) {
		t.Errorf("held although the session is done (%v)", err)
	}
	second := acquire("a", time.Minute, nil).(*grant)
	if second.Token() <= first.Token() {
		t.Errorf("token %d follows %d", second.Token(), first.Token())
	}
	for _, want := range []error{nil, locks.ErrLost} {
		if err := second.Release(ctx); !errors.Is(err, want) {
			t.Errorf("release gave %v, want %v", err, want)
		}
	}
}
