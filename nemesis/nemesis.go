package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/link"
)

// Nemesis injects and heals the faults of one run.
type Nemesis struct {
	world    *World
	recorder *history.Recorder
	fail     func(error) // for errors in the background

	running    context.Context // ends at Finish
	stop       context.CancelFunc
	background sync.WaitGroup

	mu        sync.Mutex
	all       []*Injection
	active    []*Injection
	announced int
	lastHeal  time.Time
	finishing bool
}

// Injection is one fault's life in a run.
type Injection struct {
	strike *Strike
	named  []string // its targets as given: the leader that was struck no longer leads
	number int      // zero until it strikes

	disarm func()        // for a fault with a trigger: returns once it has struck or never will
	struck chan struct{} // closed once applied
	bit    chan struct{}
	once   sync.Once // completes the fault's operation in the history

	healMu  sync.Mutex // held while the fault is applied or healed
	healing *Healing
}

// New returns a nemesis whose background work lasts until Finish or the end of ctx.
func New(ctx context.Context, world *World, recorder *history.Recorder, fail func(error)) *Nemesis {
	n := &Nemesis{world: world, recorder: recorder, fail: fail}
	n.running, n.stop = context.WithCancel(ctx)
	return n
}

// Inject applies a fault, or arms it if it has a trigger.
func (n *Nemesis) Inject(ctx context.Context, fault Fault) (*Injection, error) {
	if fault.At != nil && len(fault.Targets) == 0 {
		fault.Targets, fault.From = []string{fault.At.Client}, []string{fault.At.Node}
	}
	named := fault.Targets
	var err error
	if fault.Targets, err = n.world.resolve(ctx, fault.Targets); err != nil {
		return nil, err
	}
	if fault.From, err = n.world.resolve(ctx, fault.From); err != nil {
		return nil, err
	}
	in := &Injection{named: named, struck: make(chan struct{}), bit: make(chan struct{})}
	in.strike = &Strike{Fault: fault, world: n.world, watch: n.watch, Bit: func(evidence string) {
		in.once.Do(func() {
			n.record(history.OK, history.Fault, history.Value{Fault: in.number, Text: evidence})
			close(in.bit)
		})
	}}
	in.strike.stillStruck = func(name string) bool {
		return slices.ContainsFunc(n.actives(), func(other *Injection) bool {
			return other != in && other.strike.Kind == fault.Kind && slices.Contains(other.strike.Targets, name)
		})
	}
	if fault.At != nil {
		if err := n.arm(ctx, in); err != nil {
			return nil, err
		}
	}
	n.mu.Lock()
	n.all = append(n.all, in)
	n.mu.Unlock()
	if fault.At != nil {
		return in, nil
	}
	return in, n.apply(ctx, in)
}

func (n *Nemesis) arm(ctx context.Context, in *Injection) error {
	at := in.strike.At
	node, err := n.world.resolve(ctx, []string{at.Node})
	if err != nil {
		return err
	}
	var l *link.Link
	if l, err = n.world.link(at.Client, node[0]); err != nil {
		return err
	}
	trap := l.Trap(at.Direction, at.Nth)
	in.strike.trap = trap
	armed, cancel := context.WithCancel(n.running)
	settled := make(chan struct{})
	in.disarm = func() {
		cancel()
		<-settled
	}
	n.background.Go(func() {
		defer close(settled)
		defer cancel()
		select {
		case <-armed.Done():
			trap.Release()
		case <-trap.Sprung():
			n.check(n.apply(ctx, in))
		}
	})
	return nil
}

func (n *Nemesis) apply(ctx context.Context, in *Injection) error {
	s := in.strike
	in.healMu.Lock()
	n.announce(in, true)
	healing, err := s.Kind.Apply(ctx, s)
	in.healing = healing
	if s.trap != nil {
		s.trap.Release()
	}
	in.healMu.Unlock()
	close(in.struck)
	switch {
	case err != nil && !errors.Is(err, cluster.ErrDown): // with nothing to strike, it just does not bite
		return fmt.Errorf("%s: %w", s.Kind.Name, err)
	case healing == nil:
		return n.Heal(ctx, in)
	case s.For > 0:
		n.watch(func(running context.Context) {
			select {
			case <-running.Done():
			case <-time.After(s.For):
				n.check(n.Heal(ctx, in))
			}
		})
	}
	return nil
}

func (n *Nemesis) announce(in *Injection, strikes bool) {
	s := in.strike
	value := history.Value{Kind: s.Kind.Name, Class: string(s.Kind.Class), Text: s.Kind.Tell(s)}
	if s.Kind == failover && n.world.Cluster.Backend.Asynchronous {
		value.Class = string(Amnesia)
	}
	value.Clients, value.Nodes = s.touched()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.announced++
	in.number = n.announced
	value.Fault = in.number
	if strikes {
		n.active = append(n.active, in)
	}
	n.record(history.Invoke, history.Fault, value)
}

// Heal ends a fault. If it was the last, Heal waits until the backend serves.
func (n *Nemesis) Heal(ctx context.Context, in *Injection) error {
	if healed, err := n.undo(ctx, in); err != nil || !healed {
		return err
	}
	return n.awaitServing(ctx)
}

func (n *Nemesis) undo(ctx context.Context, in *Injection) (bool, error) {
	in.healMu.Lock()
	defer in.healMu.Unlock()
	if !slices.Contains(n.actives(), in) {
		return false, nil
	}
	value := history.Value{Fault: in.number}
	if in.healing != nil {
		if err := in.healing.Do(ctx); err != nil {
			return false, fmt.Errorf("heal %s: %w", in.strike.Kind.Name, err)
		}
		value.Text = in.healing.Text
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.active = slices.DeleteFunc(n.active, func(other *Injection) bool { return other == in })
	n.lastHeal = time.Now()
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
		if err := c.Service.Serving(ctx); err != nil {
			return err
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		if len(n.active) == 0 && !n.lastHeal.After(began) {
			n.record(history.Info, history.Serving, history.Value{})
		}
		return nil
	})
}

// HealTargets heals the faults aimed at any of the names; with none, all. Those
// that still wait for their message will never strike.
func (n *Nemesis) HealTargets(ctx context.Context, names []string) error {
	n.disarm(names)
	for _, in := range n.actives() {
		if in.aimedAt(names) {
			if err := n.Heal(ctx, in); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *Injection) aimedAt(names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains(in.strike.Targets, name) || slices.Contains(in.named, name)
	})
}

func (n *Nemesis) disarm(names []string) {
	n.mu.Lock()
	all := slices.Clone(n.all)
	n.mu.Unlock()
	for _, in := range all {
		if in.disarm != nil && in.aimedAt(names) {
			in.disarm()
		}
	}
}

// Relent heals every fault except dead servers, so that the clients can finish.
func (n *Nemesis) Relent(ctx context.Context) error {
	n.disarm(nil)
	for _, in := range n.actives() {
		in.healMu.Lock()
		down := in.healing != nil && in.healing.Restarts && in.strike.For == 0
		in.healMu.Unlock()
		if !down {
			if err := n.Heal(ctx, in); err != nil {
				return err
			}
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.finishing, n.lastHeal = true, time.Now()
	return nil
}

// Finish stops the background work, and records the faults that never bit.
func (n *Nemesis) Finish() {
	n.stop()
	n.background.Wait()
	for _, in := range n.all {
		value := history.Value{Text: "it was not seen to bite"}
		if in.number == 0 {
			n.announce(in, false)
			value.Text = "the message that was to trigger it never came"
		}
		value.Fault = in.number
		in.once.Do(func() { n.record(history.Fail, history.Fault, value) })
	}
}

// Bitten is closed once the fault is seen to bite.
func (in *Injection) Bitten() <-chan struct{} { return in.bit }

// Struck is closed once the fault has been applied.
func (in *Injection) Struck() <-chan struct{} { return in.struck }

// Calm returns since when no fault has been left to heal: now, if one is.
func (n *Nemesis) Calm() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.active) > 0 && !n.finishing {
		return time.Now()
	}
	return n.lastHeal
}

// Stuck reports whether a fault is active that only a later step will heal.
func (n *Nemesis) Stuck() bool {
	return slices.ContainsFunc(n.actives(), func(in *Injection) bool { return in.strike.For == 0 })
}

func (n *Nemesis) actives() []*Injection {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.active)
}

func (n *Nemesis) watch(f func(running context.Context)) {
	n.background.Go(func() { f(n.running) })
}

func (n *Nemesis) check(err error) {
	if err != nil {
		n.fail(err)
	}
}

// record flushes, so that a fault is on disk before it strikes.
func (n *Nemesis) record(t history.Type, f history.Func, value history.Value) {
	n.recorder.Record(history.Event{Process: history.Nemesis, Type: t, F: f, Value: value})
	n.check(n.recorder.Flush())
}
