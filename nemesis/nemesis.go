package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/traffic"
)

// Nemesis injects and heals the faults of one run.
type Nemesis struct {
	world    *World
	recorder *history.Recorder
	fail     func(error) // for errors in the background

	running    context.Context // ends at Finish
	stop       context.CancelFunc
	background sync.WaitGroup
	latest     atomic.Pointer[injection]

	mu        sync.Mutex
	all       []*injection // but for those long over, or a long run would grow
	active    []*injection
	announced int
	lastHeal  time.Time
	served    time.Time // the last heal after which the backend was seen to serve
	finishing bool
}

// injection is one fault's life in a run.
type injection struct {
	Hooks
	strike *strike
	named  []string // its targets as given: the leader that was struck no longer leads
	number int      // zero until it strikes

	disarm func()        // for a fault with a trigger: returns once it has struck or never will
	struck chan struct{} // closed once applied
	bit    chan struct{}
	healed chan struct{}
	once   sync.Once // completes the fault's operation in the history

	healMu  sync.Mutex // held while the fault is applied or healed
	healing *healing
}

// New returns a nemesis whose background work lasts until Finish or the end of ctx.
func New(ctx context.Context, world *World, recorder *history.Recorder, fail func(error)) *Nemesis {
	n := &Nemesis{world: world, recorder: recorder, fail: fail}
	n.running, n.stop = context.WithCancel(ctx)
	return n
}

// Hooks tie a fault to what the clients do. Either may be nil.
type Hooks struct {
	// Until is called as the fault strikes. Closing its channel heals the fault before its time.
	Until func() <-chan struct{}
	// Then is called once the fault has been applied. It must not block.
	Then func()
}

// Inject applies a fault, or arms it if it waits for a message.
func (n *Nemesis) Inject(ctx context.Context, spec Spec, hooks Hooks) error {
	in, err := n.inject(ctx, spec, hooks)
	n.latest.Store(in)
	return err
}

func (n *Nemesis) inject(ctx context.Context, spec Spec, hooks Hooks) (_ *injection, err error) {
	if spec.At != nil && len(spec.Target) == 0 {
		spec.Target, spec.From = []string{spec.At.Client}, []string{spec.At.node()}
	}
	in := &injection{Hooks: hooks, named: spec.Target, struck: make(chan struct{}), bit: make(chan struct{}), healed: make(chan struct{})}
	if spec.Target, err = n.world.resolve(ctx, spec.Target); err != nil {
		return nil, err
	}
	if spec.From, err = n.world.resolve(ctx, spec.From); err != nil {
		return nil, err
	}
	in.strike = &strike{Spec: spec, World: n.world, watch: n.watch, bit: func(evidence string) {
		in.once.Do(func() {
			n.record(history.OK, history.Fault, history.Value{Fault: in.number, Text: evidence})
			close(in.bit)
		})
	}}
	if in.strike.partsUnlinkedPeers() {
		return nil, fmt.Errorf("%w: the nodes of %s reach each other past every link, so no %s can be shown to come between them; pause one, or add `from: clients`",
			backend.ErrUnsupported, n.world.Backend.Name, spec.Fault.Kind().Name)
	}
	in.strike.stillStruck = func(name string) bool {
		return slices.ContainsFunc(n.actives(), func(other *injection) bool {
			return other != in && other.strike.Fault.Kind().Name == spec.Fault.Kind().Name && slices.Contains(other.strike.Target, name)
		})
	}
	if spec.At != nil {
		if err := n.arm(ctx, in); err != nil {
			return nil, err
		}
	}
	n.mu.Lock()
	n.all = append(slices.DeleteFunc(n.all, (*injection).over), in)
	n.mu.Unlock()
	if spec.At != nil {
		return in, nil
	}
	return in, n.apply(ctx, in)
}

func (n *Nemesis) arm(ctx context.Context, in *injection) error {
	trap, err := n.world.trap(ctx, in.strike.At)
	if err != nil {
		return err
	}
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
			in.strike.caught = trap.Caught()
			n.check(n.apply(ctx, in))
		}
	})
	return nil
}

func (n *Nemesis) apply(ctx context.Context, in *injection) error {
	s := in.strike
	var early <-chan struct{}
	if in.Until != nil {
		early = in.Until()
	}
	in.healMu.Lock()
	n.announce(in, true)
	healing, err := s.Fault.apply(ctx, s)
	in.healing = healing
	if s.trap != nil {
		s.trap.Release()
	}
	in.healMu.Unlock()
	close(in.struck)
	if in.Then != nil {
		in.Then()
	}
	switch {
	case err != nil && !errors.Is(err, backend.ErrDown): // with nothing to strike, it just does not bite
		return fmt.Errorf("%s: %w", s.Fault.Kind().Name, err)
	case healing == nil:
		return n.heal(ctx, in)
	case s.For != "":
		n.watch(func(running context.Context) {
			select {
			case <-running.Done():
			case <-in.healed:
			case <-early:
				n.check(n.heal(ctx, in))
			case <-time.After(s.Length(s.For)):
				n.check(n.heal(ctx, in))
			}
		})
	}
	return nil
}

func (n *Nemesis) announce(in *injection, strikes bool) {
	s := in.strike
	kind, value := s.Fault.Kind(), s.Fault.describe(s)
	value.Kind, value.Class = kind.Name, cmp.Or(value.Class, string(kind.Class))
	if s.At != nil && kind.Strikes != OneMessage {
		value.Text += " at " + s.message()
	}
	if m := s.caught; m.Name() != "" {
		value.Name, value.Seq, value.Reply = history.Word(m.Name()), history.Count(m.Seq), m.Dir == traffic.Reply
	}
	value.Clients, value.Nodes = s.touched()
	value.Private = kind.Class == NetworkClass && !slices.ContainsFunc(s.edges(), func(e edge) bool { return !slices.Contains(value.Clients, e.From) })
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
		if in.number == 0 && in.strike.At.Optional {
			continue
		}
		if in.number == 0 {
			n.announce(in, false)
			value.Text = history.NeverTriggered
		}
		value.Fault = in.number
		in.once.Do(func() { n.record(history.Fail, history.Fault, value) })
	}
}

// over reports whether a fault has bitten and been healed, so that nothing is left to do or say of it.
func (in *injection) over() bool {
	for _, stage := range []chan struct{}{in.bit, in.healed} {
		select {
		case <-stage:
		default:
			return false
		}
	}
	return true
}

// AwaitBite waits until the latest fault has bitten, and says why not if it does not within the limit.
func (n *Nemesis) AwaitBite(ctx context.Context, limit time.Duration) (whyNot string) {
	latest := n.latest.Load()
	if latest == nil {
		return "no fault came before it"
	}
	select {
	case <-latest.bit:
		<-latest.struck
	case <-ctx.Done():
	case <-time.After(limit):
		return "the fault did not bite"
	}
	return ""
}

// Calm returns since when no fault has been left to heal: now, if one is.
func (n *Nemesis) Calm() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.active) > 0 && !n.finishing {
		return time.Now()
	}
	return n.lastHeal
}

// Struck reports whether any fault has been applied.
func (n *Nemesis) Struck() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.announced > 0
}

// Active reports whether a fault has struck, and is not healed yet.
func (n *Nemesis) Active() bool { return len(n.actives()) > 0 }

// Stuck reports whether a fault is active that only a later step will heal.
func (n *Nemesis) Stuck() bool {
	return slices.ContainsFunc(n.actives(), func(in *injection) bool { return in.strike.For == "" })
}

func (n *Nemesis) actives() []*injection {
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
