package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// loader plays the steps in which clients run freely.
type loader struct {
	*stage
	running *load // nil while no load runs in the background
}

func (s *loader) start(ctx context.Context, step scenarios.Load) error {
	if err := s.stop(); err != nil {
		return err
	}
	if len(step.Clients) == 0 {
		step.Clients = s.Plan.ClientNames
	}
	running, stop := context.WithCancel(ctx)
	l := &load{stop: stop, ended: make(chan struct{}), wait: min(s.wait(step.Wait), longestLoadAsk)}
	var clients sync.WaitGroup
	for _, name := range step.Clients {
		clients.Go(s.freeRun(ctx, running, s.Clients[name], step, l.wait))
	}
	s.activity.Go(func() {
		clients.Wait()
		close(l.ended)
	})
	s.running = l
	switch {
	case step.For != "":
		select {
		case <-l.ended:
		case <-time.After(s.Settings.Length(step.For)):
		}
	case step.Operations == 0:
		return nil
	default:
		if err := s.awaitEnd(l); err != nil {
			return err
		}
	}
	return s.stop()
}

// operationsPerWrite is the mix of a load on a read-write lock that names no mode.
const operationsPerWrite = 4

// longestLoadAsk is longestAsk for free-running clients, who may queue behind many.
const longestLoadAsk = 15 * time.Second

// load is a set of free-running clients.
type load struct {
	stop  func() // lets them begin nothing new
	ended chan struct{}
	wait  time.Duration // the longest that one of their acquires takes
}

// awaitEnd gives up on clients that have stopped moving under a fault that only
// a later step will heal.
func (s *loader) awaitEnd(l *load) error {
	for {
		answers := s.Arena.Granted.Load() + s.Arena.Refused.Load()
		select {
		case <-l.ended:
			return nil
		case <-time.After(l.wait + s.Settings.MaxWork + overtime):
			if s.Nemesis.Stuck() && answers == s.Arena.Granted.Load()+s.Arena.Refused.Load() {
				return unfired("a fault kept a free-running client from finishing; heal it first")
			}
		}
	}
}

// freeRun returns one client's loop. Once running ends, it begins nothing new.
func (s *loader) freeRun(ctx, running context.Context, client client.Client, step scenarios.Load, wait time.Duration) func() {
	rng := s.random()
	op := workloads.Operation{Workload: s.Plan.WorkloadKind, Wait: wait, Work: s.work(rng)}
	if step.For == "" && len(step.Clients) > 1 { // A timed load is a measurement, and has waits enough.
		op.Reach = func(at workloads.Point, g *workloads.Grant) bool { return s.holdFirstGrant(ctx, at, g) }
	}
	if step.Operations == 0 {
		op.Resign = running.Done()
	}
	mixes := step.Mode == "" && op.Workload.Reader != nil && slices.Contains(s.Caps, locks.CapShared)
	return func() {
		for i := 0; running.Err() == nil && (step.Operations == 0 || i < step.Operations); i++ {
			op.Key, op.Work = s.key(i), s.work(rng)
			if op.Workload.Stocked {
				op.Key = s.key(rng.IntN(s.Settings.Items))
			}
			op.Shared = step.Mode == locks.Shared || mixes && rng.IntN(operationsPerWrite) > 0
			began := time.Now()
			err := client.Run(ctx, op)
			// A refusal or a cache hit can take no time at all; a loop of them would only fill the history.
			if (op.Workload.Peeks || errors.Is(err, workloads.ErrNotGranted)) && time.Since(began) < retryPause {
				_ = sleep(running, retryPause)
			}
		}
	}
}

func (s *loader) stop() error {
	l := s.running
	if l == nil {
		return nil
	}
	s.running = nil
	l.stop()
	return s.awaitEnd(l)
}

func (s *loader) beginNothingNew() {
	if s.running != nil {
		s.running.stop()
	}
}

// awaitAnswers gives up when it has got no nearer for as long as limit.
func (s *loader) awaitAnswers(ctx context.Context, grants, refusals int64, limit time.Duration) bool {
	grants += s.Arena.Granted.Load()
	refusals += s.Arena.Refused.Load()
	var before int64
	for moved := time.Now(); time.Since(moved) < limit; {
		missing := max(0, grants-s.Arena.Granted.Load()) + max(0, refusals-s.Arena.Refused.Load())
		if missing == 0 {
			return true
		}
		if missing != before {
			before, moved = missing, time.Now()
		}
		if sleep(ctx, 2*time.Millisecond) != nil {
			break
		}
	}
	return false
}
