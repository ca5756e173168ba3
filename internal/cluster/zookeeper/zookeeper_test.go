package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/traffic"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func leader(t *testing.T, c *cluster.Cluster) *cluster.Node {
	t.Helper()
	n, err := c.Leader(t.Context())
	must(t, err)
	return n
}

func client(t *testing.T, n *cluster.Node) *zk.Conn {
	conn, _, err := zk.Connect([]string{n.Port.Addr()}, time.Minute, zk.WithLogInfo(false))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func create(t *testing.T, conn *zk.Conn, path string) {
	t.Helper()
	_, err := conn.Create(path, nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
	must(t, err)
}

func TestLeaderIsWhoeverAQuorumFollows(t *testing.T) {
	ctx, c := t.Context(), clustertest.Start(t, Backend, 3, time.Second)
	isolated := leader(t, c)
	var heals []func()
	for _, l := range c.Peers {
		if l.From == isolated.Name || l.To == isolated.Name {
			heals = append(heals, l.Impair(traffic.Request, traffic.Impairment{Hold: true}), l.Impair(traffic.Reply, traffic.Impairment{Hold: true}))
		}
	}
	second := leader(t, c)
	if second == isolated {
		t.Fatal("the isolated member still counts as the leader")
	}
	must(t, c.Await(ctx, "the isolated member to stop serving", func(ctx context.Context) error {
		if _, err := readStatus(ctx, isolated); err == nil {
			return errors.New("it serves")
		}
		return nil
	}))
	if commit(ctx, isolated) == nil || c.Service.Serving(ctx) == nil {
		t.Fatal("the isolated member took a write")
	}
	for _, heal := range heals {
		heal()
	}
	must(t, c.AwaitServing(ctx))

	must(t, second.Pause())
	third := leader(t, c)
	must(t, second.Resume())
	if now := leader(t, c); third == second || now == second {
		t.Fatalf("%s was paused; then %s led, and %s once it woke", second.Name, third.Name, now.Name)
	}
}

func TestACrashKeepsEveryAnsweredWriteAndAWipeNone(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		ctx, c := t.Context(), clustertest.Start(t, Backend, nodes, time.Second)
		survives := func(strike func(*cluster.Node) error) bool {
			must(t, cluster.Each(c.Servers, strike))
			must(t, cluster.Each(c.Servers, func(n *cluster.Node) error { return n.Start(ctx) }))
			must(t, c.AwaitServing(ctx))
			found, _, err := client(t, leader(t, c)).Exists("/19")
			must(t, err)
			return found
		}
		conn := client(t, c.Servers[0])
		for i := range 20 {
			create(t, conn, fmt.Sprint("/", i))
		}
		if !survives((*cluster.Node).Kill) {
			t.Errorf("%d nodes lost the last write to SIGKILL", nodes)
		}
		if survives((*cluster.Node).Wipe) {
			t.Errorf("%d nodes kept a write through a wipe", nodes)
		}
	}
}

func TestTheClockCanBeMoved(t *testing.T) {
	n := clustertest.Start(t, Backend, 1, time.Second).Servers[0]
	wall, err := n.Clock()
	testenv.Need(t, "clock faults", !errors.Is(err, clock.ErrUnsupported))
	must(t, err)
	wall.Jump(time.Hour)
	conn := client(t, n)
	create(t, conn, "/now")
	_, stat, err := conn.Exists("/now")
	must(t, err)
	if ahead := time.Until(time.UnixMilli(stat.Ctime)); ahead < 59*time.Minute || ahead > time.Hour {
		t.Fatalf("the server's clock is %v ahead", ahead)
	}
}

func TestAProbeNeedsNoHangUp(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(port.Host)})
	must(t, err)
	defer func() { _ = listener.Close() }()
	n := &cluster.Node{Port: &port.Port{Number: listener.Addr().(*net.TCPAddr).Port}}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	for _, reply := range []string{"imok", "This ZooKeeper instance is not currently serving requests\n", "Zxid: 0x1\nMode: leader\n"} {
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = io.WriteString(conn, reply)
				_, _ = io.Copy(io.Discard, conn) // until the probe hangs up
				_ = conn.Close()
			}
		}()
		if got, err := ask(ctx, n, "srvr"); got != reply || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, reply)
		}
	}
}

func TestAMissingServerNamesItsPackage(t *testing.T) {
	_, noServer := findJVM(cluster.Site{}, []installation{homebrew(t.TempDir())})
	t.Setenv("PATH", "")
	_, noJava := findJVM(cluster.Site{}, []installation{{marker: t.TempDir(), java: "java"}})
	for _, err := range []error{noServer, noJava} {
		if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), " install ") {
			t.Errorf("got %v", err)
		}
	}
}
