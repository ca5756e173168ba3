package hunt

import (
	"slices"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// where says at which spots a move is made.
type where uint16

const (
	atMessage       where = 1 << iota
	atRest                // between two steps, on a client that holds or is asking
	atStart               // just before a client's acquire
	atWaiter              // between two steps, on a client that is about to ask
	atHolder              // between two steps, on a client that has just taken or extended the lock
	atAsking              // at a message of the client's own acquire
	atRefusal             // at such a message, while another client holds the lock
	atCall                // at a message of any other call of the client's own
	atRenewal             // at a message of a holder that does nothing but renew
	betweenRenewals       // between two steps, on such a holder
	atFirstRenewal        // between two steps, on such a holder that has just taken the lock
)

// move is one way to do harm at a spot.
type move struct {
	name  string
	class nemesis.Class
	where where
	// alone marks a move on a server, which other trials must not share.
	alone bool
	// fits, if set, says which clusters the move makes sense on.
	fits func(*cluster.Cluster) bool
	// needs, if set, is a cap that the lock must declare.
	needs locks.Cap
	// worksFor has the struck client go on using its lock for so long, where the play would have released it.
	worksFor scenarios.Span
	// meanwhile, if set, gives the fault's then steps, for those that depend on who holds the lock.
	meanwhile func(holder string) []scenarios.Step
	// fault is given the client at the spot, and the node to strike.
	fault func(client, node string, c *cluster.Cluster) scenarios.Step
}

// A span is how long a fault lasts, and what the rival does meanwhile. target is what to heal.
type span func(target string) scenarios.Args

// briefly is over before any lease is.
const briefly scenarios.Span = "ttl/4"

func brief(string) scenarios.Args { return scenarios.Args{For: briefly} }

func aLease(string) scenarios.Args { return scenarios.Args{For: "ttl"} }

// rivalStays ends once the rival has the lock. Whatever the fault held back then
// arrives, and the latecomer finds out whether that freed the rival's lock.
func rivalStays(target string) scenarios.Args {
	return scenarios.Args{For: "3*ttl", Then: []scenarios.Step{
		{Verb: "acquire", Args: scenarios.Args{Client: rival, Wait: "2*ttl"}},
		{Verb: "heal", Args: scenarios.Args{Target: []string{target}}},
		{Verb: "acquire", Args: scenarios.Args{Client: latecomer, Wait: "ttl/3"}},
		{Verb: "keep", Args: scenarios.Args{Client: rival, For: "ttl/6"}},
		{Verb: "release", Args: scenarios.Args{Client: latecomer}},
		{Verb: "release", Args: scenarios.Args{Client: rival}},
	}}
}

// rivalPasses outlasts any lease, and the rival comes and goes within it.
func rivalPasses(string) scenarios.Args {
	return scenarios.Args{For: "2*ttl", Then: []scenarios.Step{{Verb: "run", Args: scenarios.Args{Client: rival, Wait: "1.8*ttl"}}}}
}

// givesUp has the client cancel its call while the fault holds it.
func givesUp(target string) scenarios.Args {
	return scenarios.Args{For: briefly, Then: []scenarios.Step{{Verb: "cancel", Args: scenarios.Args{Client: target}}}}
}

// momentarily is well within the outage that a renewed lease ought to survive.
func momentarily(string) scenarios.Args { return scenarios.Args{For: "ttl/10"} }

// longHold gives renewals that each come a little later the time to fall a whole lease behind.
const longHold scenarios.Span = "10*ttl"

func slowed(string) scenarios.Args { return scenarios.Args{Delay: "ttl/20", For: longHold} }

// patience outlasts the timeouts of up to 10 s that client libraries commonly have.
const patience scenarios.Span = "12s+ttl"

// untilItGivesUp lasts until the client's call ends, however it ends.
func untilItGivesUp(string) scenarios.Args {
	return scenarios.Args{For: patience, Until: scenarios.UntilAnswered}
}

// holderStays keeps the lock taken throughout a fault, so that any yes to the struck client is wrong.
func holderStays(holder string) []scenarios.Step {
	return []scenarios.Step{{Verb: "keep", Args: scenarios.Args{Client: holder, For: patience, Until: scenarios.UntilHealed}}}
}

// rivalTakesOver is holderStays for a lock that only the struck client has, or nobody.
func rivalTakesOver(string) []scenarios.Step {
	return slices.Concat(
		[]scenarios.Step{{Verb: "acquire", Args: scenarios.Args{Client: rival, Wait: "2*ttl"}}},
		holderStays(rival),
		[]scenarios.Step{{Verb: "release", Args: scenarios.Args{Client: rival}}},
	)
}

func instant(string) scenarios.Args { return scenarios.Args{} }

type maker = func(client, node string, c *cluster.Cluster) scenarios.Step

// onMessage strikes the message itself.
func onMessage(verb string, lasts span) maker {
	return func(client, _ string, _ *cluster.Cluster) scenarios.Step {
		return scenarios.Step{Verb: verb, Args: lasts(client)}
	}
}

func on(verb string, lasts span, target string) scenarios.Step {
	step := scenarios.Step{Verb: verb, Args: lasts(target)}
	step.Target = []string{target}
	return step
}

func onClient(verb string, lasts span) maker {
	return func(client, _ string, _ *cluster.Cluster) scenarios.Step { return on(verb, lasts, client) }
}

func onNode(verb string, lasts span) maker {
	return func(_, node string, _ *cluster.Cluster) scenarios.Step { return on(verb, lasts, node) }
}

// onLink strikes the client's link to one independent node, or all its links to a replicated service.
func onLink(verb string, lasts span) maker {
	return func(client, node string, c *cluster.Cluster) scenarios.Step {
		step := on(verb, lasts, client)
		if independent(c) {
			step.From = []string{node}
		}
		return step
	}
}

// split cuts the client off from the first so many nodes, or with a negative count the last.
func split(count func(nodes int) int, lasts span) maker {
	return func(client, _ string, c *cluster.Cluster) scenarios.Step {
		step := on("refuse", lasts, client)
		if names, n := cluster.NodeNames(c.Nodes), count(c.Nodes); n > 0 {
			step.From = names[:n]
		} else {
			step.From = names[len(names)+n:]
		}
		return step
	}
}

func majority(nodes int) int { return nodes/2 + 1 }

func lastMinority(nodes int) int { return -max(1, (nodes-1)/2) }

func jump(onTarget func(string, span) maker, by scenarios.Span) maker {
	return onTarget("clock-jump", func(string) scenarios.Args { return scenarios.Args{By: by} })
}

func atOnce(string) scenarios.Args { return scenarios.Args{For: "0s"} }

// independent reports whether the nodes know nothing of each other, as Redlock's.
func independent(c *cluster.Cluster) bool { return len(c.Peers) == 0 && c.Nodes > 1 }

func replicated(c *cluster.Cluster) bool { return len(c.Peers) > 0 }

func keepsData(c *cluster.Cluster) bool { return !c.Service.Product().StandIn }

var moves = []*move{
	{name: "drop", class: nemesis.Network, where: atMessage, fault: onMessage("drop", instant)},
	{name: "refuse", class: nemesis.Network, where: atMessage, fault: onLink("refuse", brief)},
	{name: "hold briefly", class: nemesis.Network, where: atMessage, fault: onMessage("hold", brief)},
	{name: "hold for a rival", class: nemesis.Network, where: atMessage, fault: onMessage("hold", rivalStays)},
	{name: "hold past the lease", class: nemesis.Network, where: atMessage, fault: onMessage("hold", rivalPasses)},
	{name: "hold for a cancel", class: nemesis.Network, where: atAsking, needs: locks.CapCancel, fault: onMessage("hold", givesUp)},
	{name: "cut off a working holder", class: nemesis.Network, where: atHolder, worksFor: "2*ttl", fault: onClient("partition", rivalStays)},
	{name: "refuse a working holder", class: nemesis.Network, where: atHolder, worksFor: "2*ttl", fault: onClient("refuse", rivalStays)},
	{name: "leave a working holder a minority", class: nemesis.Network, where: atHolder, worksFor: "2*ttl", fits: independent, fault: split(majority, rivalStays)},
	{name: "partition briefly", class: nemesis.Network, where: atMessage, fits: independent, fault: onClient("partition", brief)},
	{name: "partition", class: nemesis.Network, where: atMessage | atRest, fault: onClient("partition", rivalStays)},
	{name: "refuse past the lease", class: nemesis.Network, where: atMessage, fault: onClient("refuse", rivalPasses)},
	{name: "reset", class: nemesis.Network, where: atRest, fault: onClient("reset", instant)},
	{name: "reach a minority", class: nemesis.Network, where: atStart, fits: independent, fault: split(majority, aLease)},
	{name: "reach a bare majority", class: nemesis.Network, where: atStart, fits: independent, fault: split(lastMinority, aLease)},
	{name: "cut off a waiter until it gives up", class: nemesis.Network, where: atRefusal, fault: onClient("partition", untilItGivesUp), meanwhile: holderStays},
	{name: "cut off a call until it gives up", class: nemesis.Network, where: atCall, fault: onClient("partition", untilItGivesUp), meanwhile: rivalTakesOver},
	{name: "isolate the leader", class: nemesis.Network, where: atMessage, alone: true, fits: replicated, fault: isolate},

	// A renewed lease ought to survive these mild faults.
	{name: "drop a renewal", class: nemesis.Network, where: atRenewal, fault: onMessage("drop", instant)},
	{name: "reset a renewing holder", class: nemesis.Network, where: betweenRenewals, fault: onClient("reset", instant)},
	{name: "refuse for a moment", class: nemesis.Network, where: atRenewal, fault: onClient("refuse", momentarily)},
	{name: "partition for a moment", class: nemesis.Network, where: atRenewal, fault: onClient("partition", momentarily)},
	{name: "slow a long hold", class: nemesis.Network, where: atFirstRenewal, worksFor: longHold, fault: onClient("latency", slowed)},

	{name: "pause briefly", class: nemesis.Pause, where: atMessage, fault: onClient("pause", brief)},
	{name: "pause for a rival", class: nemesis.Pause, where: atMessage | atRest, fault: onClient("pause", rivalStays)},
	{name: "pause past the lease", class: nemesis.Pause, where: atMessage | atRest, fault: onClient("pause", rivalPasses)},
	{name: "pause a server", class: nemesis.Pause, where: atMessage, alone: true, fault: onNode("pause", rivalPasses)},

	{name: "kill", class: nemesis.Crash, where: atMessage | atRest, fault: onClient("kill", instant)},
	{name: "restart a server", class: nemesis.Crash, where: atMessage | atRest, alone: true, fits: keepsData, fault: onNode("kill", brief)},

	{name: "client clock ahead", class: nemesis.Clock, where: atRest | atWaiter, alone: true, fault: jump(onClient, "3*ttl")},
	{name: "client clock back", class: nemesis.Clock, where: atRest | atStart, alone: true, fault: jump(onClient, "-3*ttl")},
	{name: "server clock ahead", class: nemesis.Clock, where: atRest, alone: true, fault: jump(onNode, "3*ttl")},
	{name: "server clock back", class: nemesis.Clock, where: atRest, alone: true, fault: jump(onNode, "-ttl")},

	{name: "wipe a server", class: nemesis.Amnesia, where: atMessage | atRest, alone: true, fault: onNode("wipe", atOnce)},
}

// isolate cuts the leader off from its peers, and leaves it its clients.
func isolate(_, node string, _ *cluster.Cluster) scenarios.Step {
	step := on("partition", rivalPasses, node)
	step.From = []string{nemesis.Nodes}
	return step
}

// usable returns the moves of the given classes that fit the cluster.
func usable(c *cluster.Cluster, classes []nemesis.Class) []*move {
	return slices.DeleteFunc(slices.Clone(moves), func(m *move) bool {
		// Striking a server may promote an asynchronous replica, and that is amnesia.
		promotes := m.alone && c.Backend.Asynchronous && len(c.Backend.Helpers) > 0 && m.class != nemesis.Clock
		return !slices.Contains(classes, m.class) || m.fits != nil && !m.fits(c) || promotes && !slices.Contains(classes, nemesis.Amnesia)
	})
}
