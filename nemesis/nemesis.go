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
	all       []*Injection // but for those long over, or a long run would grow
	active    []*Injection
	announced int
	lastHeal  time.Time
	served    time.Time // the last heal after which the backend was seen to serve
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
	healed chan struct{}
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
	in := &Injection{named: named, struck: make(chan struct{}), bit: make(chan struct{}), healed: make(chan struct{})}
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
	n.all = append(slices.DeleteFunc(n.all, (*Injection).over), in)
	n.mu.Unlock()
	if fault.At != nil {
		return in, nil
	}
	return in, n.apply(ctx, in)
}

func (n *Nemesis) arm(ctx context.Context, in *Injection) error {
	at := in.strike.At
	nodes, err := n.world.resolve(ctx, []string{at.Node})
	if err != nil {
		return err
	}
	links := make([]*link.Link, len(nodes))
	for i, node := range nodes {
		if links[i], err = n.world.link(at.Client, node); err != nil {
			return err
		}
	}
	trap := link.NewTrap(at.Direction, at.Nth, links...)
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
	var early <-chan struct{}
	if s.Until != nil {
		early = s.Until()
	}
	in.healMu.Lock()
	n.announce(in, true)
	healing, err := s.Kind.Apply(ctx, s)
	in.healing = healing
	if s.trap != nil {
		s.trap.Release()
	}
	in.healMu.Unlock()
	close(in.struck)
	if s.Then != nil {
		s.Then()
	}
	switch {
	case err != nil && !errors.Is(err, cluster.ErrDown): // with nothing to strike, it just does not bite
		return fmt.Errorf("%s: %w", s.Kind.Name, err)
	case healing == nil:
		return n.Heal(ctx, in)
	case s.For > 0:
		n.watch(func(running context.Context) {
			select {
			case <-running.Done():
			case <-in.healed:
			case <-early:
				n.check(n.Heal(ctx, in))
			case <-time.After(s.For):
				n.check(n.Heal(ctx, in))
			}
		})
	}
	return nil
}

func (n *Nemesis) announce(in *Injection, strikes bool) {
	s := in.strike
	value := history.Value{Kind: s.Kind.Name, Class: string(s.Kind.Class), Text: s.Kind.Tell(s), Delay: s.Delay + s.Jitter, By: s.By}
	if s.At != nil && !slices.Contains(s.Kind.Needs, "at") {
		value.Text += " at " + s.At.String()
	}
	if s.Kind == failover && n.world.Cluster.Backend.Asynchronous {
		value.Class = string(Amnesia)
	}
	value.Clients, value.Nodes = s.touched()
	value.Private = s.Kind.Class == Network && !slices.ContainsFunc(s.edges(), func(e edge) bool { return !slices.Contains(value.Clients, e.From) })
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

// Finish stops the background work, and records the faults that never bit.
func (n *Nemesis) Finish() {
	n.stop()
	n.background.Wait()
	for _, in := range n.all {
		value := history.Value{Text: "it was not seen to bite"}
		if in.number == 0 {
			n.announce(in, false)
			value.Text = history.NeverTriggered
		}
		value.Fault = in.number
		in.once.Do(func() { n.record(history.Fail, history.Fault, value) })
	}
}

// over reports whether a fault has bitten and been healed, so that nothing is left to do or say of it.
func (in *Injection) over() bool {
	for _, stage := range []chan struct{}{in.bit, in.healed} {
		select {
		case <-stage:
		default:
			return false
		}
	}
	return true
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

// Active reports whether a fault has struck, and is not healed yet.
func (n *Nemesis) Active() bool { return len(n.actives()) > 0 }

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
