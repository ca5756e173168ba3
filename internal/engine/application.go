package engine

import (
	"context"
	"sync"
	"time"

	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// applications plays the step run for clients that are the user's own program, whose operations have no points to stop at.
type applications struct {
	*stage
	mu      sync.Mutex
	running map[string]chan struct{} // by client; closed at the end of an operation that no step has seen end
}

// run begins an operation, or goes on waiting for the one that an earlier step left running.
func (a *applications) run(ctx context.Context, step scenarios.Run) (string, error) {
	spoke := a.Spoke(step.Client)
	done, begun := a.operation(ctx, step.Client)
	if begun && step.Wait != "" { // The wait is for the application's work, and not for its process to start.
		select {
		case <-spoke:
		case <-done:
		case <-time.After(a.usualWait()):
		}
	}
	limit := time.NewTimer(a.wait(step.Wait))
	defer limit.Stop()
	for {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-done:
			a.mu.Lock()
			defer a.mu.Unlock()
			delete(a.running, step.Client)
			return "", nil
		case <-limit.C:
			if step.Wait != "" || a.Nemesis.Stuck() {
				return "still running", nil
			}
			limit.Reset(overtime)
		}
	}
}

func (a *applications) operation(ctx context.Context, client string) (done chan struct{}, begun bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if done = a.running[client]; done != nil {
		return done, false
	}
	done = make(chan struct{})
	a.running[client] = done
	a.activity.Go(func() {
		defer close(done)
		_ = a.Clients[client].Run(ctx, workloads.Operation{}) // the history has the answer
	})
	return done, true
}
