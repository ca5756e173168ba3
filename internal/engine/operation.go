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

	mu      sync.Mutex
	state   progress
	changed chan struct{}
}

type progress struct {
	target workloads.Point
	due    time.Time // when the latest attempt should be answered
	parked bool
	queued bool
	asking *workloads.Grant // the latest attempt
	held   *workloads.Grant // nil until granted
	done   bool
	err    error
}

const (
	// longestAsk splits a long wait into several acquires, so that a driver that
	// hangs is found out soon whatever the TTL.
	longestAsk = 5 * time.Second
	// retryPause separates attempts that fail at once.
	retryPause = 10 * time.Millisecond
)

// begin starts an operation that will stop at target. One that keeps its place in the
// queue asks for its whole wait at once.
func (s *scripted) begin(ctx context.Context, a *scriptedClient, w *workloads.Workload, key scenarios.Key, wait span.Span, target workloads.Point, keepsPlace bool) *operation {
	op := workloads.Operation{Workload: w, Key: s.key(0), Wait: s.wait(wait), Work: s.work(s.random())}
	if key != "" {
		op.Key = s.KeyPrefix + string(key)
	}
	e := &operation{Operation: op, began: time.Now(), stalled: s.Stalled(), state: progress{target: target, due: time.Now()}, changed: make(chan struct{})}
	op.Reach = func(p workloads.Point, g *workloads.Grant) bool { return e.reach(ctx, p, g) }
	a.mu.Lock()
	a.operations = append(a.operations, e)
	a.mu.Unlock()
	s.activity.Go(func() {
		var err error
		for deadline := e.began.Add(op.Wait); ; {
			if op.Wait = max(time.Until(deadline), 0).Round(time.Millisecond); !keepsPlace {
				op.Wait = min(op.Wait, longestAsk)
			}
			e.update(func(p *progress) { p.due = time.Now().Add(op.Wait) })
			err = a.Run(ctx, op)
			// A bare acquire is one call. An application keeps asking.
			again := op.Workload != workloads.Bare && errors.Is(err, workloads.ErrNotGranted) && !errors.Is(err, workloads.ErrKilled)
			if !again || !time.Now().Before(deadline) || sleep(ctx, retryPause) != nil {
				break
			}
		}
		e.update(func(p *progress) { p.done, p.parked, p.err = true, false, err })
	})
	return e
}

func (e *operation) update(edit func(*progress)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	edit(&e.state)
	close(e.changed)
	e.changed = make(chan struct{})
}

func (e *operation) snapshot() (progress, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.state, e.changed
}

func (e *operation) reach(ctx context.Context, point workloads.Point, g *workloads.Grant) (kept bool) {
	e.update(func(p *progress) {
		switch point {
		case workloads.Asking:
			p.asking = g
		case workloads.Queued:
			p.queued = true
		case workloads.Granted:
			p.held = g
		}
		p.parked = p.parked || point == p.target
		kept = p.parked
	})
	for point != workloads.Queued {
		state, changed := e.snapshot()
		if !state.parked {
			break
		}
		select {
		case <-changed:
		case <-g.Killed():
			e.proceed(workloads.Done)
		case <-ctx.Done():
			return kept
		}
	}
	return kept
}

// proceed sends the operation on to a later point.
func (e *operation) proceed(target workloads.Point) {
	e.update(func(p *progress) { p.target, p.parked = target, p.parked && p.target == target })
}

// dead reports whether the operation's process was killed.
func (e *operation) dead() bool {
	state, _ := e.snapshot()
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
	s.hurryAll(func(_ string, e *operation) bool { return e != except })
}

func (s *scripted) hurryAll(which func(client string, e *operation) bool) {
	for name, a := range s.clients {
		for _, e := range a.all() {
			if state, _ := e.snapshot(); state.parked && slices.Contains(instants, state.target) && which(name, e) {
				e.proceed(workloads.Done)
			}
		}
	}
}

// finish sends every operation on to its end.
func (s *scripted) finish() {
	for _, a := range s.clients {
		for _, e := range a.all() {
			e.proceed(workloads.Done)
		}
	}
}

// newest returns the operation that the next step speaks of, or nil.
func (a *scriptedClient) newest() *operation {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.operations = slices.DeleteFunc(a.operations, (*operation).dead)
	if len(a.operations) == 0 {
		return nil
	}
	return a.operations[len(a.operations)-1]
}

func (a *scriptedClient) all() []*operation {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.operations)
}

func (a *scriptedClient) staleGrant() *workloads.Grant {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stale
}

func (a *scriptedClient) retire(e *operation, held *workloads.Grant) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.operations = slices.DeleteFunc(a.operations, func(other *operation) bool { return other == e })
	if held != nil {
		a.stale = held
	}
}
