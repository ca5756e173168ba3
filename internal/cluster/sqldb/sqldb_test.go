package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/traffic"
)

// rig reaches a cluster as a client does.
type rig struct {
	*testing.T
	c   *cluster.Cluster
	dbs map[*cluster.Node]*sql.DB
}

func newRig(t *testing.T, cfg cluster.Config) rig {
	began := time.Now()
	c, err := cluster.Start(t.Context(), cfg)
	r := rig{t, c, map[*cluster.Node]*sql.DB{}}
	r.must(err)
	t.Cleanup(c.Close)
	t.Logf("%s %s booted in %v", c.Service.Product().Name, c.Servers[0].Version, time.Since(began))
	access, err := c.Connect("a")
	r.must(err)
	for i, endpoint := range access.Endpoints {
		driver, format := "mysql", "%s@tcp(%s)/%s"
		if c.Backend.Name == Postgres.Name {
			driver, format = "pgx", "postgres://%s@%s/%s?sslmode=disable"
		}
		db, err := sql.Open(driver, fmt.Sprintf(format, access.Params["user"], endpoint, access.Params["database"]))
		r.must(err)
		db.SetMaxIdleConns(0)
		t.Cleanup(func() { _ = db.Close(); access.Links[i].Close() })
		r.dbs[c.Servers[i]] = db
	}
	r.must(r.exec(c.Servers[0], "CREATE TABLE t (v int)"))
	return r
}

func (r rig) must(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

func (r rig) exec(n *cluster.Node, statement string) error {
	_, err := r.dbs[n].ExecContext(r.Context(), statement)
	return err
}

func (r rig) insert(n *cluster.Node) error { return r.exec(n, "INSERT INTO t VALUES (1)") }

func (r rig) has(n *cluster.Node, want int) error {
	var got int
	if err := r.dbs[n].QueryRowContext(r.Context(), "SELECT count(*) FROM t").Scan(&got); err != nil || got == want {
		return err
	}
	return fmt.Errorf("%s has %d rows, want %d", n.Name, got, want)
}

func (r rig) await(n *cluster.Node, want int) error {
	return r.c.Await(r.Context(), "replication", func(context.Context) error { return r.has(n, want) })
}

func (r rig) promote(n *cluster.Node) {
	r.Helper()
	r.must(r.c.Service.(cluster.Promoter).Promote(r.Context(), n))
	if leader, err := r.c.Leader(r.Context()); leader != n {
		r.Fatalf("%s does not lead after its promotion: %v", n.Name, err)
	}
}

func TestServers(t *testing.T) {
	for _, backend := range []cluster.Backend{MySQL, Postgres} {
		t.Run(backend.Name, func(t *testing.T) {
			// The cases share this cluster's supervisor, and so its template.
			first := clustertest.Start(t, backend, 1, time.Second)
			for _, tc := range []struct {
				name    string
				nodes   int
				durable bool
				test    func(rig)
			}{
				{"a crash keeps every commit and a wipe none", 1, false, crashAndWipe},
				{"pause and clock", 1, true, pauseAndClock},
				{"a wiped primary feeds no replica", 2, false, wipedPrimary},
				{"a partition stops replication", 2, false, partition},
				{"a replica recovers and catches up", 2, false, catchUp},
			} {
				t.Run(tc.name, func(t *testing.T) {
					cfg := first.Config
					cfg.Nodes, cfg.Durable, cfg.Logs = tc.nodes, tc.durable, t.TempDir()
					tc.test(newRig(t, cfg))
				})
			}
		})
	}
}

func crashAndWipe(r rig) {
	ctx, n := r.Context(), r.c.Servers[0]
	for i := range 4 {
		r.must(r.insert(n), n.Kill(), n.Start(ctx), r.has(n, i+1))
	}
	r.must(n.Wipe(), n.Start(ctx), r.exec(n, "CREATE TABLE t (v int)"), r.has(n, 0))
	if err := r.c.Service.(cluster.Promoter).Promote(ctx, n); !errors.Is(err, backend.ErrUnsupported) {
		r.Fatalf("promoting a primary: %v", err)
	}
}

func pauseAndClock(r rig) {
	ctx, n := r.Context(), r.c.Servers[0]
	session, err := r.dbs[n].Conn(ctx)
	r.must(err, n.Pause())
	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if session.PingContext(brief) == nil {
		r.Fatal("an open session answered while its server was paused")
	}
	r.must(n.Resume(), r.insert(n))

	testenv.Need(r.T, "clock faults", clock.Supported() == nil)
	wall, err := n.Clock()
	r.must(err)
	wall.Jump(time.Hour)
	for range 2 {
		before := time.Now().Add(-time.Millisecond)
		told, err := n.Time(ctx)
		if told = told.Add(-time.Hour); told.Before(before) || told.After(time.Now()) {
			r.Fatalf("the server is %v ahead (%v), want an hour", time.Until(told)+time.Hour, err)
		}
		r.must(n.Kill(), n.Start(ctx))
	}
}

func partition(r rig) {
	ctx, primary, replica := r.Context(), r.c.Servers[0], r.c.Servers[1]
	r.must(r.insert(primary), r.await(replica, 1))
	if r.insert(replica) == nil {
		r.Fatal("the replica took a write")
	}
	held, touch := context.WithCancel(ctx)
	defer touch()
	heal := r.c.Peers[0].Impair(traffic.Reply, traffic.Impairment{Hold: true, Touched: func([]byte) { touch() }})
	r.must(r.insert(primary))
	<-held.Done()
	r.promote(replica)
	heal()
	r.must(r.has(replica, 1), r.insert(primary), r.has(primary, 3))
	r.must(replica.Kill(), replica.Start(ctx), r.insert(replica), r.has(replica, 2))
}

func catchUp(r rig) {
	ctx, primary, replica := r.Context(), r.c.Servers[0], r.c.Servers[1]
	r.must(r.insert(primary), replica.Kill(), r.insert(primary), replica.Start(ctx), r.await(replica, 2))
	r.must(replica.Wipe(), replica.Start(ctx), r.await(replica, 2))
	r.must(r.insert(primary), primary.Kill(), primary.Start(ctx), r.insert(primary))
	r.promote(replica)
	r.must(r.has(replica, 4), r.insert(replica))
}

func wipedPrimary(r rig) {
	ctx, primary, replica := r.Context(), r.c.Servers[0], r.c.Servers[1]
	r.must(r.insert(primary), r.await(replica, 1), primary.Wipe(), primary.Start(ctx))
	r.must(r.exec(primary, "CREATE TABLE t (v int)"), r.insert(primary), r.insert(primary))
	r.promote(replica)
	r.must(r.has(replica, 1))
}

func TestAPostgresKilledAsItStartsLeavesNoSharedMemory(t *testing.T) {
	c := clustertest.Start(t, Postgres, 1, time.Second)
	n := c.Servers[0]
	pidFile := filepath.Join(n.Dir, "postmaster.pid")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := errors.Join(n.Kill(), os.Remove(pidFile)); err != nil || n.Start(ended) == nil {
		t.Fatalf("it did not stop, or else started in full: %v", err)
	}
	var key, id int
	err := c.Await(t.Context(), "its segment", func(context.Context) error {
		text, _ := os.ReadFile(pidFile)
		_, err := fmt.Sscan(strings.Split(string(text)+"\n\n\n\n\n\n", "\n")[6], &key, &id)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	c.Close()
	if _, err := unix.SysvShmCtl(id, unix.IPC_STAT, new(unix.SysvShmDesc)); err == nil {
		t.Errorf("segment %d outlived its server", id)
	}
}

func TestAKilledPostgresLeavesNoSharedMemory(t *testing.T) {
	n := clustertest.Start(t, Postgres, 1, time.Second).Servers[0]
	for range 2 {
		text, err := os.ReadFile(filepath.Join(n.Dir, "postmaster.pid"))
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(string(text), "\n")
		var key, id int
		if _, err := fmt.Sscan(lines[6], &key, &id); err != nil {
			t.Fatal(err)
		}
		if maps, _ := os.ReadFile("/proc/" + lines[0] + "/maps"); strings.Contains(string(maps), "/dev/shm") {
			t.Errorf("the server maps a file in /dev/shm:\n%s", maps)
		}
		if err := n.Kill(); err != nil {
			t.Fatal(err)
		}
		if _, err := unix.SysvShmCtl(id, unix.IPC_STAT, new(unix.SysvShmDesc)); err == nil {
			t.Errorf("segment %d outlived its server", id)
		}
		if err := n.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}
