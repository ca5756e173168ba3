package nemesis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/link"
)

// Process is a client's or a server's process tree. Its methods return
// cluster.ErrDown when there is nothing to strike.
type Process interface {
	Pause() error
	Resume() error
	Kill() error
	Clock() (*clock.Clock, error)
	// Time returns the process's own reading of its wall clock, or errors.ErrUnsupported.
	Time(ctx context.Context) (time.Time, error)
}

// Host is the process of one or more clients.
type Host interface {
	Process
	// Clients names its clients. The first is the From of its links.
	Clients() []string
}

// World is what faults can reach.
type World struct {
	Cluster *cluster.Cluster
	Hosts   map[string]Host // by client
	Links   []*link.Link    // the clients' and the servers'
}

// Strike is a fault on its way in, with its names resolved.
type Strike struct {
	Fault
	world *World
	trap  *link.Trap // holds the message that triggered it, if any
	// Bit records the evidence. Only the first call counts.
	Bit func(evidence string)
	// stillStruck reports whether another fault of this kind is active on a target,
	// which healing this one must then leave as it is.
	stillStruck func(name string) bool
	// watch runs f in the background until the run ends.
	watch func(f func(ctx context.Context))
}

func (w *World) clients() []string { return slices.Sorted(maps.Keys(w.Hosts)) }

func (w *World) node(name string) *cluster.Node {
	for _, n := range w.Cluster.Servers {
		if n.Name == name {
			return n
		}
	}
	return nil
}

func (w *World) servers() []string {
	names := make([]string, len(w.Cluster.Servers))
	for i, n := range w.Cluster.Servers {
		names[i] = n.Name
	}
	return names
}

// resolve turns roles into names, and adds the clients that share a named one's process.
func (w *World) resolve(ctx context.Context, names []string) ([]string, error) {
	var all []string
	for _, name := range names {
		switch host, isClient := w.Hosts[name]; {
		case isClient:
			all = append(all, host.Clients()...)
		case name == Clients:
			all = append(all, w.clients()...)
		case name == Nodes:
			all = append(all, w.servers()...)
		case name == Leader || name == Follower:
			n, err := w.inRole(ctx, name)
			if err != nil {
				return nil, err
			}
			all = append(all, n)
		default:
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (w *World) inRole(ctx context.Context, role string) (string, error) {
	leader, err := w.Cluster.Leader(ctx)
	if err != nil {
		return "", err
	}
	if role == Leader {
		return leader.Name, nil
	}
	for _, n := range w.Cluster.Servers[:w.Cluster.Nodes] {
		if n != leader && n.Up() {
			return n.Name, nil
		}
	}
	return "", fmt.Errorf("%w: no follower is up", cluster.ErrUnsupported)
}

// eachProcess calls f once for each process among the targets.
func (s *Strike) eachProcess(f func(name string, p Process) error) error {
	for _, name := range s.Targets {
		var p Process
		if host, ok := s.world.Hosts[name]; ok && host.Clients()[0] == name {
			p = host
		} else if n := s.world.node(name); n != nil {
			p = n
		} else if ok {
			continue // it shares a process that is named too
		} else {
			return fmt.Errorf("%w: only network faults reach %s", cluster.ErrUnsupported, name)
		}
		if err := f(name, p); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *Strike) nodes() []*cluster.Node {
	var nodes []*cluster.Node
	for _, name := range s.Targets {
		if n := s.world.node(name); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// edge is a link with a target at one end.
type edge struct {
	*link.Link
	out link.Direction // away from the target
}

// edges returns the links between the targets and the far side.
func (s *Strike) edges() []edge {
	near := func(name string) bool { return slices.Contains(s.Targets, name) }
	far := func(name string) bool {
		return !near(name) && (len(s.From) == 0 || slices.Contains(s.From, name))
	}
	var edges []edge
	for _, l := range s.world.Links {
		switch {
		case near(l.From) && far(l.To):
			edges = append(edges, edge{l, link.Request})
		case near(l.To) && far(l.From):
			edges = append(edges, edge{l, link.Reply})
		}
	}
	return edges
}

// touched splits everything that the fault names into clients and nodes.
func (s *Strike) touched() (clients, nodes []string) {
	for _, name := range slices.Concat(s.Targets, s.From) {
		if _, ok := s.world.Hosts[name]; ok {
			clients = append(clients, name)
		} else {
			nodes = append(nodes, name)
		}
	}
	return clients, nodes
}

func (w *World) link(client, node string) (*link.Link, error) {
	if host, ok := w.Hosts[client]; ok {
		for _, l := range w.Links {
			if l.From == host.Clients()[0] && l.To == node {
				return l, nil
			}
		}
	}
	return nil, fmt.Errorf("%w: there is no link from %s to %s", cluster.ErrUnsupported, client, node)
}
