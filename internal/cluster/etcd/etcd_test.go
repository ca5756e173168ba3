package etcd

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/traffic"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func leaderOf(t *testing.T, c *cluster.Cluster) *cluster.Node {
	t.Helper()
	leader, err := c.Leader(t.Context())
	must(t, err)
	return leader
}

// cut holds what a member sends to its peers, what it receives from them, or both.
func cut(c *cluster.Cluster, n *cluster.Node, out, in bool) (heal func()) {
	var undo []func()
	for _, l := range c.Peers {
		for dir, sender := range map[traffic.Direction]string{traffic.Request: l.From, traffic.Reply: l.To} {
			if (l.From == n.Name || l.To == n.Name) && (sender == n.Name && out || sender != n.Name && in) {
				undo = append(undo, l.Impair(dir, traffic.Impairment{Hold: true}))
			}
		}
	}
	return func() {
		for _, u := range undo {
			u()
		}
	}
}

func TestACutOffLeaderServesNoReadAndIsReplaced(t *testing.T) {
	c := clustertest.Start(t, Backend, 3, time.Second)
	for name, way := range map[string]struct{ out, in bool }{"both": {true, true}, "out": {out: true}, "in": {in: true}} {
		t.Run(name, func(t *testing.T) {
			old := leaderOf(t, c)
			heal := cut(c, old, way.out, way.in)
			if leaderOf(t, c) == old {
				t.Errorf("%s still leads", old.Name)
			}
			ctx, cancel := context.WithTimeout(t.Context(), election)
			defer cancel()
			if ask(ctx, old, read) == nil {
				t.Errorf("%s served a linearizable read", old.Name)
			}
			if c.Service.Serving(ctx) == nil {
				t.Error("every member is said to serve")
			}
			heal()
			must(t, c.AwaitServing(t.Context()))
		})
	}
}

func TestAPausedOrDeadLeaderIsReplaced(t *testing.T) {
	c := clustertest.Start(t, Backend, 3, time.Second)
	for _, strike := range []func(*cluster.Node) error{(*cluster.Node).Pause, (*cluster.Node).Kill} {
		old := leaderOf(t, c)
		must(t, strike(old))
		if leaderOf(t, c) == old {
			t.Errorf("%s still leads", old.Name)
		}
		must(t, c.AwaitServing(t.Context()), old.Resume(), old.Start(t.Context()), c.AwaitServing(t.Context()))
	}
}

// put writes one key, and returns how often it has been written.
func put(t *testing.T, n *cluster.Node) (version int64) {
	t.Helper()
	must(t, ask(t.Context(), n, func(ctx context.Context, conn *grpc.ClientConn) error {
		resp, err := pb.NewKVClient(conn).Put(ctx, &pb.PutRequest{Key: []byte("k"), PrevKv: true})
		version = resp.GetPrevKv().GetVersion() + 1
		return err
	}))
	return version
}

func TestKillingEveryMemberKeepsEveryAnsweredWrite(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		c := clustertest.Start(t, Backend, nodes, time.Second)
		for want := int64(1); ; want++ {
			if got := put(t, leaderOf(t, c)); got != want {
				t.Fatalf("with %d members, write %d found %d before it", nodes, want, got-1)
			}
			if want == 4 {
				break
			}
			must(t, cluster.Each(c.Servers, (*cluster.Node).Kill))
			for _, n := range c.Servers {
				must(t, n.Start(t.Context())) // the first answers with no quorum
			}
		}
	}
}

func TestOnlyALoneMemberComesBackFromAWipe(t *testing.T) {
	c := clustertest.Start(t, Backend, 1, time.Second)
	n := c.Servers[0]
	put(t, n)
	must(t, n.Wipe(), n.Start(t.Context()), c.AwaitServing(t.Context()))
	if version := put(t, n); version != 1 {
		t.Errorf("%d writes survived", version-1)
	}

	n = clustertest.Start(t, Backend, 2, time.Second).Servers[0]
	must(t, n.Wipe())
	if err := n.Start(t.Context()); !errors.Is(err, backend.ErrUnsupported) {
		t.Errorf("restarting one of two gave %v", err)
	}
}

func TestRealTTLIsWhatTheServerGrants(t *testing.T) {
	t.Setenv("ETCD_NAME", "the user's own") // would clash with our flag
	c := clustertest.Start(t, Backend, 1, time.Second)
	for asked, want := range map[time.Duration]int64{time.Millisecond: 1, time.Second: 1, 1001 * time.Millisecond: 2} {
		if got := c.Service.(cluster.Clamper).RealTTL(asked); got != time.Duration(want)*time.Second {
			t.Errorf("%v became %v", asked, got)
		}
	}
	must(t, ask(t.Context(), c.Servers[0], func(ctx context.Context, conn *grpc.ClientConn) error {
		resp, err := pb.NewLeaseClient(conn).LeaseGrant(ctx, &pb.LeaseGrantRequest{})
		if resp.GetTTL() != 1 {
			t.Errorf("the shortest lease is %d s", resp.GetTTL())
		}
		return err
	}))
}

func TestASocketFitsInADeepFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("d", 120))
	must(t, os.Mkdir(dir, 0o755))
	testenv.Need(t, "Linux", runtime.GOOS == "linux")
	socket, err := listenIn(dir, "s")
	must(t, err)
	must(t, socket.Close())
	if info, err := os.Stat(filepath.Join(dir, "s")); err != nil || info.Mode().Type() != os.ModeSocket {
		t.Fatal(info, err)
	}
}
