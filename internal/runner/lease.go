package runner

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/measure"
	"github.com/lockpick/lockpick/scenarios"
)

// leases remembers each measured lease, so that only a command's first run pays for it.
type leases struct {
	mu    sync.Mutex
	known map[leaseKey]*knownLease
}

// leaseKey is all that a driver's lease is taken to depend on.
type leaseKey struct {
	driver, dir, backend, params string
	ttl                          time.Duration
}

type knownLease struct {
	turn  *semaphore.Weighted // guards lease, and is held while it is measured
	lease *measure.Lease
}

func (l *leases) of(p *scenarios.Plan) *knownLease {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := leaseKey{p.Driver, p.DriverDir, p.Backend, fmt.Sprintf("%q %q", p.LockParams(), p.ServerSettings), p.Settings.TTL}
	if l.known == nil {
		l.known = map[leaseKey]*knownLease{}
	}
	if l.known[key] == nil {
		l.known[key] = &knownLease{turn: semaphore.NewWeighted(1)}
	}
	return l.known[key]
}

// Lease returns the lease of the plan's driver, and measures it on these servers if no
// run has yet. A lease too long to play is an error. For a built-in lock it is zero.
func (r *Runner) Lease(ctx context.Context, p *scenarios.Plan, c *cluster.Cluster) (measure.Lease, error) {
	return r.measured(ctx, p, c.Logs, func() (*cluster.Cluster, error) { return c, nil })
}

func (r *Runner) measured(ctx context.Context, p *scenarios.Plan, logs string, servers func() (*cluster.Cluster, error)) (measure.Lease, error) {
	if p.LockKind != nil {
		return measure.Lease{}, nil
	}
	known := r.leases.of(p)
	if err := known.turn.Acquire(ctx, 1); err != nil {
		return measure.Lease{}, context.Cause(ctx)
	}
	defer known.turn.Release(1)
	if known.lease == nil {
		params := p.LockParams()
		params[scenarios.Permits] = "1" // One frozen holder must keep the rival out.
		lease, err := measure.Driver(ctx, measure.Config{
			Start:   func(log *client.Log) (*client.Process, error) { return r.StartDriver(p, log) },
			Servers: servers, Params: params, TTL: p.Settings.TTL, Logs: logs,
		})
		if err != nil {
			return measure.Lease{}, p.WithCommand(err)
		}
		if known.lease = &lease; r.Measured != nil && lease.Playable() == nil {
			r.Measured(lease.String())
		}
	}
	return *known.lease, known.lease.Playable()
}

// start starts the servers while the processes that measure the lease start.
func (r *run) start(ctx context.Context) error {
	servers := sync.OnceValues(func() (*cluster.Cluster, error) {
		err := r.startServers(ctx)
		return r.Cluster, err
	})
	var measuring sync.WaitGroup
	var unmeasured error
	measuring.Go(func() { r.lease, unmeasured = r.measured(ctx, r.plan, r.logs(), servers) })
	_, err := servers()
	if err != nil {
		r.fail(err) // another run may be measuring, and this one need not wait for it
	}
	measuring.Wait()
	r.plan = r.plan.For(r.lease.Declared)
	return cmp.Or(err, unmeasured)
}
