package grpc_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/etcd"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/internal/wire/grpc"
	"github.com/lockpick/lockpick/internal/wire/wiretest"
)

// rig is etcd's own client, behind a link of its own.
type rig struct {
	*clientv3.Client
	t           *testing.T
	link        *wiretest.Link
	connections *atomic.Int64
}

func dial(t *testing.T, server string, config clientv3.Config) rig {
	counting, connections := grpc.Codec, new(atomic.Int64)
	counting.Open = func(own traffic.Addresses) traffic.Decoder {
		connections.Add(1)
		return grpc.Codec.Open(own)
	}
	link := wiretest.Open(t, server, counting)
	config.Endpoints, config.Logger = []string{link.Addr()}, zap.NewNop()
	client, err := clientv3.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return rig{client, t, link, connections}
}

func (r rig) ok(_ any, err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

// saw waits for each of the lines, in which # stands for a number and @ for a lease's ID.
func (r rig) saw(lines ...string) {
	r.t.Helper()
	blanks := strings.NewReplacer("#", `\d+`, "@", `[\w…]+`)
	for _, line := range lines {
		pattern := regexp.MustCompile("^" + blanks.Replace(regexp.QuoteMeta(line)) + "$")
		for deadline := time.Now().Add(10 * time.Second); !slices.ContainsFunc(r.link.Lines(), pattern.MatchString); time.Sleep(time.Millisecond) {
			require.True(r.t, time.Now().Before(deadline), "no %q in\n%s", line, strings.Join(r.link.Lines(), "\n"))
		}
	}
}

func TestWithEtcd(t *testing.T) {
	server := clustertest.Start(t, etcd.Backend, 1, 2*time.Second).Servers[0].Port.Addr()
	for _, test := range []struct {
		name string
		run  func(context.Context, rig)
	}{
		{"keys", keys}, {"mutex", mutex}, {"watches", watches}, {"the lock service", lockService}, {"long messages", longMessages},
		{"a call that is given up", givenUp}, {"the JSON gateway", gateway},
		{"each error", eachError}, {"retries", retries}, {"errors in streams", errorsInStreams}, {"thousands of errors", thousandsOfErrors},
	} {
		t.Run(test.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			test.run(ctx, dial(t, server, clientv3.Config{}))
		})
	}
	t.Run("secrets", func(t *testing.T) { secrets(t, server) }) // It turns authentication on, and so comes last.
}

func keys(ctx context.Context, r rig) {
	r.ok(r.Put(ctx, "k/1", "550e8400e29b41d4a716446655440000", clientv3.WithPrevKV()))
	r.ok(r.Put(ctx, "k/2", "two\nlines"))
	r.ok(r.Get(ctx, "k/", clientv3.WithPrefix()))
	r.ok(r.Get(ctx, "k/1", clientv3.WithRange("k/9"), clientv3.WithCountOnly(), clientv3.WithSerializable()))
	r.ok(r.Txn(ctx).If(clientv3.Compare(clientv3.Value("k/2"), "!=", "x"), clientv3.Compare(clientv3.Version("k/2"), ">", 1)).
		Else(clientv3.OpTxn(nil, []clientv3.Op{clientv3.OpDelete("k/2")}, nil)).Commit())
	r.ok(r.TimeToLive(ctx, 255))
	_, err := r.Revoke(ctx, 255)
	require.ErrorIs(r.t, err, rpctypes.ErrLeaseNotFound)
	r.saw(
		"Put: Put k/1 550e…0000 prev-kv → OK, revision #",
		"Range: Range k/ prefix → 2 keys: k/1=550e…0000, k/2=two lines",
		"Range: Range k/1 to k/9 serializable count-only → 0 keys of 2",
		"Txn: Txn if value(k/2)!=x, version(k/2)>1 else (then delete k/2) → comparison false, revision #; (succeeded; 1 key deleted)",
		"LeaseTimeToLive: LeaseTimeToLive ff → TTL -1 (no such lease)",
		"LeaseRevoke: LeaseRevoke ff ⇒ etcdserver: requested lease not found",
	)
	r.link.Save("keys")
}

func mutex(ctx context.Context, r rig) {
	var locks [2]*concurrency.Mutex
	for i, lease := range []int64{0x694d9b7a3c5e0001, 0x694d9b7a3c5e0002} {
		r.ok(pb.NewLeaseClient(r.ActiveConnection()).LeaseGrant(ctx, &pb.LeaseGrantRequest{ID: lease, TTL: 60}))
		session, err := concurrency.NewSession(r.Client, concurrency.WithLease(clientv3.LeaseID(lease)))
		require.NoError(r.t, err)
		locks[i] = concurrency.NewMutex(session, "lock")
	}
	require.NoError(r.t, locks[0].Lock(ctx))
	second := make(chan error)
	go func() { second <- locks[1].Lock(ctx) }()
	r.saw("Watch: Watch lock/694d…0001 rev=# → watch 0 created, revision #")
	require.NoError(r.t, locks[0].Unlock(ctx))
	require.NoError(r.t, <-second)
	r.saw(
		"LeaseGrant: LeaseGrant TTL 60 lease=694d…0001 → lease 694d…0001, TTL 60",
		"LeaseKeepAlive: LeaseKeepAlive 694d…0001 → TTL 60",
		"LeaseKeepAlive: LeaseKeepAlive 694d…0002 → TTL 60",
		"Txn: Txn if create(lock/694d…0002)=0 then put lock/694d…0002 lease=694d…0002, get lock/ first-created "+
			"else get lock/694d…0002, get lock/ first-created → succeeded, revision #; 1 key of 2: lock/694d…0001",
		"Range: Range lock/ last-created max-create=# → 1 key of 2: lock/694d…0001",
		"DeleteRange: DeleteRange lock/694d…0001 → 1 key deleted, revision #",
		"push Watch: DELETE lock/694d…0001, revision #",
	)
	r.link.Save("mutex")
}

func watches(ctx context.Context, r rig) {
	brief, cancel := context.WithCancel(ctx)
	defer cancel()
	<-r.Watch(ctx, "w/", clientv3.WithPrefix(), clientv3.WithFilterDelete(), clientv3.WithCreatedNotify())
	<-r.Watch(brief, "other", clientv3.WithCreatedNotify())
	cancel()
	r.saw("Watch: Watch cancel 1 → watch 1 canceled")
	require.NoError(r.t, r.RequestProgress(ctx))
	r.saw("Watch: Watch progress", "push Watch: progress, revision #")
	put, err := r.Put(ctx, "w/1", "v")
	require.NoError(r.t, err)
	r.saw("Watch: Watch w/ prefix no-delete → watch 0 created, revision #", "push Watch: PUT w/1=v, revision #")
	r.ok(r.Compact(ctx, put.Header.Revision))
	r.Watch(ctx, "old", clientv3.WithRev(1))
	r.saw("push Watch: watch 2 canceled: compacted at revision #")
	r.link.Save("watches")
}

func lockService(ctx context.Context, r rig) {
	lease, err := r.Grant(ctx, 60)
	require.NoError(r.t, err)
	service := v3lockpb.NewLockClient(r.ActiveConnection())
	held, err := service.Lock(ctx, &v3lockpb.LockRequest{Name: []byte("job"), Lease: int64(lease.ID)})
	require.NoError(r.t, err)
	r.ok(service.Unlock(ctx, &v3lockpb.UnlockRequest{Key: held.Key}))
	r.saw("Lock: Lock job lease=@ → job/@, revision #", "Unlock: Unlock job/@ → OK")
}

// A megabyte is more than either end may send before it hears from the other.
func longMessages(ctx context.Context, r rig) {
	r.ok(r.Put(ctx, "long", strings.Repeat("x", 40_000)))
	r.ok(r.Put(ctx, "long", strings.Repeat("y", 1<<20)))
	r.link.Refuse("Put", "no-space")
	_, err := r.Put(ctx, "long", strings.Repeat("z", 1<<20))
	require.ErrorIs(r.t, err, rpctypes.ErrNoSpace)
	got, err := r.Get(ctx, "long")
	require.NoError(r.t, err)
	require.True(r.t, string(got.Kvs[0].Value) == strings.Repeat("y", 1<<20))
	r.saw("Put: Put long "+strings.Repeat("x", 40)+"… → OK, revision #", "Put: Put (# bytes) → OK, revision #", "Range: Range long → # bytes")
}

func givenUp(ctx context.Context, r rig) {
	lease, err := r.Grant(ctx, 60)
	require.NoError(r.t, err)
	r.ok(r.Put(ctx, "taken/1", ""))
	trap := wire.NewTrap(traffic.Match{Dir: traffic.Request, Nth: 1}, r.link.Link)
	waiting, cancel := context.WithCancel(ctx)
	go func() {
		<-trap.Sprung()
		cancel()
		trap.Release()
	}()
	_, err = v3lockpb.NewLockClient(r.ActiveConnection()).Lock(waiting, &v3lockpb.LockRequest{Name: []byte("taken"), Lease: int64(lease.ID)})
	require.Error(r.t, err)
	r.saw("Lock: Lock taken lease=@")
}

func gateway(_ context.Context, r rig) {
	response, err := http.Post("http://"+r.link.Addr()+"/v3/kv/range", "application/json", strings.NewReader(`{"key":"YQ=="}`))
	require.NoError(r.t, err)
	require.NoError(r.t, response.Body.Close())
	require.Equal(r.t, http.StatusOK, response.StatusCode)
	r.saw("unread: it uses HTTP/1, not gRPC")
}

// untouched shows that no key has the prefix, and that the client has had one connection all along.
func (r rig) untouched(ctx context.Context, prefix string) {
	got, err := r.Get(ctx, prefix, clientv3.WithPrefix())
	require.NoError(r.t, err)
	require.Empty(r.t, got.Kvs)
	require.EqualValues(r.t, 1, r.connections.Load())
}

func eachError(ctx context.Context, r rig) {
	want := []error{rpctypes.ErrNoLeader, rpctypes.ErrTimeout, rpctypes.ErrLeaderChanged, rpctypes.ErrTooManyRequests, rpctypes.ErrNoSpace}
	for i, name := range grpc.Codec.Errors {
		r.link.Refuse("txn", strings.ToUpper(name))
		_, err := r.Txn(ctx).Then(clientv3.OpPut("refused", "v")).Commit()
		require.ErrorIs(r.t, err, want[i])
		r.untouched(ctx, "refused")
	}
	r.saw("Txn: Txn then put refused v ⇒ etcdserver: no leader")
}

// The client repeats a read or a grant after an error that says Unavailable, and after no other.
func retries(ctx context.Context, r rig) {
	r.link.Refuse("Range", "leader-changed")
	r.untouched(ctx, "none")
	r.link.Refuse("LeaseGrant", "timeout")
	r.ok(r.Grant(ctx, 60))
	r.link.Refuse("LeaseGrant", "too-many-requests")
	_, err := r.Grant(ctx, 60)
	require.ErrorIs(r.t, err, rpctypes.ErrTooManyRequests)
	r.saw("Range: Range none prefix ⇒ etcdserver: leader changed", "LeaseGrant: LeaseGrant TTL 60 ⇒ etcdserver: request timed out")
}

func errorsInStreams(ctx context.Context, r rig) {
	lease, err := r.Grant(ctx, 60)
	require.NoError(r.t, err)
	renewals, err := pb.NewLeaseClient(r.ActiveConnection()).LeaseKeepAlive(ctx)
	require.NoError(r.t, err)
	renew := func() error {
		require.NoError(r.t, renewals.Send(&pb.LeaseKeepAliveRequest{ID: int64(lease.ID)}))
		_, err := renewals.Recv()
		return rpctypes.Error(err)
	}
	require.NoError(r.t, renew())
	r.link.Refuse("LeaseKeepAlive", "timeout") // The server has sent its headers by now.
	require.ErrorIs(r.t, renew(), rpctypes.ErrTimeout)

	r.link.Refuse("LeaseKeepAlive", "no-leader")
	renewed, err := r.KeepAlive(ctx, lease.ID)
	require.NoError(r.t, err)
	require.EqualValues(r.t, 60, (<-renewed).TTL, "the client opens another stream")

	r.link.Refuse("Watch", "no-leader")
	ended := <-r.Watch(clientv3.WithRequireLeader(ctx), "news")
	require.ErrorIs(r.t, ended.Err(), rpctypes.ErrNoLeader)

	r.link.Refuse("Watch", "timeout")
	events := r.Watch(ctx, "news", clientv3.WithCreatedNotify())
	require.True(r.t, (<-events).Created, "the client opens another stream")
	r.ok(r.Put(ctx, "news", "v"))
	require.Len(r.t, (<-events).Events, 1)
	r.untouched(ctx, "none")
}

// The refused bytes fill the client's window many times over, while other calls interleave with them.
func thousandsOfErrors(ctx context.Context, r rig) {
	var others errgroup.Group
	for range 3 {
		others.Go(func() (err error) {
			for i := 0; i < 300 && err == nil; i++ {
				_, err = r.Get(ctx, fmt.Sprint("other", i))
			}
			return err
		})
	}
	for i := range 2000 {
		r.link.Refuse("Put", "too-many-requests")
		_, err := r.Put(ctx, fmt.Sprint("flood", i), strings.Repeat("x", 10_000))
		require.ErrorIs(r.t, err, rpctypes.ErrTooManyRequests)
	}
	require.NoError(r.t, others.Wait())
	require.Len(r.t, r.link.Lines(), 2900)
	r.untouched(ctx, "flood")
}

func secrets(t *testing.T, server string) {
	ctx, r := t.Context(), dial(t, server, clientv3.Config{})
	r.ok(r.UserAdd(ctx, "root", "hunter1"))
	r.ok(r.UserChangePassword(ctx, "root", "hunter2"))
	r.ok(r.UserGrantRole(ctx, "root", "root"))
	r.ok(r.AuthEnable(ctx))
	_, err := r.Authenticate(ctx, "root", "hunter3")
	require.ErrorIs(t, err, rpctypes.ErrAuthFailed)
	root := dial(t, server, clientv3.Config{Username: "root", Password: "hunter2"})
	root.ok(root.Get(ctx, "none"))
	require.Equal(t, []string{
		"UserAdd: UserAdd root (hidden) → OK",
		"UserChangePassword: UserChangePassword root (hidden) → OK",
		"UserGrantRole: UserGrantRole → OK",
		"AuthEnable: AuthEnable → OK",
		"Authenticate: Authenticate root (hidden) ⇒ etcdserver: authentication failed, invalid user ID or password",
		"Authenticate: Authenticate root (hidden) → token (hidden)",
		"Range: Range none → 0 keys",
	}, append(r.link.Lines(), root.link.Lines()...))
}
