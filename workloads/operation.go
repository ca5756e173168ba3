package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
)

// Point is a place in an operation.
type Point string

// The points, in order.
const (
	Asking   Point = "asking" // the acquire is about to be sent
	Queued   Point = "queued" // it has its place in the queue, or, with no queue, is on its way
	Granted  Point = "granted"
	Read     Point = "read"
	Checked  Point = "checked" // the guard has passed, and the first change is next
	Applied  Point = "applied"
	Written  Point = "written"
	Borrowed Point = "borrowed" // it has a connection of the pool
	Leading  Point = "leading"  // it has done a duty, and goes on leading
	Released Point = "released"
	Done     Point = "done"
)

// Operation is one use of the lock by one client.
type Operation struct {
	Workload *Workload
	Key      string
	Wait     time.Duration
	Work     time.Duration
	Shared   bool
	// Resign, once closed, ends a leader's term. With none, the term ends after one duty.
	Resign <-chan struct{}
	// Reach, if set, is told of each point, and reports whether it kept the client there.
	// Asking and Queued must not block.
	Reach func(Point, *Grant) bool
}

// ErrNotGranted wraps the reason why an operation never had the lock.
var ErrNotGranted = errors.New("not granted")

// Run performs an operation, and returns what stopped it short, if anything.
func (c *Client) Run(ctx context.Context, op Operation) error {
	if op.Reach == nil {
		op.Reach = func(Point, *Grant) bool { return false }
	}
	if op.Shared && op.Workload != Bare {
		op.Workload = cmp.Or(op.Workload.Reader, Lookup)
	}
	g, err := c.newGrant(ctx, op.Key, op.Shared)
	if err != nil {
		return err
	}
	if err := c.arena.setup(ctx, op.Key); err != nil { // a row lock needs its row, even with no data
		return err
	}
	s := &Section{op: op, grant: g}
	if op.Workload.F == "" {
		_, err := s.run(ctx)
		return err
	}
	g.record(history.Event{Type: history.Invoke, F: op.Workload.F})
	value, err := s.run(ctx)
	end := history.Event{Type: history.OK, F: op.Workload.F, Value: value}
	if err != nil {
		end = history.Event{Type: history.Fail, F: op.Workload.F, Error: err.Error()}
		if s.changed {
			end.Type = history.Info
		}
	}
	g.record(end)
	return err
}

// Section is a client's stay in the critical section.
type Section struct {
	op    Operation
	grant *Grant

	justProbed bool  // the probe after the grant has just answered, and serves as the first guard
	version    int64 // the last one seen
	checked    bool
	changed    bool // the store may have changed
	pending    bool // a write awaits its commit
}

func (s *Section) run(ctx context.Context) (history.Value, error) {
	g := s.grant
	if s.op.Workload.Peeks {
		if found, err := g.directly(ctx, locks.Read, ""); err != nil || found.N != 0 {
			return history.Value{}, err
		}
	}
	if err := g.acquire(ctx, s.op.Wait, s.op.Reach); err != nil {
		return history.Value{}, fmt.Errorf("%w: %w", ErrNotGranted, err)
	}
	held := g.Check(ctx, true) == nil
	// This must not depend on timing, or the same story would send other messages on a slower machine.
	s.justProbed = !s.op.Reach(Granted, g) && held
	value, err := s.op.Workload.Section(ctx, s)
	// The history has the answers; neither undoes what the section did.
	_ = g.Check(ctx, true)
	_ = g.Release(ctx)
	s.op.Reach(Released, g)
	if s.pending {
		_, commitErr := g.do(ctx, locks.Action{Verb: locks.Commit})
		s.changed = !errors.Is(commitErr, locks.ErrRejected)
		err = errors.Join(err, commitErr)
	}
	return value, err
}

func (s *Section) guard(ctx context.Context) error {
	if s.justProbed || s.grant.client.arena.Unguarded {
		s.justProbed = false
		return nil
	}
	return s.grant.Check(ctx, false)
}

// Read returns the key's number.
func (s *Section) Read(ctx context.Context) (int64, error) {
	if err := s.guard(ctx); err != nil {
		return 0, err
	}
	found, err := s.grant.do(ctx, locks.Action{Verb: locks.Read})
	if err != nil {
		return 0, err
	}
	s.version = found.Version
	s.op.Reach(Read, s.grant)
	return found.N, nil
}

// Work takes the time that the application would.
func (s *Section) Work(ctx context.Context) {
	if s.op.Work > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(s.op.Work):
		}
	}
}

// pass guards what comes after the read.
func (s *Section) pass(ctx context.Context) error {
	err := s.guard(ctx)
	if err == nil && !s.checked {
		s.checked = true
		s.op.Reach(Checked, s.grant)
	}
	return err
}

// Change writes the key's number or applies its effect.
func (s *Section) Change(ctx context.Context, action locks.Action) (locks.Effect, error) {
	if err := s.pass(ctx); err != nil {
		return locks.Effect{}, err
	}
	action.Base = s.version
	effect, err := s.grant.do(ctx, action)
	s.changed = s.changed || !errors.Is(err, locks.ErrRejected) && !errors.Is(err, errNotSent)
	if err != nil {
		return effect, err
	}
	s.version, s.pending = effect.Version, s.pending || effect.Pending
	if action.Verb == locks.Apply {
		s.op.Reach(Applied, s.grant)
	} else {
		s.op.Reach(Written, s.grant)
	}
	return effect, nil
}
