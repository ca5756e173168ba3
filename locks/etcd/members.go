package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
)

// members has a client for each member, and stays with the one that last
// answered. One client for all would go on sending a share of the requests to
// a member that is silent.
type members struct {
	clients   []*clientv3.Client
	preferred atomic.Int64
	timeout   time.Duration
}

func dial(endpoints []string, timeout time.Duration) (*members, error) {
	m := &members{timeout: timeout}
	// By default, gRPC waits up to two minutes before it dials again.
	redial := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: m.patience() / 10, Multiplier: 1.6, Jitter: 0.2, MaxDelay: m.patience()},
		MinConnectTimeout: timeout,
	})
	for _, endpoint := range endpoints {
		c, err := clientv3.New(clientv3.Config{
			Endpoints: []string{endpoint}, DialOptions: []grpc.DialOption{redial}, Logger: zap.NewNop(),
			DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: timeout,
		})
		if err != nil {
			return nil, errors.Join(fmt.Errorf("endpoint %s: %w", endpoint, err), m.close())
		}
		m.clients = append(m.clients, c)
	}
	return m, nil
}

func (m *members) close() (err error) {
	for _, c := range m.clients {
		err = errors.Join(err, c.Close())
	}
	return err
}

// preferLeader starts with the leader, if it is soon found. Any other member
// would have to forward each request to it.
func (m *members) preferLeader(ctx context.Context) {
	if len(m.clients) == 1 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, m.patience())
	defer cancel()
	for i, c := range m.clients {
		// The client's own Status would dial a connection for the purpose.
		status, err := pb.NewMaintenanceClient(c.ActiveConnection()).Status(ctx, &pb.StatusRequest{})
		if err == nil && status.Leader == status.Header.MemberId {
			m.preferred.Store(int64(i))
			return
		}
	}
}

func (m *members) current() *clientv3.Client { return m.clients[m.preferred.Load()] }

// patience is how long a member may be silent before the next is asked too.
func (m *members) patience() time.Duration { return m.timeout / 10 }

// call sends a request to one member after another until any of them answers.
// Unless it was sent just once, a copy may take effect at any later time.
func call[T any](ctx context.Context, m *members, send func(context.Context, *clientv3.Client) (T, error)) (value T, once bool, err error) {
	if err := ctx.Err(); err != nil {
		return value, false, err
	}
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), m.timeout)
	defer cancel()
	type answer struct {
		member int64
		value  T
		err    error
	}
	answers, first, sent := make(chan answer), m.preferred.Load(), int64(0)
	next := time.NewTimer(0)
	defer next.Stop()
	for {
		select {
		case <-next.C:
			member := (first + sent) % int64(len(m.clients))
			sent++
			next.Reset(m.patience())
			go func() {
				value, err := send(ctx, m.clients[member])
				select {
				case answers <- answer{member, value, err}:
				case <-ctx.Done():
				}
			}()
		case a := <-answers:
			if a.err == nil || refused(a.err) {
				m.preferred.Store(a.member)
				return a.value, sent == 1, a.err
			}
			err = a.err
			next.Reset(m.patience() / 4)
		case <-ctx.Done():
			return value, false, fmt.Errorf("no member answered: %w", cmp.Or(err, ctx.Err()))
		}
	}
}

// refused reports whether an error is the cluster's answer, which every member would give.
func refused(err error) bool {
	answer, ok := errors.AsType[rpctypes.EtcdError](err)
	return ok && answer.Code() != codes.Unavailable && answer.Code() != codes.DeadlineExceeded && answer.Code() != codes.Canceled
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
