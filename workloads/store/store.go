// Package store is the storage that a lock protects, in each of its modes.
package store

import (
	"context"

	"github.com/lockpick/lockpick/locks"
)

// Store holds a record for each key. Setup and Final bypass every fault.
type Store interface {
	Setup(ctx context.Context, key string, n int64) error
	Final(ctx context.Context, key string) (locks.Record, error)
}

// Mode is a rule by which the store accepts or rejects actions.
type Mode struct {
	Name       string
	NeedsToken bool
	// Condition adds the mode's conditions to an action made under this token.
	Condition func(action *locks.Action, token uint64)
}

// Modes lists every mode.
var Modes = []Mode{
	{Name: "plain", Condition: func(*locks.Action, uint64) {}},
	{Name: "fenced", NeedsToken: true, Condition: func(a *locks.Action, token uint64) {
		a.Fence = &token
	}},
	{Name: "fenced-writes", NeedsToken: true, Condition: func(a *locks.Action, token uint64) {
		if a.Verb != locks.Read {
			a.Fence = &token
		}
	}},
	{Name: "versioned", Condition: func(a *locks.Action, _ uint64) {
		a.CAS = a.Verb != locks.Read
	}},
	{Name: "idempotent", Condition: func(a *locks.Action, _ uint64) {
		a.Once = a.Verb == locks.Apply
	}},
}
