package grpc_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	gogrpc "google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/etcd"
	"github.com/lockpick/lockpick/internal/wire/grpc"
	"github.com/lockpick/lockpick/internal/wire/wiretest"
)

func TestEtcdsOwnClient(t *testing.T) {
	server := clustertest.Start(t, etcd.Backend, 1, 2*time.Second).Servers[0].Port.Addr()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	connect := func(t *testing.T) (*wiretest.Link, *clientv3.Client) {
		link := wiretest.Open(t, server, grpc.Codec)
		client, err := clientv3.New(clientv3.Config{Endpoints: []string{link.Addr()}, Logger: zap.NewNop()})
		require.NoError(t, err)
		t.Cleanup(func() { _ = client.Close() })
		return link, client
	}

	t.Run("is read", func(t *testing.T) {
		link, client := connect(t)
		lease, err := client.Grant(ctx, 60)
		require.NoError(t, err)
		events := client.Watch(ctx, "k", clientv3.WithCreatedNotify())
		<-events
		_, err = client.Txn(ctx).If(clientv3.Compare(clientv3.CreateRevision("k"), "=", 0)).Then(clientv3.OpPut("k", "v", clientv3.WithLease(lease.ID))).Commit()
		require.NoError(t, err)
		require.Len(t, (<-events).Events, 1)
		_, err = client.KeepAliveOnce(ctx, lease.ID)
		require.NoError(t, err)
		_, err = client.Revoke(ctx, lease.ID+1000)
		require.ErrorIs(t, err, rpctypes.ErrLeaseNotFound)
		link.Save("clientv3")
		lines := strings.Join(link.Lines(), "\n")
		for _, want := range []string{`(?m)^LeaseGrant: .*60.* → `, `(?m)^Txn: .*k.* → `, `push .*PUT k`, `(?m)^LeaseKeepAlive: .* → `, `(?m)^LeaseRevoke: .* ⇒ etcdserver: requested lease not found`} {
			assert.Regexp(t, want, lines)
		}
	})

	t.Run("passes values past the flow-control window", func(t *testing.T) {
		link, client := connect(t)
		big := strings.Repeat("x", 1200<<10)
		_, err := client.Put(ctx, "big", big)
		require.NoError(t, err)
		got, err := client.Get(ctx, "big")
		require.NoError(t, err)
		assert.True(t, big == string(got.Kvs[0].Value))
		assert.Len(t, link.Lines(), 2)
	})

	t.Run("shows no password", func(t *testing.T) {
		link, client := connect(t)
		_, err := client.UserAdd(ctx, "ann", "s3cret")
		require.NoError(t, err)
		_, err = client.Authenticate(ctx, "ann", "s3cret")
		require.ErrorIs(t, err, rpctypes.ErrAuthNotEnabled)
		require.NotEmpty(t, link.Lines())
		assert.NotContains(t, strings.Join(link.Lines(), "\n"), "s3cret")
	})

	t.Run("gets each error in place of its write", func(t *testing.T) {
		link := wiretest.Open(t, server, grpc.Codec)
		conn, err := gogrpc.NewClient(link.Addr(), gogrpc.WithTransportCredentials(insecure.NewCredentials())) // It makes no retries.
		require.NoError(t, err)
		defer func() { _ = conn.Close() }()
		kv := pb.NewKVClient(conn)
		for name, want := range map[string]error{
			"no-leader": rpctypes.ErrNoLeader, "timeout": rpctypes.ErrTimeout, "leader-changed": rpctypes.ErrLeaderChanged,
			"too-many-requests": rpctypes.ErrTooManyRequests, "no-space": rpctypes.ErrNoSpace,
		} {
			link.Refuse("Put", name)
			_, err := kv.Put(ctx, &pb.PutRequest{Key: []byte(name)})
			assert.Equal(t, want, rpctypes.Error(err))
			got, err := kv.Range(ctx, &pb.RangeRequest{Key: []byte(name)})
			require.NoError(t, err, "the connection goes on")
			assert.Zero(t, got.GetCount(), "the write must not reach the server")
		}
	})
}
