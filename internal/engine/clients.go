package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// scripted plays the steps that move one client from point to point.
type scripted struct {
	*stage
	clients map[string]*scriptedClient

	blocked     atomic.Bool // Some client was kept out, so later steps may find nothing to do.
	boundPassed atomic.Bool // One was kept out of a lock that should have been free, for longer than the recovery bound.
	newcomers   newcomers
}

func newScripted(shared *stage) *scripted {
	s := &scripted{stage: shared, clients: map[string]*scriptedClient{}}
	for name, c := range shared.Clients {
		s.clients[name] = &scriptedClient{Client: c, name: name}
	}
	return s
}

// overtime is how long past its wait a step stays with a client that a fault may be holding.
const overtime = 2 * time.Second

// nothingToDo is the outcome of a client that found the stock sold or the job done before its point.
const nothingToDo = "it found nothing to do"

func (s *scripted) run(ctx context.Context, step scenarios.Run) (string, error) {
	c, until := s.clients[step.Client], cmp.Or(step.Until, workloads.Done)
	target := until
	if until == workloads.Queued {
		target = onward(s.Plan.WorkloadKind)
	}
	o := c.newest()
	if o == nil || o.Workload == workloads.Bare {
		o = s.begin(ctx, c, s.operation(s.Plan.WorkloadKind, step.Key, step.Wait, step.Mode), target, until == workloads.Queued)
	} else {
		o.proceed(target)
	}
	return s.follow(ctx, c, o, until)
}

func (s *scripted) acquire(ctx context.Context, step scenarios.Acquire) (string, error) {
	c, until := s.clients[step.Client], cmp.Or(step.Until, workloads.Granted)
	o := c.newest()
	if o == nil || !o.unanswered.Load() || until == workloads.Queued && o.ended() {
		o = s.begin(ctx, c, s.operation(workloads.Bare, step.Key, step.Wait, step.Mode), workloads.Granted, true)
	}
	o.unanswered.Store(until == workloads.Queued)
	return s.follow(ctx, c, o, until)
}

// follow waits until an operation reaches a point or ends.
func (s *scripted) follow(ctx context.Context, c *scriptedClient, o *operation, until workloads.Point) (string, error) {
	s.hurry(o)
	limit := time.NewTicker(overtime / 4)
	began := time.Now()
	defer limit.Stop()
	for {
		state, changed := o.snapshot()
		switch {
		case until == workloads.Queued && (state.queued || state.held != nil || state.done):
			s.showKeptOut(ctx, c, o)
			return "", nil
		case state.parked, until == workloads.Leading && state.leading:
			return "", nil
		case state.done:
			// A bare acquire stays until its release, granted or not, so that the two pair up.
			if o.Workload != workloads.Bare || until == workloads.Done {
				c.retire(o, state.held)
			}
			return s.ending(ctx, c, o, until)
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-changed:
		case <-limit.C:
			// With no such fault, it will heal itself, or the driver will be found hung.
			if min(time.Since(state.due), time.Since(began)) < o.Work+overtime || !s.Nemesis.Stuck() {
				continue
			}
			if state.held == nil {
				s.blocked.Store(true)
				return "blocked, and still asking", nil
			}
			return "", unfired(fmt.Sprintf("a fault kept %s from getting to %q", c.name, until))
		}
	}
}

// ending says how an operation ended, and whether the step still counts as fired.
func (s *scripted) ending(ctx context.Context, c *scriptedClient, o *operation, until workloads.Point) (string, error) {
	state, _ := o.snapshot()
	faulted := s.Nemesis.Calm().After(o.began)
	stalled := s.Stalled() - o.stalled
	switch {
	case errors.Is(state.err, workloads.ErrNotGranted):
		if !errors.Is(state.err, locks.ErrBusy) && stalled > max(time.Since(o.began)/2, time.Second) {
			return "", unfired("the machine stalled for most of the wait, so it may not be the lock that kept the client out")
		}
		s.blocked.Store(true)
		if time.Since(o.began) > s.Settings.Bound && o.Wait > s.Settings.Bound {
			if !s.Arena.KeptOut(c.name, o.Operation) && time.Since(s.Nemesis.Calm()) > s.Settings.Bound {
				s.boundPassed.Store(true)
			}
			s.askNewcomer(ctx, c, o.Operation)
		}
		return "blocked", nil
	case errors.Is(state.err, locks.ErrRejected):
		return "rejected by the store", nil
	case state.err == nil && until == workloads.Done:
		return "", nil
	case state.err == nil:
		return nothingToDo, nil
	case until == workloads.Done || faulted:
		return "stopped: " + state.err.Error(), nil
	}
	return "", unfired(fmt.Sprintf("the client stopped before %q: %v", until, state.err))
}

func (s *scripted) release(ctx context.Context, step scenarios.Release) (string, error) {
	c := s.clients[step.Client]
	if step.Stale {
		return s.onGrant(step.Client, true, func(g *workloads.Grant) error { return g.Release(ctx) }), nil
	}
	o := c.newest()
	if o == nil {
		return "it held nothing", nil
	}
	o.proceed(workloads.Done)
	return s.follow(ctx, c, o, workloads.Done)
}

func (s *scripted) extend(ctx context.Context, step scenarios.Extend) string {
	return s.onGrant(step.Client, step.Stale, func(g *workloads.Grant) error {
		if !g.Can(locks.CapExtend) {
			return errors.New("the lock has no extend")
		}
		return g.Extend(ctx)
	})
}

// onGrant makes one call on the client's present grant, or on its stale one, and says how it came out.
func (s *scripted) onGrant(client string, stale bool, call func(*workloads.Grant) error) string {
	s.hurry(nil)
	c := s.clients[client]
	g := c.staleGrant()
	if !stale {
		g = nil
		if o := c.newest(); o != nil {
			state, _ := o.snapshot()
			g = state.held
		}
	}
	if g == nil {
		return "it had no such grant"
	}
	answer := make(chan error, 1)
	s.activity.Go(func() { answer <- call(g) })
	for {
		select {
		case err := <-answer:
			if err != nil {
				return err.Error()
			}
			return ""
		case <-time.After(overtime):
			if s.Nemesis.Stuck() {
				return "no answer yet"
			}
		}
	}
}

func (s *scripted) cancel(ctx context.Context, step scenarios.Cancel) string {
	o := s.clients[step.Client].newest()
	if o == nil {
		return "it was not asking"
	}
	state, _ := o.snapshot()
	if state.asking == nil || !state.asking.Can(locks.CapCancel) {
		return "the lock has no cancel"
	}
	s.activity.Go(func() { _ = state.asking.Cancel(ctx) }) // the acquire's own answer tells how it went
	return ""
}

func (s *scripted) keep(ctx context.Context, step scenarios.Keep) (string, error) {
	for end := time.Now().Add(s.Settings.Length(step.For)); time.Now().Before(end); {
		if err := sleep(ctx, min(s.Settings.TTL/3, time.Until(end))); err != nil {
			return "", err
		}
		if step.Until == scenarios.UntilHealed && !s.Nemesis.Active() {
			break
		}
		outcome := s.onGrant(step.Client, false, func(g *workloads.Grant) error {
			if err := g.Renew(ctx); errors.Is(err, locks.ErrLost) {
				return err
			}
			return g.Check(ctx, false)
		})
		if outcome != "" {
			return outcome, nil
		}
	}
	return "", nil
}
