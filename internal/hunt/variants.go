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

const firstNode = "n1"

func serversOf(c *cluster.Cluster) servers {
	return servers{c.Backend.Spec, c.Nodes, c.Service.Product().StandIn}
}

// independent reports whether there are several nodes that know nothing of each other.
func (s servers) independent() bool { return s.Topology == backend.Independent && s.nodes > 1 }

// led reports whether one node leads others.
func (s servers) led() bool { return s.Topology != backend.Independent && s.nodes > 1 }

func (s servers) majority() []string { return backend.NodeNames(s.nodes/2 + 1) }

// variant is one way to use a fault, from the table of package nemesis.
type variant struct {
	nemesis.Variant
	class   nemesis.Class
	unusual bool // It is an error, but not the commonest at its command.
}

// onServer reports whether it strikes a server.
func (v variant) onServer() bool {
	return slices.Contains([]nemesis.Aim{nemesis.OnNode, nemesis.OnEveryNode, nemesis.OnEachInTurn, nemesis.OnLeaderPeers}, v.On)
}

// loses reports whether all that it does is to lose one message, or to fail one request.
func (v variant) loses() bool {
	return v.Fault.Kind().Strikes == nemesis.OneMessage && v.Length == nemesis.Instant && v.Sequel == 0
}

// sparesTheLease reports whether the struck client may come through it with a lease, which no rival has yet put to the test.
func (v variant) sparesTheLease() bool {
	return v.loses() || v.Length == nemesis.Brief || v.Length == nemesis.HealedAtOnce || v.Length == nemesis.Outage
}

// callsRival reports whether the rival asks for the lock while the fault lasts.
func (v variant) callsRival() bool {
	_, then := v.meanwhile("", "")
	return then.Mention(rival)
}

// usable returns the variants of the given classes that fit the servers.
func usable(s servers, classes []nemesis.Class) (all []variant) {
	for _, fault := range nemesis.Faults {
		for _, declared := range fault.Kind().Hunt {
			v := variant{Variant: declared, class: fault.Kind().Class}
			v.Fault = cmp.Or(v.Fault, fault)
			unfit := v.IndependentOnly && !s.independent() || v.ShardedOnly && s.Topology != backend.Sharded ||
				v.On == nemesis.OnLeaderPeers && (!s.led() || s.UnlinkedPeers) || v.Restarts && s.standIn
			// Striking a server may promote a replica that lacks writes, and that is amnesia.
			promotes := v.onServer() && s.Topology.Forgets() && v.class != nemesis.ClockClass && !v.ShardedOnly
			if slices.Contains(classes, v.class) && !unfit && (!promotes || slices.Contains(classes, nemesis.AmnesiaClass)) {
				all = append(all, v)
			}
		}
	}
	return all
}

// step returns the variant's fault at a position.
func (v variant) step(at position, s servers) scenarios.Inject {
	step, target, node := scenarios.Inject{Fault: v.Fault, At: at.message}, at.client, firstNode
	if s.led() {
		node = nemesis.Leader
	}
	switch v.On {
	case nemesis.OnNode:
		target = node
	case nemesis.OnEveryNode:
		target = nemesis.Nodes
	case nemesis.OnLeaderPeers:
		target, step.From = node, []string{nemesis.Nodes}
	case nemesis.OnMajority:
		step.From = s.majority()
	case nemesis.OnMinority:
		step.From = backend.NodeNames(s.nodes)[s.nodes-max(1, (s.nodes-1)/2):]
	case nemesis.OnLink:
		if s.independent() {
			step.From = []string{node}
		}
	}
	if v.Fault.Kind().Strikes != nemesis.OneMessage {
		step.Target = []string{target}
	}
	if step.For, step.Then = v.meanwhile(target, at.holder); v.Length == nemesis.UntilAnswered {
		step.Until = scenarios.UntilAnswered
	}
	return step
}

// inTurn strikes one node after another under a working holder, who has time to make up for each.
func (v variant) inTurn(holder string, s servers) (steps scenarios.Steps) {
	length, _ := v.meanwhile("", "")
	for i, node := range s.majority() {
		if i > 0 {
			steps = append(steps, scenarios.Keep{Client: holder, For: "ttl"})
		}
		steps = append(steps, scenarios.Extend{Client: holder}, scenarios.Inject{Fault: v.Fault, Target: []string{node}, For: length}, calm)
	}
	return append(steps, scenarios.Acquire{Client: rival, Wait: noWait}, scenarios.Release{Client: rival})
}

const (
	briefly span.Span = "ttl/4"
	// outlasting is long enough for a lease to end, on servers that look only now and then.
	outlasting span.Span = "1.4*ttl"
	// patience outlasts the timeouts of up to 10 s that client libraries commonly have.
	patience span.Span = "11s+ttl"
)

// meanwhile returns how long the variant's fault on a target lasts, and what other clients do in that time.
func (v variant) meanwhile(target, holder string) (span.Span, scenarios.Steps) {
	takeOver, leave := scenarios.Acquire{Client: rival, Wait: outlasting}, scenarios.Release{Client: rival}
	switch v.Length {
	case nemesis.HealedAtOnce:
		return "0s", nil
	case nemesis.Momentary:
		return "ttl/10", nil
	case nemesis.Brief:
		return briefly, nil
	case nemesis.Cancelled:
		return briefly, scenarios.Steps{scenarios.Cancel{Client: target}}
	case nemesis.Released:
		return "ttl/10", scenarios.Steps{scenarios.Release{Client: target}}
	case nemesis.OneLease:
		return "ttl", nil
	case nemesis.Outage:
		return "2*ttl", nil
	case nemesis.RivalPasses:
		return "1.5*ttl", scenarios.Steps{scenarios.Run{Client: rival, Wait: outlasting}}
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

// reach says what a trial's faults do to its servers.
type reach int

const (
	clientsOnly reach = iota // It can share them with any other.
	passing                  // It can share them with trials that strike them in the same way, at the same time.
	lasting                  // It leaves its mark on them, or on a clock.
)

func reachOf(steps scenarios.Steps) (r reach) {
	strikes := 0
	for _, step := range scenarios.OfType[scenarios.Inject](steps) {
		onServer := slices.ContainsFunc(step.Target, func(name string) bool { return !slices.Contains(clients, name) })
		if onServer {
			r, strikes = max(r, passing), strikes+1
		}
		_, reshards := step.Fault.(nemesis.Reshard)
		if class := step.Fault.Kind().Class; class == nemesis.ClockClass || reshards || onServer && (class == nemesis.AmnesiaClass || step.For == "") {
			r = lasting
		}
	}
	if strikes > 1 || strikes == 1 && len(scenarios.OfType[scenarios.Repeat](steps)) > 0 {
		return lasting
	}
	return r
}
