package redis

import (
	"context"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
)

func TestACrashKeepsEveryAnsweredWriteAndAWipeNone(t *testing.T) {
	ctx, n := t.Context(), clustertest.Start(t, Backend, 1, time.Second).Servers[0]
	count := func(want int64, then func() error) {
		t.Helper()
		if got, err := ask(n, func(r *goredis.Client) (int64, error) { return r.Incr(ctx, "k").Result() }); got != want {
			t.Fatalf("counted %d, %v; want %d", got, err, want)
		}
		if err := then(); err != nil {
			t.Fatal(err)
		}
		if err := n.Start(ctx); err != nil {
			t.Fatal(err)
		}
	}
	for i := range int64(30) {
		count(i+1, n.Kill)
	}
	count(31, n.Wipe)
	count(1, n.Kill)
}

func TestAServerThatDiesUnaskedBreaksTheCluster(t *testing.T) {
	c := clustertest.Start(t, Backend, 1, time.Second)
	_, _ = ask(c.Servers[0], func(r *goredis.Client) (string, error) { return r.Shutdown(t.Context()).Result() })
	<-c.Broken().Done()
	if cause := context.Cause(c.Broken()); !strings.Contains(cause.Error(), "n1 died unasked") {
		t.Fatal(cause)
	}
}
