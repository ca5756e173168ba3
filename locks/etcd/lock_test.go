package etcd

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	server "github.com/lockpick/lockpick/internal/cluster/etcd"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
)

// long is a TTL or a wait that no test outlasts, so that expiry never does a lock's work.
const long = 10 * time.Minute

func open(t *testing.T, c *cluster.Cluster, ttl time.Duration, timeout string) (*Lock, []*wire.Link) {
	t.Helper()
	access, err := c.Connect("client")
	lt.Is(t, err, nil)
	for _, l := range access.Links {
		t.Cleanup(l.Close)
	}
	lock, err := Open(t.Context(), locks.Config{Endpoints: access.Endpoints, TTL: ttl, Params: map[string]string{"timeout": timeout}})
	lt.Is(t, err, nil)
	t.Cleanup(func() { _ = lock.Close() })
	return lock.(*Lock), access.Links
}

func take(t *testing.T, l *Lock, key string) *grant {
	t.Helper()
	g, err := l.Acquire(t.Context(), locks.Request{Key: key, Wait: 30 * time.Second})
	lt.Is(t, err, nil)
	return g.(*grant)
}

func try(t *testing.T, l *Lock, key string) error {
	_, err := l.Acquire(t.Context(), locks.Request{Key: key})
	return err
}

// enqueue returns once a waiter for "k" has its place. The function gives its outcome.
func enqueue(ctx context.Context, l *Lock) func() (locks.Grant, error) {
	var grant locks.Grant
	queued, done := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		grant, err = l.Acquire(ctx, locks.Request{Key: "k", Wait: long, Queued: sync.OnceFunc(func() { close(queued) })})
		done <- err
	}()
	<-queued
	return func() (locks.Grant, error) {
		err := <-done
		return grant, err
	}
}

func queue(t *testing.T, l *Lock, key string) *clientv3.GetResponse {
	t.Helper()
	resp, err := l.sessions.members.current().Get(t.Context(), Prefix(key), clientv3.WithPrefix())
	lt.Is(t, err, nil)
	return resp
}

// meddler stands between a lock and its first member's key-value calls.
type meddler struct {
	pb.KVClient
	calls atomic.Int32
	txn   func(ctx context.Context, send func(context.Context) error) error // takes the first transaction
	first sync.Once
	term  uint64 // added to the term of each read
}

func meddle(l *Lock, m *meddler) *meddler {
	c := l.sessions.members.clients[0]
	m.KVClient = clientv3.RetryKVClient(c)
	c.KV = clientv3.NewKVFromKVClient(m, c)
	return m
}

func (m *meddler) Txn(ctx context.Context, req *pb.TxnRequest, opts ...grpc.CallOption) (resp *pb.TxnResponse, err error) {
	m.calls.Add(1)
	first := false
	if m.first.Do(func() { first = m.txn != nil }); !first {
		return m.KVClient.Txn(ctx, req, opts...)
	}
	return nil, m.txn(ctx, func(ctx context.Context) error {
		_, err := m.KVClient.Txn(ctx, req, opts...)
		return rpctypes.Error(err)
	})
}

func (m *meddler) Range(ctx context.Context, req *pb.RangeRequest, opts ...grpc.CallOption) (*pb.RangeResponse, error) {
	m.calls.Add(1)
	resp, err := m.KVClient.Range(ctx, req, opts...)
	if err == nil {
		resp.Header.RaftTerm += m.term
	}
	return resp, err
}

func TestOwnersOfOneProcessQueueInOrder(t *testing.T) {
	l, _ := open(t, clustertest.Start(t, server.Backend, 1, long), long, "1m")
	lt.NamesStayApart(t, l, "\x00", "\xff")
	holder := take(t, l, "k")
	_, err := l.Acquire(t.Context(), locks.Request{Key: "k", Wait: 50 * time.Millisecond})
	lt.Is(t, err, locks.ErrBusy)

	ctx, cancel := context.WithCancel(t.Context())
	first, quitter, last := enqueue(t.Context(), l), enqueue(ctx, l), enqueue(t.Context(), l)
	cancel()
	_, err = quitter()
	lt.Is(t, err, context.Canceled)
	if n := queue(t, l, "k").Count; n != 3 {
		t.Fatalf("%d keys for a holder and two waiters", n)
	}
	for _, next := range []func() (locks.Grant, error){first, last} {
		lt.Is(t, holder.Release(t.Context()), nil)
		g, err := next()
		lt.Is(t, err, nil)
		if g.(*grant).Token() <= holder.Token() {
			t.Errorf("token %d follows %d", g.(*grant).Token(), holder.Token())
		}
		holder = g.(*grant)
	}
}

func TestASpareSessionSavesARoundTripAndNoStaleGrantTouchesIt(t *testing.T) {
	l, _ := open(t, clustertest.Start(t, server.Backend, 1, long), long, "1m")
	m := meddle(l, &meddler{})
	stale := take(t, l, "k")
	lt.Is(t, stale.Release(t.Context()), nil)
	fresh := take(t, l, "k")
	if calls := m.calls.Load(); calls != 2 || fresh.place.id != stale.place.id {
		t.Errorf("two acquires took %d calls, on leases %x and %x", calls, stale.place.id, fresh.place.id)
	}
	lt.Is(t, stale.Extend(t.Context()), locks.ErrLost)
	lt.Is(t, stale.Release(t.Context()), locks.ErrLost)
	if stale.Held(t.Context()) || !fresh.Held(t.Context()) {
		t.Error("the wrong grant is held")
	}
	lt.Is(t, try(t, l, "k"), locks.ErrBusy)
}

func TestAWaiterWhoseKeyIsGoneQueuesAgain(t *testing.T) {
	l, _ := open(t, clustertest.Start(t, server.Backend, 1, long), long, "1m")
	holder := take(t, l, "k")
	waiter := enqueue(t.Context(), l)
	for _, kv := range queue(t, l, "k").Kvs {
		if id := clientv3.LeaseID(kv.Lease); id != holder.place.id {
			_, err := l.sessions.members.current().Revoke(t.Context(), id)
			lt.Is(t, err, nil)
		}
	}
	lt.Is(t, holder.Release(t.Context()), nil)
	_, err := waiter()
	lt.Is(t, err, nil)
	lt.Is(t, try(t, l, "k"), locks.ErrBusy)
}

func TestALostReplyOrALateRequestLeavesNoKey(t *testing.T) {
	c := clustertest.Start(t, server.Backend, 1, long)
	for _, key := range []string{"lost reply", "late request"} {
		l, _ := open(t, c, long, "5s")
		held := make(chan func(context.Context) error, 1)
		meddle(l, &meddler{txn: func(ctx context.Context, send func(context.Context) error) error {
			held <- send
			if key == "lost reply" {
				_ = send(ctx)
			}
			return errors.New("connection reset")
		}})
		g, err := l.Acquire(t.Context(), locks.Request{Key: key})
		lt.Is(t, err, nil)
		lt.Is(t, g.Release(t.Context()), nil)
		lt.Is(t, (<-held)(t.Context()), rpctypes.ErrLeaseNotFound)
		lt.Is(t, try(t, l, key), nil)
	}
}

func TestAFailedReleaseSparesOtherGrantsAndIsMadeGood(t *testing.T) {
	l, links := open(t, clustertest.Start(t, server.Backend, 1, long), long, "1s")
	failing, other := take(t, l, "k"), take(t, l, "other")
	accept := links[0].Refuse()
	if err := failing.Release(t.Context()); err == nil || errors.Is(err, locks.ErrLost) {
		t.Fatalf("a release that nobody heard answered %v", err)
	}
	if err := try(t, l, "k"); err == nil || errors.Is(err, locks.ErrBusy) {
		t.Fatalf("a try that nobody heard answered %v", err)
	}
	lt.Is(t, accept(), nil)
	take(t, l, "k")
	lt.Is(t, other.Extend(t.Context()), nil)
}

func TestTheLeaderIsAskedFirstAndASilentMemberIsPassedOver(t *testing.T) {
	c := clustertest.Start(t, server.Backend, 3, long)
	leader, err := c.Leader(t.Context())
	lt.Is(t, err, nil)
	down, err := c.Port()
	lt.Is(t, err, nil)
	follower := c.Servers[slices.IndexFunc(c.Servers, func(n *cluster.Node) bool { return n != leader })]
	endpoints := []string{down.Addr(), follower.Port.Addr(), leader.Port.Addr()}
	patient := lt.Open(t, Kind, locks.Config{Endpoints: endpoints, TTL: long, Params: map[string]string{"timeout": "1m"}})
	if first := patient.(*Lock).sessions.members.preferred.Load(); first != 2 {
		t.Errorf("it starts with endpoint %d, and the leader is 2", first)
	}

	l, links := open(t, c, long, "5s")
	g := take(t, l, "k")
	links[l.sessions.members.preferred.Load()].Impair(traffic.Request, traffic.Impairment{Hold: true})
	lt.Is(t, g.Extend(t.Context()), nil)
	lt.Is(t, g.Release(t.Context()), nil)
	lt.Is(t, try(t, l, "k"), nil)
}

func TestACutOffHolderKnowsBeforeItsRivalIsGranted(t *testing.T) {
	c := clustertest.Start(t, server.Backend, 1, time.Second)
	l, links := open(t, c, time.Second, "1s")
	rival, _ := open(t, c, long, "1m")
	g := take(t, l, "k")
	heal := links[0].Impair(traffic.Request, traffic.Impairment{Hold: true})
	successor := take(t, rival, "k")
	if g.Held(t.Context()) {
		t.Error("two hold the lock")
	}
	heal()
	lt.Is(t, g.Extend(t.Context()), locks.ErrLost)
	lt.Is(t, successor.Release(t.Context()), nil)
	take(t, l, "k")
}

func TestAKeepAliveFromAnEarlierTermDoesNotCount(t *testing.T) {
	l, _ := open(t, clustertest.Start(t, server.Backend, 1, long), long, "1m")
	meddle(l, &meddler{term: 1})
	_, err := take(t, l, "k").place.renew(t.Context(), l.sessions.members.current())
	lt.Is(t, err, errDeposed)
}

func TestBadConfigurationIsNamed(t *testing.T) {
	for want, cfg := range map[string]locks.Config{"endpoint": {}, "timeout": {Params: map[string]string{"timeout": "soon"}}} {
		if _, err := Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about the %s", err, want)
		}
	}
}
