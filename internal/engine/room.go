package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// filler plays the steps that take up the room of a semaphore or a read-write lock.
type filler struct {
	*stage
	mu       sync.Mutex
	leave    []func() // Each tells an occupant to leave.
	occupied sync.WaitGroup
}

// occupy returns once each client has had a first answer.
func (f *filler) occupy(ctx context.Context, step scenarios.Occupy) {
	staying, leave := context.WithCancel(ctx)
	f.mu.Lock()
	f.leave = append(f.leave, leave)
	f.mu.Unlock()
	for _, name := range step.Clients {
		first := make(chan struct{})
		answered := sync.OnceFunc(func() { close(first) })
		op := workloads.Operation{Workload: workloads.Bare, Key: f.key(0), Wait: f.Settings.TTL / 4}
		op.Reach = func(at workloads.Point, g *workloads.Grant) bool {
			if at == workloads.Granted {
				answered()
				f.stay(ctx, staying, g)
			}
			return false
		}
		f.occupied.Add(1)
		f.activity.Go(func() {
			defer f.occupied.Done()
			for again := true; again; again = staying.Err() == nil {
				if f.Clients[name].Run(ctx, op) != nil {
					_ = sleep(staying, retryPause)
				}
				answered()
			}
		})
		<-first
	}
}

// stay keeps a grant until it is lost, or the occupant is to leave. A lease that nothing can extend is given up half way, to be taken anew.
func (f *filler) stay(ctx, staying context.Context, g *workloads.Grant) {
	if !g.Can(locks.CapExtend) && !g.Can(locks.CapRenews) {
		_ = sleep(staying, f.Settings.TTL/2)
		return
	}
	for sleep(staying, f.Settings.TTL/3) == nil {
		err := g.Renew(ctx)
		if g.Can(locks.CapRenews) {
			err = g.Check(ctx, false)
		}
		if errors.Is(err, locks.ErrLost) || errors.Is(err, workloads.ErrKilled) {
			return
		}
	}
}

// vacate tells the occupants to leave.
func (f *filler) vacate() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, leave := range f.leave {
		leave()
	}
	f.leave = nil
}

// stop waits for them to, unless a fault is keeping one.
func (f *filler) stop() error {
	f.vacate()
	gone := make(chan struct{})
	go func() {
		f.occupied.Wait()
		close(gone)
	}()
	for {
		select {
		case <-gone:
			return nil
		case <-time.After(overtime):
			if f.Nemesis.Stuck() {
				return unfired("a fault kept an occupant from leaving; heal it first")
			}
		}
	}
}

// fill takes the whole lock until that works, and reports whether it did. Past the recovery bound it
// tries twice more, in another order, since one refusal may be the fault of the client.
func (f *filler) fill(ctx context.Context, step scenarios.Fill) bool {
	clients, deadline := slices.Clone(step.Clients), time.Now().Add(f.Settings.Bound)
	for late := 0; late < 2; clients = append(clients[1:], clients[0]) {
		if time.Now().After(deadline) {
			late++
		}
		if f.takeAll(ctx, clients) {
			return true
		}
		if f.Nemesis.Stuck() || sleep(ctx, max(min(f.Settings.TTL/4, time.Until(deadline)), retryPause)) != nil {
			break
		}
	}
	return false
}

// takeAll takes every part at once. In a read-write lock a writer then follows, who must find the readers gone.
func (f *filler) takeAll(ctx context.Context, clients []string) bool {
	parts, readers := 1, slices.Contains(f.Caps, locks.CapShared)
	if slices.Contains(f.Caps, locks.CapCounting) {
		parts = f.Settings.Permits
	}
	var take func(i int, shared bool) bool
	take = func(i int, shared bool) (all bool) {
		op := workloads.Operation{Workload: workloads.Bare, Key: f.key(0), Shared: shared}
		if !slices.Contains(f.Caps, locks.CapTry) {
			op.Wait = f.Settings.TTL / 4
		}
		op.Reach = func(at workloads.Point, _ *workloads.Grant) bool {
			if at == workloads.Granted {
				all = i+1 >= parts || take(i+1, shared)
			}
			return false
		}
		return f.Clients[clients[i%len(clients)]].Run(ctx, op) == nil && all
	}
	return take(0, readers) && (!readers || take(parts, false))
}
