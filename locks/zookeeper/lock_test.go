package zookeeper

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	servers "github.com/lockpick/lockpick/internal/cluster/zookeeper"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
	"github.com/lockpick/lockpick/locks/reentry"
)

// forever outlasts every test, so that no expiry or heartbeat can help or hinder.
const forever = 30 * time.Minute

// client is a Lock with its own links.
type client struct {
	*Lock
	t     *testing.T
	links []*wire.Link
}

func connect(t *testing.T, ttl time.Duration, to ...*cluster.Node) client {
	cl := client{t: t}
	cfg := locks.Config{TTL: ttl, Params: map[string]string{"tick": "100ms", "timeout": "20s"}}
	for _, n := range to {
		l, err := wire.Open("client", n.Name, n.Port.Addr(), traffic.Codec{})
		lt.Is(t, err, nil)
		t.Cleanup(l.Close)
		cl.links, cfg.Endpoints = append(cl.links, l), append(cfg.Endpoints, l.Addr())
	}
	lock, err := Open(t.Context(), cfg)
	lt.Is(t, err, nil)
	cl.Lock = lock.(*Lock)
	t.Cleanup(func() { _ = lock.Close() })
	lt.Is(t, cl.session().await(t.Context(), state.alive), nil)
	return cl
}

func (c client) session() *session {
	s, err := c.sessions.connected(c.t.Context())
	lt.Is(c.t, err, nil)
	return s
}

func (c client) take(key string) locks.Grant {
	c.t.Helper()
	g, err := c.Acquire(c.t.Context(), locks.Request{Key: key, Wait: time.Minute})
	lt.Is(c.t, err, nil)
	return g
}

func (c client) queue(key string) []string {
	dir, _ := Path(key)
	s := c.session()
	lt.Is(c.t, s.roundTrip(), nil)
	names, err := (&node{dir: dir}).queue(s)
	lt.Is(c.t, err, nil)
	return names
}

// enqueue returns once the client has its place.
func (c client) enqueue(key string) <-chan locks.Grant {
	queued, granted := make(chan struct{}), make(chan locks.Grant, 1)
	go func() {
		g, _ := c.Acquire(c.t.Context(), locks.Request{Key: key, Wait: time.Minute, Queued: sync.OnceFunc(func() { close(queued) })})
		granted <- g
	}()
	<-queued
	return granted
}

func token(g locks.Grant) uint64 { return g.(locks.Fenced).Token() }

func nodeOf(g locks.Grant) *node { return g.(*reentry.Grant[*hold]).Hold().node }

func TestOnAnEnsemble(t *testing.T) {
	c := clustertest.Start(t, servers.Backend, 3, time.Second)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *cluster.Cluster)
	}{
		{"names stay data", namesStayData},
		{"the session timeout is the real one", realTimeout},
		{"a free lock takes one request, and a refused try two", fewRequests},
		{"owners in one process", sharedProcess},
		{"a waiter whose node is deleted queues again", deletedWaiter},
		{"no dropped message leaves a node", droppedMessages},
		{"an abandoned call is cleaned up", abandonedCalls},
		{"an expired session is replaced", expiredSession},
		{"a cut-off server keeps no claim alive", cutOffServer},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, c) })
	}
}

func namesStayData(t *testing.T, c *cluster.Cluster) {
	a := connect(t, forever, c.Servers...)
	lt.NamesStayApart(t, a, "\x00", "\xff", strings.Repeat("é", 32<<10))
	if _, err := a.Acquire(t.Context(), locks.Request{Key: strings.Repeat("x", 1<<20)}); err == nil {
		t.Error("a name too long for a request was granted")
	}
}

func realTimeout(t *testing.T, c *cluster.Cluster) {
	for _, asked := range []time.Duration{900 * time.Millisecond, 30 * time.Second, 2 * time.Hour} {
		if got, want := connect(t, asked, c.Servers...).TTL(), c.Service.(cluster.Clamper).RealTTL(asked); got != want {
			t.Errorf("asked for %v and got %v, where the cluster says %v", asked, got, want)
		}
	}
}

func fewRequests(t *testing.T, c *cluster.Cluster) {
	a := connect(t, forever, c.Servers[0])
	lt.Is(t, a.take(t.Name()).Release(t.Context()), nil)
	second := wire.NewTrap(traffic.Match{Dir: traffic.Request, Nth: 2}, a.links[0])
	g := a.take(t.Name())
	second.Release()
	third := wire.NewTrap(traffic.Match{Dir: traffic.Request, Nth: 3}, a.links[0])
	_, err := a.Acquire(t.Context(), locks.Request{Key: t.Name()})
	lt.Is(t, err, locks.ErrBusy)
	third.Release()
	n := nodeOf(g)
	_, stat, err := n.session.conn.Exists(n.dir + "/" + n.name)
	if err != nil || uint64(stat.Czxid) != token(g) {
		t.Fatalf("the token is %d, and the node %+v, %v", token(g), stat, err)
	}
}

func sharedProcess(t *testing.T, c *cluster.Cluster) {
	lt.OnlyANamedOwnerReenters(t, connect(t, forever, c.Servers...))
}

func deletedWaiter(t *testing.T, c *cluster.Cluster) {
	a := connect(t, forever, c.Servers...)
	holder := a.take(t.Name())
	granted := a.enqueue(t.Name())
	n := nodeOf(holder)
	for _, name := range a.queue(t.Name()) {
		if name != n.name {
			lt.Is(t, n.session.conn.Delete(n.dir+"/"+name, anyVersion), nil)
		}
	}
	lt.Is(t, holder.Release(t.Context()), nil)
	if g := <-granted; g == nil || len(a.queue(t.Name())) != 1 {
		t.Fatal("the waiter has no grant, or no node")
	}
}

// droppedMessages breaks the connection at each message of a refused try, a
// cancelled wait, an acquire that makes its parent, and a release.
func droppedMessages(t *testing.T, c *cluster.Cluster) {
	ctx, rival := t.Context(), connect(t, forever, c.Servers...)
	rival.take(t.Name())
	for _, dir := range []traffic.Direction{traffic.Request, traffic.Reply} {
		for nth, sprung := 1, true; sprung; nth++ {
			a, key := connect(t, forever, c.Servers...), fmt.Sprint(t.Name(), dir, nth)
			trap := wire.NewTrap(traffic.Match{Dir: dir, Nth: nth}, a.links...)
			working, done := context.WithCancel(ctx)
			dropped := make(chan bool)
			go func() {
				select {
				case <-trap.Sprung():
					trap.Drop()
					dropped <- true
				case <-working.Done():
					trap.Release()
					dropped <- false
				}
			}()
			_, err := a.Acquire(ctx, locks.Request{Key: t.Name()})
			lt.Is(t, err, locks.ErrBusy)
			impatient, cancel := context.WithCancel(ctx)
			_, err = a.Acquire(impatient, locks.Request{Key: t.Name(), Wait: forever, Queued: cancel})
			lt.Is(t, err, context.Canceled)
			lt.Is(t, a.take(key).Release(ctx), nil)
			done()
			if sprung = <-dropped; !sprung && nth < 9 {
				t.Fatalf("there were only %d of %v", nth-1, dir)
			}
			if held, free := rival.queue(t.Name()), rival.queue(key); len(held) != 1 || len(free) != 0 {
				t.Fatalf("dropping %v %d left the queues %v and %v", dir, nth, held, free)
			}
		}
	}
}

func abandonedCalls(t *testing.T, c *cluster.Cluster) {
	a, rival := connect(t, forever, c.Servers[0]), connect(t, forever, c.Servers...)
	g := a.take(t.Name())
	a.timeout = time.Millisecond
	undo := a.links[0].Refuse()
	lt.Is(t, g.Release(t.Context()), errNoAnswer)
	lt.Is(t, undo(), nil)
	lt.Is(t, rival.take(t.Name()).Release(t.Context()), nil)

	lt.Is(t, a.session().roundTrip(), nil)
	lost := wire.NewTrap(traffic.Match{Dir: traffic.Reply, Nth: 1}, a.links[0])
	a.timeout = time.Second
	_, err := a.Acquire(t.Context(), locks.Request{Key: t.Name()})
	lt.Is(t, err, errNoAnswer)
	lost.Release()
	lt.Is(t, a.session().roundTrip(), nil)
	rival.take(t.Name())
}

func expiredSession(t *testing.T, c *cluster.Cluster) {
	ctx := t.Context()
	a, rival := connect(t, time.Second, c.Servers[0]), connect(t, forever, c.Servers...)
	stale := a.take(t.Name())
	undo := a.links[0].Refuse()
	next := rival.take(t.Name())
	if stale.Held(ctx) {
		t.Fatal("two holders")
	}
	lt.Is(t, undo(), nil)
	granted := a.enqueue(t.Name())
	lt.Is(t, stale.Release(ctx), locks.ErrLost)
	lt.Is(t, next.Release(ctx), nil)
	if g := <-granted; g == nil || stale.Held(ctx) || token(g) <= token(next) {
		t.Fatal("the new session has no grant of its own")
	}
}

// The follower still hears its leader, and so goes on answering reads.
func cutOffServer(t *testing.T, c *cluster.Cluster) {
	leader, err := c.Leader(t.Context())
	lt.Is(t, err, nil)
	follower := c.Servers[0]
	if follower == leader {
		follower = c.Servers[1]
	}
	a, rival := connect(t, time.Second, follower), connect(t, forever, leader)
	g := a.take(t.Name())
	granted := rival.enqueue(t.Name())
	for _, l := range c.Peers {
		if l.From == follower.Name {
			defer l.Impair(traffic.Request, traffic.Impairment{Hold: true})()
		}
	}
	if next := <-granted; next == nil || g.Held(t.Context()) {
		t.Fatal("the rival was not granted, or the first holder still claims the lock")
	}
}

func TestANewSessionFollowsTheLossOfAllData(t *testing.T) {
	c := clustertest.Start(t, servers.Backend, 1, time.Second)
	a := connect(t, time.Second, c.Servers...)
	g := a.take("k")
	for range 100 { // so that the client has seen more than the new server will
		lt.Is(t, a.session().roundTrip(), nil)
	}
	lt.Is(t, c.Servers[0].Wipe(), nil)
	lt.Is(t, c.Servers[0].Start(t.Context()), nil)
	a.take("k")
	if g.Held(t.Context()) {
		t.Fatal("the old grant outlived its server's data")
	}
}
