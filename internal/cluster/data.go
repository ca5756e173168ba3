package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Data is what an application keeps on a cluster. Its methods go straight to the servers, past every fault.
type Data interface {
	// Clear removes all of it. No client may be running.
	Clear(ctx context.Context) error
	// Load runs the user's setup.
	Load(ctx context.Context, text string) error
	// Ask runs the user's query, and returns whether it gave true, and what it gave.
	Ask(ctx context.Context, query string) (holds bool, result string, err error)
	// Snapshot returns a quick way back to the present, under running clients. Where that fails, Clear and Load are the slow way.
	Snapshot(ctx context.Context) (restore func(context.Context) error, err error)
	Close()
}

// Keeper is a Service that takes a setup and queries.
type Keeper interface {
	Data() Data
}

// Data returns the way to an application's data.
func (c *Cluster) Data() Data {
	if keeper, ok := c.Service.(Keeper); ok {
		return keeper.Data()
	}
	return entriesOnly{c.Service.(Expirer)}
}

// Truth reads what a query gave.
func Truth(result string) (bool, error) {
	switch strings.ToLower(result) {
	case "1", "true", "t":
		return true, nil
	case "0", "false", "f", "null", "nil":
		return false, nil
	}
	return false, fmt.Errorf("it gave %.60q, and must give true or false, or 1 or 0: compare that with what it should be", result)
}

// entriesOnly is the data of a service that holds locks and no more.
type entriesOnly struct{ Expirer }

func (e entriesOnly) Clear(ctx context.Context) error {
	entries, err := e.Entries(ctx, "")
	for _, entry := range entries {
		err = errors.Join(err, entry.Expire(ctx))
	}
	return err
}

func (e entriesOnly) Snapshot(ctx context.Context) (func(context.Context) error, error) {
	before, err := e.Entries(ctx, "")
	return func(ctx context.Context) error {
		if len(before) > 0 {
			return errors.ErrUnsupported // What the application made as it started cannot be made again.
		}
		return e.Clear(ctx)
	}, err
}

func (entriesOnly) Load(context.Context, string) error { return errors.ErrUnsupported }
func (entriesOnly) Close()                             {}

func (entriesOnly) Ask(context.Context, string) (bool, string, error) {
	return false, "", errors.ErrUnsupported
}
