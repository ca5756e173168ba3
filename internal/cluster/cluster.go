package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
)

// Config says which cluster to start.
type Config struct {
	Backend    Backend
	Runtime    Runtime
	Images     Images // for Docker
	Nodes      int
	TTL        time.Duration     // the lease or session that clients will ask for
	Durable    bool              // sync to disk as production would; a SIGKILL cannot tell
	Settings   map[string]string // the user's, which the backend has checked
	Prefix     string            // goes before the names of log files
	Logs       string            // a folder for the servers' logs
	Supervisor *proc.Supervisor
}

// Cluster is the running servers of one backend.
type Cluster struct {
	Config
	Service Service
	Servers []*Node      // the nodes, then the helpers
	Peers   []*wire.Link // between servers
	User    *proc.User   // whom the servers run as

	dir    string
	broken context.Context
	fail   context.CancelCauseFunc

	mu      sync.Mutex
	closers []func()
}

// Start returns once the cluster serves.
func Start(ctx context.Context, cfg Config) (*Cluster, error) {
	service, err := cfg.Backend.Locate(cfg.Runtime, cfg.Images)
	if err != nil {
		return nil, err
	}
	dir, err := cfg.Supervisor.TempDir()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Config: cfg, Service: service, dir: dir, User: proc.ServerUser()}
	c.broken, c.fail = context.WithCancelCause(context.Background())
	if err = service.Boot(ctx, c); err == nil {
		err = c.AwaitServing(ctx)
	}
	if err != nil {
		if len(cfg.Settings) > 0 && c.broken.Err() != nil {
			err = fmt.Errorf("%w: %s%w", backend.ErrSetting, c.complaint(), context.Cause(c.broken))
		}
		c.Close()
		return nil, fmt.Errorf("start %s: %w", cfg.Backend.Name, err)
	}
	return c, nil
}

// Broken ends, with the cause, when a server dies unasked.
func (c *Cluster) Broken() context.Context { return c.broken }

// OnClose registers clean-up to run, last first, once the servers are dead.
func (c *Cluster) OnClose(closer func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closers = append(c.closers, closer)
}

// Close kills the servers and removes their data.
func (c *Cluster) Close() {
	// Whatever these leave, the supervisor removes when the harness ends.
	_ = Each(c.Servers, (*Node).Kill)
	for _, closer := range slices.Backward(c.closers) {
		closer()
	}
	_ = os.RemoveAll(c.dir)
	c.fail(errors.New("the cluster is closed"))
}

// Port reserves a port for as long as the cluster lives.
func (c *Cluster) Port() (*port.Port, error) {
	p, err := port.Reserve()
	if err == nil {
		c.OnClose(p.Close)
	}
	return p, err
}

// Peer opens a link by which one server reaches an address of another.
func (c *Cluster) Peer(from, to *Node, upstream string) (*wire.Link, error) {
	l, err := wire.Open(from.Name, to.Name, upstream, traffic.Codec{})
	if err == nil {
		c.Peers = append(c.Peers, l)
		c.OnClose(l.Close)
	}
	return l, err
}

// Access is one client's way into a cluster.
type Access struct {
	Links     []*wire.Link // the caller closes them
	Endpoints []string
	Params    map[string]string
}

// Used reports whether the client has ever sent a byte to any server.
func (a Access) Used() bool { return slices.ContainsFunc(a.Links, (*wire.Link).Used) }

// Connect opens a client's own link to each server.
func (c *Cluster) Connect(client string) (access Access, err error) {
	for _, n := range c.Servers {
		var l *wire.Link
		if l, err = wire.Open(client, n.Name, n.Port.Addr(), c.Backend.Codec); err != nil {
			break
		}
		access.Links = append(access.Links, l)
		access.Endpoints = append(access.Endpoints, l.Addr())
	}
	if introducer, ok := c.Service.(Introducer); ok && err == nil {
		access.Endpoints, access.Params, err = introducer.Introduce(access.Links)
	}
	if err != nil {
		for _, opened := range access.Links {
			opened.Close()
		}
		return Access{}, err
	}
	return access, nil
}

// RealTTL is the TTL that the servers grant when asked for the configured one.
func (c *Cluster) RealTTL() time.Duration { return c.Granted(c.TTL) }

// Granted is the TTL that the servers grant when asked for another.
func (c *Cluster) Granted(asked time.Duration) time.Duration {
	if clamper, ok := c.Service.(Clamper); ok {
		return clamper.RealTTL(asked)
	}
	return asked
}

// AwaitServing returns once a healthy client could take a lock.
func (c *Cluster) AwaitServing(ctx context.Context) error {
	return c.Await(ctx, "the backend to serve", c.Service.Serving)
}

// Leader waits for there to be a leader. Without elections it is the first node.
func (c *Cluster) Leader(ctx context.Context) (*Node, error) {
	led, ok := c.Service.(Led)
	if !ok {
		return c.Servers[0], nil
	}
	var leader *Node
	err := c.Await(ctx, "a leader", func(ctx context.Context) (err error) {
		leader, err = led.Leader(ctx)
		return err
	})
	return leader, err
}

// Term waits for there to be a leader, or a master of each shard, and returns a name for that state of things.
func (c *Cluster) Term(ctx context.Context) (term string, err error) {
	sharder, ok := c.Service.(Sharder)
	if !ok {
		leader, err := c.Leader(ctx)
		if err != nil {
			return "", err
		}
		return leader.Name, nil
	}
	err = c.Await(ctx, "each shard to have a master", func(ctx context.Context) (err error) {
		term, err = sharder.Term(ctx)
		return err
	})
	return term, err
}

// Limits on probing: generous, since they only end a run that is lost anyway.
const (
	probeLimit = 2 * time.Second
	awaitLimit = 60 * time.Second
)

// Await repeats a probe until it passes, a server dies or time runs out.
func (c *Cluster) Await(ctx context.Context, what string, probe func(context.Context) error) error {
	deadline := time.Now().Add(awaitLimit)
	for pause := time.Millisecond; ; pause = min(pause*3/2, 40*time.Millisecond) {
		attempt, cancel := context.WithTimeout(ctx, probeLimit)
		err := probe(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s: %w", awaitLimit, what, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.broken.Done():
			return context.Cause(c.broken)
		case <-time.After(pause):
		}
	}
}

// Each calls f for all nodes at once, and returns the first error.
func Each(nodes []*Node, f func(*Node) error) error {
	var group errgroup.Group
	for _, n := range nodes {
		group.Go(func() error { return f(n) })
	}
	return group.Wait()
}

// Up returns those of the nodes that are up.
func Up(nodes []*Node) []*Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return !n.Up() })
}
