package scenarios

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lockpick/lockpick/workloads"
)

// loadStep sets clients running freely: for a number of operations each, for a
// time, or with neither, in the background until a stop.
func (s *session) loadStep(ctx context.Context, args Args) (string, error) {
	if _, err := s.stopStep(ctx, args); err != nil {
		return "", err
	}
	names := args.Clients
	if len(names) == 0 {
		names = s.plan.clients
	}
	running, stop := context.WithCancel(ctx)
	var clients sync.WaitGroup
	for _, name := range names {
		run := s.freeRun(ctx, running, s.actors[name].client, args)
		clients.Add(1)
		s.activity.Go(func() {
			defer clients.Done()
			run()
		})
	}
	l := &load{stop: stop, ended: make(chan struct{}), wait: min(s.settings.length(args.Wait, usualWait), longestLoadAsk)}
	s.activity.Go(func() {
		clients.Wait()
		close(l.ended)
	})
	s.load = l
	switch {
	case args.For != "":
		select {
		case <-l.ended:
		case <-time.After(s.settings.length(args.For, "")):
		}
	case args.Operations == 0:
		return "", nil
	default:
		if err := s.awaitEnd(l); err != nil {
			return "", err
		}
	}
	return s.stopStep(ctx, args)
}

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
func (s *session) awaitEnd(l *load) error {
	for {
		answers := s.arena.Granted.Load() + s.arena.Refused.Load()
		select {
		case <-l.ended:
			return nil
		case <-time.After(l.wait + s.settings.maxWork + overtime):
			if s.nemesis.Stuck() && answers == s.arena.Granted.Load()+s.arena.Refused.Load() {
				return unfired("a fault kept a free-running client from finishing; heal it first")
			}
		}
	}
}

// freeRun returns one client's loop. Once running ends, it begins nothing new.
func (s *session) freeRun(ctx, running context.Context, client *workloads.Client, args Args) func() {
	rng := s.random()
	op := s.operation(s.plan.workload, args, rng)
	op.Wait = min(op.Wait, longestLoadAsk)
	return func() {
		for i := 0; running.Err() == nil && (args.Operations == 0 || i < args.Operations); i++ {
			op.Key, op.Work = s.key(i), s.work(rng)
			if op.Workload.Stocked {
				op.Key = s.key(rng.IntN(s.settings.items))
			}
			began := time.Now()
			err := client.Run(ctx, op)
			// A refusal or a cache hit can take no time at all; a loop of them would only fill the history.
			if (op.Workload.Peeks || errors.Is(err, workloads.ErrNotGranted)) && time.Since(began) < retryPause {
				_ = sleep(running, retryPause)
			}
		}
	}
}

func (s *session) stopStep(context.Context, Args) (string, error) {
	s.hurry(nil)
	l := s.load
	if l == nil {
		return "", nil
	}
	s.load = nil
	l.stop()
	return "", s.awaitEnd(l)
}

func (s *session) sleepStep(ctx context.Context, args Args) (string, error) {
	s.hurry(nil)
	return "", sleep(ctx, s.settings.length(args.For, ""))
}

// awaitSlack is on top of the recovery bound, for an election or a restart.
const awaitSlack = 10 * time.Second

// awaitStep waits for more grants or refusals, for the last fault to bite, or for
// the faults that have struck to run their course.
func (s *session) awaitStep(ctx context.Context, args Args) (string, error) {
	s.hurry(nil)
	limit := s.settings.length(usualWait, "") + s.settings.maxWork + awaitSlack
	if args.Event == faultEvent {
		last := s.lastFault.Load()
		if last == nil {
			return "", unfired("no fault came before it")
		}
		select {
		case <-last.Bitten():
			<-last.Struck()
		case <-ctx.Done():
		case <-time.After(limit):
			return "", unfired("the fault did not bite")
		}
	}
	if args.Event == calmEvent {
		s.nemesis.Disarm(nil)
		s.followUps.Wait()
		if err := s.nemesis.Settle(ctx); err != nil {
			return "", err
		}
	}
	if !s.awaitAnswers(ctx, int64(args.Grants), int64(args.Refusals), limit) {
		return "", unfired(fmt.Sprintf("nothing more came for %v", limit))
	}
	return "", nil
}

// awaitAnswers gives up when it has got no nearer for as long as limit.
func (s *session) awaitAnswers(ctx context.Context, grants, refusals int64, limit time.Duration) bool {
	grants += s.arena.Granted.Load()
	refusals += s.arena.Refused.Load()
	var before int64
	for moved := time.Now(); time.Since(moved) < limit; {
		missing := max(0, grants-s.arena.Granted.Load()) + max(0, refusals-s.arena.Refused.Load())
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
