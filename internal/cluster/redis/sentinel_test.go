package redis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/traffic"
)

type rig struct {
	*testing.T
	*replicated
}

func newRig(t *testing.T) rig {
	t.Parallel()
	began := time.Now()
	c := clustertest.Start(t, Sentinel, 3, time.Second)
	t.Logf("booted in %v", time.Since(began))
	return rig{t, c.Service.(*replicated)}
}

func (r rig) must(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

// cut holds the links between a server and others, picked by name as the nemesis picks them.
func (r rig) cut(n *cluster.Node, others []*cluster.Node) (heal func()) {
	var undo []func()
	for _, l := range r.cluster.Peers {
		if slices.ContainsFunc(others, func(o *cluster.Node) bool {
			return l.From == n.Name && l.To == o.Name || l.From == o.Name && l.To == n.Name
		}) {
			undo = append(undo, l.Impair(traffic.Request, traffic.Impairment{Hold: true}), l.Impair(traffic.Reply, traffic.Impairment{Hold: true}))
		}
	}
	return func() {
		for _, u := range undo {
			u()
		}
	}
}

func (r rig) set(n *cluster.Node, key string) error {
	_, err := ask(n, func(c *goredis.Client) (string, error) { return c.Set(r.Context(), key, 1, 0).Result() })
	return err
}

func (r rig) has(n *cluster.Node, key string, want int64) error {
	got, err := ask(n, func(c *goredis.Client) (int64, error) { return c.Exists(r.Context(), key).Result() })
	if err == nil && got != want {
		return fmt.Errorf("EXISTS %s is %d on %s, want %d", key, got, n.Name, want)
	}
	return err
}

func (r rig) awaitSuccessor(old *cluster.Node) (next *cluster.Node) {
	r.must(r.cluster.Await(r.Context(), "a failover", func(ctx context.Context) (err error) {
		if next, err = r.Leader(ctx); next == old {
			return errors.New(old.Name + " still leads")
		}
		return err
	}))
	return next
}

func TestAnIsolatedPrimaryIsReplacedAndHearsNothing(t *testing.T) {
	r := newRig(t)
	old := r.nodes[0]
	// The second round shows that the links made by a failover are proxied too.
	for _, key := range []string{"first", "second"} {
		heal := r.cut(old, r.cluster.Servers)
		r.must(r.set(old, key+"-lost"))
		next := r.awaitSuccessor(old)
		r.must(r.set(next, key), r.has(next, key+"-lost", 0), r.has(old, key, 0), r.set(old, "still-writable"))
		heal()
		r.must(r.cluster.AwaitServing(t.Context()), r.has(old, key, 1), r.has(old, key+"-lost", 0))
		old = r.primary.Load()
	}
}

func TestReplicationCanBeCutAlone(t *testing.T) {
	r := newRig(t)
	ctx, primary := t.Context(), r.nodes[0]
	heal, cutAt := r.cut(primary, r.nodes), time.Now()
	r.must(r.set(primary, "k"))
	for _, s := range r.sentinels {
		r.must(r.cluster.Await(ctx, s.Name+" to hear from the primary", func(ctx context.Context) error {
			since := time.Since(cutAt)
			view, err := viewOf(ctx, s)
			ago, _ := time.ParseDuration(view[r.fronts[primary].addr()]["last-ok-ping-reply"] + "ms")
			if since-ago < downAfter*3/2 {
				return errors.New("not yet for longer than down-after")
			}
			return err
		}))
	}
	if leader, err := r.Leader(ctx); leader != primary || replicates(ctx, primary, 1) == nil {
		t.Fatalf("want n1 to lead with no replica (%v)", err)
	}
	r.must(r.has(r.nodes[1], "k", 0), r.has(r.nodes[2], "k", 0))
	heal()
	r.must(r.cluster.AwaitServing(ctx), r.has(r.nodes[1], "k", 1), r.has(r.nodes[2], "k", 1))
}

func TestAKilledPrimaryRejoinsAsAReplica(t *testing.T) {
	r := newRig(t)
	ctx, old, s := t.Context(), r.nodes[0], r.sentinels[0]
	r.must(s.Wipe(), s.Start(ctx), r.cluster.AwaitServing(ctx), old.Kill())
	next, err := r.cluster.Leader(ctx)
	r.must(err)
	r.must(r.set(next, "k"), old.Start(ctx), r.cluster.AwaitServing(ctx), r.has(old, "k", 1))
	r.must(old.Kill(), old.Start(ctx))
	if err := r.set(old, "k"); err == nil || !strings.Contains(err.Error(), "READONLY") {
		t.Fatalf("the old primary forgot that it is a replica: %v", err)
	}
}

func TestAFailoverFollowsTILT(t *testing.T) {
	testenv.Need(t, "clock faults", clock.Supported() == nil)
	r := newRig(t)
	for _, s := range r.sentinels {
		wall, err := s.Clock()
		r.must(err)
		wall.Jump(time.Hour)
		if told, err := s.Time(t.Context()); time.Until(told).Round(time.Hour) != time.Hour {
			t.Fatalf("%s told %v, %v", s.Name, told, err)
		}
	}
	r.must(r.nodes[0].Kill())
	r.awaitSuccessor(r.nodes[0])
	if log, err := os.ReadFile(r.sentinels[0].Log()); !strings.Contains(string(log), "tilt mode exited") {
		t.Fatalf("s1 did not pass through TILT (%v):\n%s", err, log)
	}
}

func TestAFrontHangsUpOnAStranger(t *testing.T) {
	r := newRig(t)
	conn, err := net.Dial("tcp", r.fronts[r.nodes[0]].addr())
	r.must(err)
	defer func() { _ = conn.Close() }()
	r.must(conn.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want EOF", err)
	}
}
