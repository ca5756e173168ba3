package runner

import (
	"context"
	"fmt"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/nemesis"
)

// newWorld puts real servers within the reach of faults.
func newWorld(c *cluster.Cluster) *nemesis.World {
	world := &nemesis.World{
		Backend: c.Backend.Spec, NodeNames: backend.NodeNames(c.Nodes), StandIn: c.Service.Product().StandIn, Cluster: realCluster{c},
		Servers: map[string]nemesis.Server{}, Hosts: map[string]nemesis.Host{}, Links: linksOf(c.Peers),
	}
	for _, n := range c.Servers {
		world.Servers[n.Name] = realServer{n, c}
	}
	return world
}

func linksOf(wires []*wire.Link) (links []nemesis.Link) {
	for _, l := range wires {
		links = append(links, nemesis.Link{From: l.From, To: l.To, Wire: l})
	}
	return links
}

type realCluster struct{ *cluster.Cluster }

func (c realCluster) Serving(ctx context.Context) error { return c.Service.Serving(ctx) }

func (c realCluster) Leader(ctx context.Context) (string, error) {
	leader, err := c.Cluster.Leader(ctx)
	if err != nil {
		return "", err
	}
	return leader.Name, nil
}

func (realCluster) Trap(match traffic.Match, links []nemesis.Link) nemesis.Trap {
	var wires []*wire.Link
	for _, l := range links {
		wires = append(wires, l.Wire.(*wire.Link))
	}
	return wire.NewTrap(match, wires...)
}

type realServer struct {
	*cluster.Node
	of *cluster.Cluster
}

func (s realServer) Clock() (nemesis.Clock, error) { return s.Node.Clock() }

// Promote is called only where the topology is backend.Promoted.
func (s realServer) Promote(ctx context.Context) error {
	return s.of.Service.(cluster.Promoter).Promote(ctx, s.Node)
}

// Reshard is called only where the topology is backend.Sharded.
func (s realServer) Reshard(ctx context.Context) (int, func(context.Context) error, error) {
	return s.of.Service.(cluster.Sharder).Reshard(ctx, s.Node)
}

func (s realServer) Flood(ctx context.Context) (string, error) {
	if evicter, ok := s.of.Service.(cluster.Evicter); ok {
		return evicter.Flood(ctx, s.Node)
	}
	return "", fmt.Errorf("%w: only a real Redis server, alone or under Sentinel, can be flooded", backend.ErrUnsupported)
}
