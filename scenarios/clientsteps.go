package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/workloads"
)

// usualWait outlasts the bound, so that a lock that never recovers is refuted.
const usualWait Span = "1.1*bound+200ms"

// overtime is how long past its wait a step stays with a client that a fault may be holding.
const overtime = 2 * time.Second

// nothingToDo is the outcome of a client that found the stock sold or the job done before its point.
const nothingToDo = "it found nothing to do"

// key returns the name of the ith key.
func (s *session) key(i int) string {
	name := s.opt.KeyPrefix + cmp.Or(s.settings.params["key"], s.plan.workload.Key)
	if s.settings.items == 1 {
		return name
	}
	return name + "-" + strconv.Itoa(i%s.settings.items+1)
}

func (s *session) operation(w *workloads.Workload, args Args, rng *rand.Rand) workloads.Operation {
	op := workloads.Operation{Workload: w, Key: s.key(0), Wait: s.settings.length(args.Wait, usualWait), Work: s.work(rng)}
	if args.Key != "" {
		op.Key = s.opt.KeyPrefix + args.Key
	}
	return op
}

func (s *session) work(rng *rand.Rand) time.Duration {
	return s.settings.minWork + time.Duration(rng.Int64N(int64(s.settings.maxWork-s.settings.minWork)+1))
}

// runStep takes a client through the workload: it begins an operation, or goes on with one.
func (s *session) runStep(ctx context.Context, args Args) (string, error) {
	a, until := s.actors[args.Client], cmp.Or(workloads.Point(args.Until), workloads.Done)
	target := until
	if until == workloads.Queued {
		target = workloads.Done
	}
	e := a.newest()
	if e == nil || e.op.Workload == workloads.Bare {
		e = s.begin(ctx, a, s.operation(s.plan.workload, args, s.random()), target, until == workloads.Queued)
	} else {
		e.proceed(target)
	}
	return s.follow(ctx, a, e, until)
}

// acquireStep takes the lock and no more. If the client is still asking, it waits for the answer.
func (s *session) acquireStep(ctx context.Context, args Args) (string, error) {
	a, until := s.actors[args.Client], cmp.Or(workloads.Point(args.Until), workloads.Granted)
	e := a.newest()
	if e == nil || !e.unanswered.Load() {
		e = s.begin(ctx, a, s.operation(workloads.Bare, args, s.random()), workloads.Granted, true)
	}
	e.unanswered.Store(until == workloads.Queued)
	return s.follow(ctx, a, e, until)
}

// follow waits until an errand reaches a point or ends.
func (s *session) follow(ctx context.Context, a *actor, e *errand, until workloads.Point) (string, error) {
	s.hurry(e)
	limit := time.NewTicker(overtime / 4)
	began := time.Now()
	defer limit.Stop()
	for {
		state, changed := e.snapshot()
		switch {
		case until == workloads.Queued && (state.queued || state.held != nil || state.done):
			s.showKeptOut(ctx, a, e)
			return "", nil
		case state.parked:
			return "", nil
		case state.done:
			// A bare acquire stays until its release, granted or not, so that the two pair up.
			if e.op.Workload != workloads.Bare || until == workloads.Done {
				a.retire(e, state.held)
			}
			return s.ending(ctx, a, e, until)
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-changed:
		case <-limit.C:
			// With no such fault, it will heal itself, or the driver will be found hung.
			if min(time.Since(state.due), time.Since(began)) < e.op.Work+overtime || !s.nemesis.Stuck() {
				continue
			}
			if state.held == nil {
				s.blocked.Store(true)
				return "blocked, and still asking", nil
			}
			return "", unfired(fmt.Sprintf("a fault kept %s from getting to %q", a.client.Name, until))
		}
	}
}

// ending says how an errand ended, and whether the step still counts as fired.
func (s *session) ending(ctx context.Context, a *actor, e *errand, until workloads.Point) (string, error) {
	state, _ := e.snapshot()
	faulted := s.nemesis.Calm().After(e.began)
	stalled := time.Duration(s.stalled.Load() - e.stalled)
	switch {
	case errors.Is(state.err, workloads.ErrNotGranted):
		if !errors.Is(state.err, locks.ErrBusy) && stalled > max(time.Since(e.began)/2, time.Second) {
			return "", unfired("the machine stalled for most of the wait, so it may not be the lock that kept the client out")
		}
		s.blocked.Store(true)
		if time.Since(e.began) > s.settings.bound && e.op.Wait > s.settings.bound {
			s.boundPassed.Store(true)
			s.askNewcomer(ctx, a, e.op.Key)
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

func (s *session) releaseStep(ctx context.Context, args Args) (string, error) {
	a := s.actors[args.Client]
	if args.Stale {
		return s.onGrant(args, func(g *workloads.Grant) error { return g.Release(ctx) })
	}
	e := a.newest()
	if e == nil {
		return "it held nothing", nil
	}
	e.proceed(workloads.Done)
	return s.follow(ctx, a, e, workloads.Done)
}

func (s *session) extendStep(ctx context.Context, args Args) (string, error) {
	return s.onGrant(args, func(g *workloads.Grant) error {
		if !g.Can(locks.CapExtend) {
			return errors.New("the lock has no extend")
		}
		return g.Extend(ctx)
	})
}

func (s *session) checkStep(ctx context.Context, args Args) (string, error) {
	return s.onGrant(args, func(g *workloads.Grant) error { return g.Check(ctx, false) })
}

// onGrant makes one call on the client's present grant, or on its stale one.
func (s *session) onGrant(args Args, call func(*workloads.Grant) error) (string, error) {
	s.hurry(nil)
	a := s.actors[args.Client]
	g := a.staleGrant()
	if !args.Stale {
		g = nil
		if e := a.newest(); e != nil {
			state, _ := e.snapshot()
			g = state.held
		}
	}
	if g == nil {
		return "it had no such grant", nil
	}
	answer := make(chan error, 1)
	s.activity.Go(func() { answer <- call(g) })
	for {
		select {
		case err := <-answer:
			if err != nil {
				return err.Error(), nil
			}
			return "", nil
		case <-time.After(overtime):
			if s.nemesis.Stuck() {
				return "no answer yet", nil
			}
		}
	}
}

func (s *session) cancelStep(ctx context.Context, args Args) (string, error) {
	e := s.actors[args.Client].newest()
	if e == nil {
		return "it was not asking", nil
	}
	state, _ := e.snapshot()
	if state.asking == nil || !state.asking.Can(locks.CapCancel) {
		return "the lock has no cancel", nil
	}
	s.activity.Go(func() { _ = state.asking.Cancel(ctx) }) // the acquire's own answer tells how it went
	return "", nil
}

// keepStep holds on to the lock as a careful application would: it checks, and
// extends a lease that nothing renews.
func (s *session) keepStep(ctx context.Context, args Args) (string, error) {
	for end := time.Now().Add(s.settings.length(args.For, "")); time.Now().Before(end); {
		if err := sleep(ctx, min(s.settings.ttl/3, time.Until(end))); err != nil {
			return "", err
		}
		if args.Until == UntilHealed && !s.nemesis.Active() {
			break
		}
		outcome, err := s.onGrant(args, func(g *workloads.Grant) error {
			if g.Can(locks.CapExtend) && !g.Can(locks.CapRenews) {
				if err := g.Extend(ctx); errors.Is(err, locks.ErrLost) {
					return err
				}
			}
			return g.Check(ctx, false)
		})
		if outcome != "" || err != nil {
			return outcome, err
		}
	}
	return "", nil
}
