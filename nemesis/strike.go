package nemesis

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/traffic"
)

// strike is a fault on its way in, with its roles resolved to names.
type strike struct {
	Spec
	*World
	trap   Trap            // holds the message that triggered it, if any
	caught traffic.Message // that message, once it has come
	// bit records the evidence. Only the first call counts.
	bit func(evidence string)
	// stillStruck reports whether another fault of this kind is active on a target,
	// which healing this one must then leave as it is.
	stillStruck func(name string) bool
	// watch runs f in the background until the run ends.
	watch func(f func(ctx context.Context))
}

// eachProcess calls f once for each process among the targets.
func (s *strike) eachProcess(f func(name string, p Process) error) error {
	for _, name := range s.Target {
		var p Process = s.Servers[name]
		if host, ok := s.Hosts[name]; ok && host.Clients()[0] != name {
			continue // It shares a process that is named too.
		} else if ok {
			p = host
		} else if p == nil {
			return fmt.Errorf("%w: only network faults reach %s", backend.ErrUnsupported, name)
		}
		if err := f(name, p); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *strike) struckServers() []string {
	return slices.DeleteFunc(slices.Clone(s.Target), func(name string) bool { return s.Servers[name] == nil })
}

// eachServer calls f for all the servers among the targets at once.
func (s *strike) eachServer(f func(name string, server Server) error) error {
	var group errgroup.Group
	for _, name := range s.struckServers() {
		group.Go(func() error { return f(name, s.Servers[name]) })
	}
	return group.Wait()
}

// edge is a link with a target at one end.
type edge struct {
	Link
	out traffic.Direction // away from the target
}

// edges returns the links between the targets and the far side.
func (s *strike) edges() []edge {
	near := func(name string) bool { return slices.Contains(s.Target, name) }
	far := func(name string) bool {
		return !near(name) && (len(s.From) == 0 || slices.Contains(s.From, name))
	}
	var edges []edge
	for _, l := range s.Links {
		switch {
		case near(l.From) && far(l.To):
			edges = append(edges, edge{l, traffic.Request})
		case near(l.To) && far(l.From):
			edges = append(edges, edge{l, traffic.Reply})
		}
	}
	return edges
}

// partsUnlinkedPeers reports whether a network fault is meant to come between nodes that no link joins.
func (s *strike) partsUnlinkedPeers() bool {
	strikes := s.Fault.Kind().Strikes
	if !s.Backend.UnlinkedPeers || strikes != Traffic && strikes != Connections || len(s.struckServers()) == 0 {
		return false
	}
	return slices.ContainsFunc(s.NodeNames, func(name string) bool {
		return !slices.Contains(s.Target, name) && (len(s.From) == 0 || slices.Contains(s.From, name))
	})
}

// touched splits everything that the fault names into clients and nodes.
func (s *strike) touched() (clients, nodes []string) {
	for _, name := range slices.Concat(s.Target, s.From) {
		if _, ok := s.Hosts[name]; ok {
			clients = append(clients, name)
		} else {
			nodes = append(nodes, name)
		}
	}
	return clients, nodes
}
