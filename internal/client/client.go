// Package client runs the clients of a scenario as processes, and explains what went wrong with them.
package client

import (
	"context"

	"github.com/lockpick/lockpick/workloads"
)

// Client is one named participant in a run, whatever program is behind it.
type Client interface {
	// Start returns once its process is up. After a kill, it starts a new one.
	Start(ctx context.Context) error
	// Run performs one operation, and returns what stopped it short, if anything.
	Run(ctx context.Context, op workloads.Operation) error
	// NextAnswer returns a channel that is closed once its next call has ended, however it ends.
	NextAnswer() <-chan struct{}
}
