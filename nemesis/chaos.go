package nemesis

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockpick/lockpick/internal/span"
)

// Schedule returns a source of random faults of the given classes. The draws
// depend on rng alone, so a seed fixes the schedule.
func (n *Nemesis) Schedule(rng *rand.Rand, classes []Class) func() Spec {
	menu := map[Class][]Draw{}
	for _, fault := range Faults {
		kind := fault.Kind()
		for _, draw := range kind.Chaos {
			if draw.Faults == nil {
				draw.Faults = []Fault{fault}
			}
			if !draw.Restarts || !n.world.StandIn {
				menu[kind.Class] = append(menu[kind.Class], draw)
			}
		}
	}
	// Classes take turns, so that a short schedule has them all.
	classes = slices.Clone(classes)
	rng.Shuffle(len(classes), func(i, j int) { classes[i], classes[j] = classes[j], classes[i] })
	drawn, mild := 0, slices.Contains(classes, NetworkClass)
	return func() Spec {
		if mild { // The first fault lets grants go on, since every later one might stop them all.
			mild = false
			return Spec{Fault: Latency{"ttl/100", "ttl/200"}, Target: []string{pick(rng, n.world.clients())}, For: "ttl/2"}
		}
		spec := pick(rng, menu[classes[drawn%len(classes)]]).spec(rng, n.world)
		drawn++
		length := time.Duration((0.2 + 1.3*rng.Float64()) * float64(n.world.Length("ttl")))
		spec.For = span.Span(length.Round(time.Millisecond).String())
		return spec
	}
}

func pick[T any](rng *rand.Rand, choices []T) T { return choices[rng.IntN(len(choices))] }

func (d Draw) spec(rng *rand.Rand, w *World) Spec {
	if d.On == OnAnyone {
		d.On = pick(rng, []Aim{OnClient, OnNode})
	}
	names := map[Aim][]string{OnClient: w.clients(), OnNode: w.NodeNames}[d.On]
	spec := Spec{Fault: d.Faults[0], Target: []string{pick(rng, names)}}
	if d.On == OnNode && w.Backend.UnlinkedPeers && spec.Fault.Kind().Class == NetworkClass {
		spec.From = []string{Clients}
	}
	if d.OneWay {
		spec.OneWay = pick(rng, []string{Out, In})
	}
	if len(d.Faults) > 1 {
		spec.Fault = pick(rng, d.Faults)
	}
	return spec
}

// Endure injects a fault and returns once it is healed. A fault that is slow to
// bite, such as a partition of an idle link, is given up to grace longer.
func (n *Nemesis) Endure(ctx context.Context, spec Spec, grace time.Duration) error {
	length := n.world.Length(spec.For)
	spec.For = span.Span((length + grace).String())
	in, err := n.inject(ctx, spec, Hooks{})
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
	return n.heal(ctx, in)
}
