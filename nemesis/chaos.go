package nemesis

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// Schedule returns a source of random faults of the given classes. The draws
// depend on rng alone, so a seed fixes the schedule.
func (n *Nemesis) Schedule(rng *rand.Rand, classes []Class, ttl time.Duration) func() Fault {
	c := n.world.Cluster
	clients, nodes := n.world.clients(), n.world.servers()[:c.Nodes]
	pick := func(names []string) []string { return []string{names[rng.IntN(len(names))]} }
	anyone := func() []string { return pick([][]string{clients, nodes}[rng.IntN(2)]) }
	menu := map[Class][]func() Fault{
		Network: {
			func() Fault { return Fault{Kind: partition, Targets: anyone()} },
			func() Fault { return Fault{Kind: partition, Targets: anyone(), OneWay: pick([]string{Out, In})[0]} },
			func() Fault { return Fault{Kind: latency, Targets: anyone(), Delay: ttl / 20, Jitter: ttl / 40} },
			func() Fault { return Fault{Kind: bandwidth, Targets: pick(clients), Rate: 4000} },
			func() Fault { return Fault{Kind: reset, Targets: anyone()} },
			func() Fault { return Fault{Kind: refuse, Targets: anyone()} },
		},
		Pause: {
			func() Fault { return Fault{Kind: pause, Targets: pick(clients)} },
			func() Fault { return Fault{Kind: pause, Targets: pick(nodes)} },
		},
		Crash: {func() Fault { return Fault{Kind: kill, Targets: pick(clients)} }},
		Clock: {func() Fault {
			return Fault{Kind: clockJump, Targets: anyone(), By: ttl * time.Duration(6*rng.IntN(2)-3)}
		}},
		Amnesia: {func() Fault { return Fault{Kind: wipe, Targets: pick(nodes)} }},
	}
	if !c.Service.Product().StandIn {
		menu[Crash] = append(menu[Crash], func() Fault { return Fault{Kind: kill, Targets: pick(nodes)} })
	}
	// Classes take turns, so that a short schedule has them all.
	classes = slices.Clone(classes)
	rng.Shuffle(len(classes), func(i, j int) { classes[i], classes[j] = classes[j], classes[i] })
	drawn := 0
	mild := slices.Contains(classes, Network)
	return func() Fault {
		if mild { // one that lets grants go on, since every later draw might stop them all
			mild = false
			return Fault{Kind: latency, Targets: pick(clients), Delay: ttl / 100, Jitter: ttl / 200, For: ttl / 2}
		}
		choices := menu[classes[drawn%len(classes)]]
		drawn++
		fault := choices[rng.IntN(len(choices))]()
		fault.For = time.Duration((0.2 + 1.3*rng.Float64()) * float64(ttl)).Round(time.Millisecond)
		return fault
	}
}

// Endure injects a fault and returns once it is healed. A fault that is slow to
// bite, such as a partition of an idle link, is given up to grace longer.
func (n *Nemesis) Endure(ctx context.Context, fault Fault, grace time.Duration) error {
	length := fault.For
	fault.For = length + grace
	in, err := n.Inject(ctx, fault)
	if err != nil || !slices.Contains(n.actives(), in) {
		return err
	}
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-in.bit:
	case <-time.After(grace):
	}
	return n.Heal(ctx, in)
}
