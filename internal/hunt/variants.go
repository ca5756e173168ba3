package hunt

import (
	"cmp"
	"slices"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// servers is what a hunt needs to know about its cluster to place faults.
type servers struct {
	backend.Spec
	nodes   int
	standIn bool
}

func serversOf(c *cluster.Cluster) servers {
	return servers{c.Backend.Spec, c.Nodes, c.Service.Product().StandIn}
}

// independent reports whether there are several nodes that know nothing of each other.
func (s servers) independent() bool { return s.Topology == backend.Independent && s.nodes > 1 }

// led reports whether one node candidates others.
func (s servers) led() bool { return s.Topology != backend.Independent && s.nodes > 1 }

// variant is one way to use a fault, from the table of package nemesis.
type variant struct {
	nemesis.Variant
	class nemesis.Class
}

// onServer reports whether it strikes a server.
func (v variant) onServer() bool { return v.On == nemesis.OnNode || v.On == nemesis.OnLeaderPeers }

// alone reports whether its trials need servers to themselves.
func (v variant) alone() bool { return v.onServer() || v.class == nemesis.ClockClass }

// usable returns the variants of the given classes that fit the servers.
func usable(s servers, classes []nemesis.Class) (all []variant) {
	for _, fault := range nemesis.Faults {
		for _, declared := range fault.Kind().Hunt {
			v := variant{declared, fault.Kind().Class}
			v.Fault = cmp.Or(v.Fault, fault)
			unfit := v.IndependentOnly && !s.independent() || v.On == nemesis.OnLeaderPeers && !s.led() || v.Restarts && s.standIn
			// Striking a server may promote a replica that lacks writes, and that is amnesia.
			promotes := v.onServer() && s.Topology == backend.Replicated && v.class != nemesis.ClockClass
			if slices.Contains(classes, v.class) && !unfit && (!promotes || slices.Contains(classes, nemesis.AmnesiaClass)) {
				all = append(all, v)
			}
		}
	}
	return all
}

// step returns the variant's fault at a position. holder is the other client that has the lock there, if any.
func (v variant) step(at position, holder string, s servers) scenarios.Inject {
	step, target, nodes := scenarios.Inject{Fault: v.Fault, At: at.message}, at.client, backend.NodeNames(s.nodes)
	switch v.On {
	case nemesis.OnNode:
		target = at.node
	case nemesis.OnLeaderPeers:
		target, step.From = at.node, []string{nemesis.Nodes}
	case nemesis.OnMajority:
		step.From = nodes[:s.nodes/2+1]
	case nemesis.OnMinority:
		step.From = nodes[s.nodes-max(1, (s.nodes-1)/2):]
	case nemesis.OnLink:
		if s.independent() {
			step.From = []string{at.node}
		}
	}
	if v.Fault.Kind().Strikes != nemesis.OneMessage {
		step.Target = []string{target}
	}
	if step.For, step.Then = v.meanwhile(target, holder); v.Length == nemesis.UntilAnswered {
		step.Until = scenarios.UntilAnswered
	}
	return step
}

const (
	briefly span.Span = "ttl/4"
	// patience outlasts the timeouts of up to 10 s that client libraries commonly have.
	patience span.Span = "12s+ttl"
)

// meanwhile returns how long the variant's fault on a target lasts, and what other clients do in that time.
func (v variant) meanwhile(target, holder string) (span.Span, scenarios.Steps) {
	takeOver, leave := scenarios.Acquire{Client: rival, Wait: "2*ttl"}, scenarios.Release{Client: rival}
	switch v.Length {
	case nemesis.HealedAtOnce:
		return "0s", nil
	case nemesis.Momentary:
		return "ttl/10", nil
	case nemesis.Brief:
		return briefly, nil
	case nemesis.Cancelled:
		return briefly, scenarios.Steps{scenarios.Cancel{Client: target}}
	case nemesis.OneLease:
		return "ttl", nil
	case nemesis.RivalPasses:
		return "2*ttl", scenarios.Steps{scenarios.Run{Client: rival, Wait: "1.8*ttl"}}
	case nemesis.RivalStays:
		// Whatever the fault held back arrives as it heals, and the latecomer finds out whether that freed the rival's lock.
		return "3*ttl", scenarios.Steps{
			takeOver, scenarios.Heal{Target: []string{target}}, scenarios.Acquire{Client: latecomer, Wait: "ttl/3"},
			scenarios.Keep{Client: rival, For: "ttl/6"}, scenarios.Release{Client: latecomer}, leave,
		}
	case nemesis.LongHold:
		return v.WorksFor, nil
	case nemesis.UntilAnswered:
		// The lock stays taken throughout, so that any yes to the struck client is wrong.
		keep := scenarios.Keep{Client: cmp.Or(holder, rival), For: patience, Until: scenarios.UntilHealed}
		if holder != "" {
			return patience, scenarios.Steps{keep}
		}
		return patience, scenarios.Steps{takeOver, keep, leave}
	}
	return "", nil
}
