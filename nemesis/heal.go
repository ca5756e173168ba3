package nemesis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// heal ends a fault. If it was the last, heal waits until the backend serves.
func (n *Nemesis) heal(ctx context.Context, in *injection) error {
	if healed, err := n.undo(ctx, in); err != nil || !healed {
		return err
	}
	return n.awaitServing(ctx)
}

func (n *Nemesis) undo(ctx context.Context, in *injection) (bool, error) {
	in.healMu.Lock()
	defer in.healMu.Unlock()
	if !slices.Contains(n.actives(), in) {
		return false, nil
	}
	value := history.Value{Fault: in.number}
	if in.healing != nil {
		if err := in.healing.do(ctx); err != nil {
			return false, fmt.Errorf("heal %s: %w", in.strike.Fault.Kind().Name, err)
		}
		value.Text = in.healing.text
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.active = slices.DeleteFunc(n.active, func(other *injection) bool { return other == in })
	n.lastHeal = time.Now()
	close(in.healed)
	n.record(history.Info, history.Heal, value)
	return true, nil
}

func (n *Nemesis) awaitServing(ctx context.Context) error {
	c := n.world.Cluster
	return c.Await(ctx, "the backend to serve again", func(ctx context.Context) error {
		began := time.Now()
		if len(n.actives()) > 0 {
			return nil // the last heal will ask
		}
		if err := c.Serving(ctx); err != nil {
			return err
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		if len(n.active) == 0 && !n.lastHeal.After(began) && n.served != n.lastHeal {
			n.record(history.Info, history.Serving, history.Value{})
			n.served = n.lastHeal
		}
		return nil
	})
}

// Heal heals the faults aimed at any of the names; with none, all. Those
// that still wait for their message will never strike.
func (n *Nemesis) Heal(ctx context.Context, names []string) error {
	n.Disarm(names)
	for _, in := range n.actives() {
		if in.aimedAt(names) {
			if err := n.heal(ctx, in); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *injection) aimedAt(names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains(in.named, name) || slices.ContainsFunc(in.strike.Target, func(target string) bool {
			_, isClient := in.strike.Hosts[target]
			return target == name || name == Clients && isClient || name == Nodes && !isClient
		})
	})
}

// Disarm keeps the faults aimed at any of the names, or all, from striking if they have not yet.
func (n *Nemesis) Disarm(names []string) {
	n.mu.Lock()
	all := slices.Clone(n.all)
	n.mu.Unlock()
	for _, in := range all {
		if in.disarm != nil && in.aimedAt(names) {
			in.disarm()
		}
	}
}

// HealAllButServers heals every fault except dead servers, so that the clients can finish.
func (n *Nemesis) HealAllButServers(ctx context.Context) error {
	n.Disarm(nil)
	for _, in := range n.actives() {
		in.healMu.Lock()
		down := in.healing != nil && in.healing.restarts && in.strike.For == ""
		in.healMu.Unlock()
		if !down {
			if err := n.heal(ctx, in); err != nil {
				return err
			}
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.finishing, n.lastHeal = true, time.Now()
	return nil
}

// Settle lets the faults that heal themselves run their course, and returns once the backend serves.
func (n *Nemesis) Settle(ctx context.Context) error {
	for _, in := range n.actives() {
		if in.strike.For == "" {
			continue
		}
		select {
		case <-in.healed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return n.awaitServing(ctx)
}
