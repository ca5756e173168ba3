package etcd

import (
	"context"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"

	"github.com/lockpick/lockpick/internal/cluster"
)

// Entries gives each key the TTL that its lease was granted.
func (m *members) Entries(ctx context.Context, word string) (found []cluster.Entry, err error) {
	n := m.cluster.Servers[0]
	err = ask(ctx, n, func(ctx context.Context, conn *grpc.ClientConn) error {
		all, err := pb.NewKVClient(conn).Range(ctx, &pb.RangeRequest{Key: []byte{0}, RangeEnd: []byte{0}})
		if err != nil {
			return err
		}
		for _, kv := range all.Kvs {
			if !strings.Contains(string(kv.Key), word) {
				continue
			}
			entry := cluster.Entry{Expire: func(ctx context.Context) error { return ask(ctx, n, remove(kv.Key)) }}
			if kv.Lease != 0 {
				lease, err := pb.NewLeaseClient(conn).LeaseTimeToLive(ctx, &pb.LeaseTimeToLiveRequest{ID: kv.Lease})
				if err != nil {
					return err
				}
				entry.TTL = time.Duration(lease.GrantedTTL) * time.Second
			}
			found = append(found, entry)
		}
		return nil
	})
	return found, err
}

func remove(key []byte) func(context.Context, *grpc.ClientConn) error {
	return func(ctx context.Context, conn *grpc.ClientConn) error {
		_, err := pb.NewKVClient(conn).DeleteRange(ctx, &pb.DeleteRangeRequest{Key: key})
		return err
	}
}
