package etcd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/lockpick/lockpick/internal/cluster"
)

// Answers asks at the peer port, since the client port is silent until there is a quorum.
func (m *members) Answers(ctx context.Context, n *cluster.Node) error {
	_, err := m.Time(ctx, n)
	return err
}

// Time reads the page from which members learn of each other's clock drift.
func (m *members) Time(ctx context.Context, n *cluster.Node) (time.Time, error) {
	var health struct{ Now time.Time }
	err := m.getJSON(ctx, n, "/raft/probing", &health)
	return health.Now, err
}

func (m *members) readVersion(ctx context.Context, n *cluster.Node) error {
	var version struct{ EtcdServer string }
	if err := m.getJSON(ctx, n, "/version", &version); err != nil {
		return fmt.Errorf("ask %s for its version: %w", n.Name, err)
	}
	n.Version = version.EtcdServer
	return nil
}

func (m *members) getJSON(ctx context.Context, n *cluster.Node, path string, into any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+m.peerPorts[n].Addr()+path, nil)
	if err != nil {
		return err
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close() //nolint:errcheck // It is only read.
	return json.NewDecoder(resp.Body).Decode(into)
}

// Serving has every member that is up answer a read through a quorum.
func (m *members) Serving(ctx context.Context) error {
	up := cluster.Up(m.cluster.Servers)
	if len(up) <= m.cluster.Nodes/2 {
		return fmt.Errorf("only %d of %d members are up", len(up), m.cluster.Nodes)
	}
	return cluster.Each(up, func(n *cluster.Node) error { return ask(ctx, n, read) })
}

// Leader returns the member that says it leads and that a quorum answers. A
// deposed one may say so too, but its read hangs.
func (m *members) Leader(ctx context.Context) (*cluster.Node, error) {
	ctx, found := context.WithTimeout(ctx, election)
	defer found()
	var leader atomic.Pointer[cluster.Node]
	err := cluster.Each(cluster.Up(m.cluster.Servers), func(n *cluster.Node) error {
		err := ask(ctx, n, leads, read, leads)
		if err == nil {
			leader.Store(n)
			found()
		}
		return err
	})
	if n := leader.Load(); n != nil {
		return n, nil
	}
	return nil, errors.Join(errors.New("no member leads a quorum"), err)
}

// ask puts questions to one member in turn. It uses a new connection each time,
// so that no back-off remembers an outage.
func ask(ctx context.Context, n *cluster.Node, questions ...func(context.Context, *grpc.ClientConn) error) error {
	conn, err := grpc.NewClient("passthrough:///"+n.Port.Addr(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // The answers are already in hand.
	for _, question := range questions {
		if err := question(clientv3.WithRequireLeader(ctx), conn); err != nil {
			return fmt.Errorf("%s: %w", n.Name, err)
		}
	}
	return nil
}

// read is linearizable, so it needs a leader with a quorum.
func read(ctx context.Context, conn *grpc.ClientConn) error {
	_, err := pb.NewKVClient(conn).Range(ctx, &pb.RangeRequest{Key: []byte("probe")})
	return err
}

func leads(ctx context.Context, conn *grpc.ClientConn) error {
	status, err := pb.NewMaintenanceClient(conn).Status(ctx, &pb.StatusRequest{})
	if err == nil && status.Leader != status.Header.MemberId {
		return errors.New("not the leader")
	}
	return err
}
