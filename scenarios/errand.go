package scenarios

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/workloads"
)

// actor is a client under a script's control.
type actor struct {
	client *workloads.Client

	mu      sync.Mutex       // a fault's then steps run beside the script
	errands []*errand        // begun and not yet seen to end; the newest is last
	stale   *workloads.Grant // the last grant that it is done with
}

// errand is one operation that a script moves from point to point.
type errand struct {
	op      workloads.Operation
	began   time.Time
	stalled int64 // the session's, when it began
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

// begin starts an errand that will stop at target. One that keeps its place in the
// queue asks for its whole wait at once.
func (s *session) begin(ctx context.Context, a *actor, op workloads.Operation, target workloads.Point, keepsPlace bool) *errand {
	e := &errand{op: op, began: time.Now(), stalled: s.stalled.Load(), state: progress{target: target, due: time.Now()}, changed: make(chan struct{})}
	op.Reach = func(p workloads.Point, g *workloads.Grant) bool { return e.reach(ctx, p, g) }
	a.mu.Lock()
	a.errands = append(a.errands, e)
	a.mu.Unlock()
	s.activity.Go(func() {
		var err error
		for deadline := e.began.Add(op.Wait); ; {
			if op.Wait = max(time.Until(deadline), 0).Round(time.Millisecond); !keepsPlace {
				op.Wait = min(op.Wait, longestAsk)
			}
			e.update(func(p *progress) { p.due = time.Now().Add(op.Wait) })
			err = a.client.Run(ctx, op)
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

func (e *errand) update(edit func(*progress)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	edit(&e.state)
	close(e.changed)
	e.changed = make(chan struct{})
}

func (e *errand) snapshot() (progress, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.state, e.changed
}

func (e *errand) reach(ctx context.Context, point workloads.Point, g *workloads.Grant) (kept bool) {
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

// proceed sends the errand on to a later point.
func (e *errand) proceed(target workloads.Point) {
	e.update(func(p *progress) { p.target, p.parked = target, p.parked && p.target == target })
}

// dead reports whether the errand's process was killed.
func (e *errand) dead() bool {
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
func (s *session) hurry(except *errand) {
	s.hurryAll(func(_ string, e *errand) bool { return e != except })
}

func (s *session) hurryAll(which func(client string, e *errand) bool) {
	for name, a := range s.actors {
		for _, e := range a.all() {
			if state, _ := e.snapshot(); state.parked && slices.Contains(instants, state.target) && which(name, e) {
				e.proceed(workloads.Done)
			}
		}
	}
}

// newest returns the errand that the next step speaks of, or nil.
func (a *actor) newest() *errand {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.errands = slices.DeleteFunc(a.errands, (*errand).dead)
	if len(a.errands) == 0 {
		return nil
	}
	return a.errands[len(a.errands)-1]
}

func (a *actor) all() []*errand {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.errands)
}

func (a *actor) staleGrant() *workloads.Grant {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stale
}

func (a *actor) retire(e *errand, held *workloads.Grant) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.errands = slices.DeleteFunc(a.errands, func(other *errand) bool { return other == e })
	if held != nil {
		a.stale = held
	}
}
