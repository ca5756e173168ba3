package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// scriptedClient is a client under the script's control.
type scriptedClient struct {
	client.Client
	name string

	mu         sync.Mutex       // a fault's then steps run beside the script
	operations []*operation     // begun and not yet seen to end; the newest is last
	stale      *workloads.Grant // the last grant that it is done with
}

// operation is one that the script moves from point to point.
type operation struct {
	workloads.Operation
	began   time.Time
	stalled time.Duration // for how long the machine had stood still when it began
	// unanswered says that the script left it asking, and has yet to see the answer.
	unanswered atomic.Bool
	resign     func() // ends a leader's term

	mu      sync.Mutex
	state   progress
	changed chan struct{}
}

type progress struct {
	target  workloads.Point
	due     time.Time // when the latest attempt should be answered
	parked  bool
	queued  bool
	leading bool             // It has done a duty since the script last sent it on.
	asking  *workloads.Grant // the latest attempt
	held    *workloads.Grant // nil until granted
	done    bool
	err     error
}

const (
	// longestAsk splits a long wait into several acquires, so that a driver that
	// hangs is found out soon whatever the TTL.
	longestAsk = 5 * time.Second
	// retryPause separates attempts that fail at once.
	retryPause = 10 * time.Millisecond
)

func (s *scripted) operation(w *workloads.Workload, key scenarios.Key, wait span.Span, mode locks.Mode) workloads.Operation {
	op := workloads.Operation{Workload: w, Key: s.key(0), Wait: s.wait(wait), Work: s.work(s.random()), Shared: mode == locks.Shared}
	if key != "" {
		op.Key = s.KeyPrefix + string(key)
	}
	return op
}

// onward returns how far a client goes if the script does not stop it.
func onward(w *workloads.Workload) workloads.Point {
	if w == workloads.Leader {
		return workloads.Leading
	}
	return workloads.Done
}

// begin starts an operation that will stop at target. One that keeps its place in the
// queue asks for its whole wait at once.
func (s *scripted) begin(ctx context.Context, c *scriptedClient, op workloads.Operation, target workloads.Point, keepsPlace bool) *operation {
	resign := make(chan struct{})
	op.Resign = resign
	o := &operation{
		Operation: op, began: time.Now(), stalled: s.Stalled(), resign: sync.OnceFunc(func() { close(resign) }),
		state: progress{due: time.Now()}, changed: make(chan struct{}),
	}
	o.proceed(target)
	op.Reach = func(p workloads.Point, g *workloads.Grant) bool { return o.reach(ctx, p, g) }
	c.mu.Lock()
	c.operations = append(c.operations, o)
	c.mu.Unlock()
	s.activity.Go(func() {
		var err error
		for deadline := o.began.Add(op.Wait); ; {
			if op.Wait = max(time.Until(deadline), 0).Round(time.Millisecond); !keepsPlace {
				op.Wait = min(op.Wait, longestAsk)
			}
			o.update(func(p *progress) { p.due = time.Now().Add(op.Wait) })
			err = c.Run(ctx, op)
			// A bare acquire is one call. An application keeps asking.
			again := op.Workload != workloads.Bare && errors.Is(err, workloads.ErrNotGranted) && !errors.Is(err, workloads.ErrKilled)
			if !again || !time.Now().Before(deadline) || sleep(ctx, retryPause) != nil {
				break
			}
		}
		o.update(func(p *progress) { p.done, p.parked, p.err = true, false, err })
	})
	return o
}

func (o *operation) update(edit func(*progress)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	edit(&o.state)
	close(o.changed)
	o.changed = make(chan struct{})
}

func (o *operation) snapshot() (progress, <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.state, o.changed
}

func (o *operation) reach(ctx context.Context, point workloads.Point, g *workloads.Grant) (kept bool) {
	o.update(func(p *progress) {
		switch point {
		case workloads.Asking:
			p.asking = g
		case workloads.Queued:
			p.queued = true
		case workloads.Granted:
			p.held = g
		case workloads.Leading:
			p.leading = true
			return
		}
		p.parked = p.parked || point == p.target
		kept = p.parked
	})
	for point != workloads.Queued {
		state, changed := o.snapshot()
		if !state.parked {
			break
		}
		select {
		case <-changed:
		case <-g.Killed():
			o.proceed(workloads.Done)
		case <-ctx.Done():
			return kept
		}
	}
	return kept
}

// proceed sends the operation on to a later point.
func (o *operation) proceed(target workloads.Point) {
	if target == workloads.Done || target == workloads.Released {
		o.resign()
	}
	o.update(func(p *progress) { p.target, p.parked, p.leading = target, p.parked && p.target == target, false })
}

func (o *operation) ended() bool {
	state, _ := o.snapshot()
	return state.done
}

// dead reports whether the operation's process was killed.
func (o *operation) dead() bool {
	state, _ := o.snapshot()
	if state.asking == nil {
		return false
	}
	select {
	case <-state.asking.Killed():
		return true
	default:
		return false
	}
}

// instants are the points that no application lingers at. If the script could keep
// a client there, that would be a pause with no fault in the history.
var instants = []workloads.Point{workloads.Checked, workloads.Applied, workloads.Written}

// hurry sends on every client that stands at an instant, before the script waits
// for anything else. Only a real fault can hold it back now.
func (s *scripted) hurry(except *operation) {
	s.hurryAll(func(_ string, o *operation) bool { return o != except })
}

func (s *scripted) hurryAll(which func(client string, o *operation) bool) {
	for name, c := range s.clients {
		for _, o := range c.all() {
			if state, _ := o.snapshot(); state.parked && slices.Contains(instants, state.target) && which(name, o) {
				o.proceed(onward(o.Workload))
			}
		}
	}
}

// finish sends every operation on to its end.
func (s *scripted) finish() {
	for _, c := range s.clients {
		for _, o := range c.all() {
			o.proceed(workloads.Done)
		}
	}
}

// newest returns the operation that the next step speaks of, or nil.
func (c *scriptedClient) newest() *operation {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.operations = slices.DeleteFunc(c.operations, (*operation).dead)
	if len(c.operations) == 0 {
		return nil
	}
	return c.operations[len(c.operations)-1]
}

func (c *scriptedClient) all() []*operation {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.operations)
}

func (c *scriptedClient) staleGrant() *workloads.Grant {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stale
}

func (c *scriptedClient) retire(o *operation, held *workloads.Grant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.operations = slices.DeleteFunc(c.operations, func(other *operation) bool { return other == o })
	if held != nil {
		c.stale = held
	}
}
