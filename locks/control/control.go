// Package control holds the two locks that are no distributed lock at all. They
// show that a workload breaks without one.
package control

import (
	"context"

	"github.com/lockpick/lockpick/locks"
)

var caps = []locks.Cap{locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel}

// Kinds lists the controls. They use no server, so they run on any backend.
var Kinds = []locks.Kind{{
	Name:    "none",
	Summary: "no lock: everyone is granted at once",
	Caps:    caps,
	Open:    func(context.Context, locks.Config) (locks.Lock, error) { return none{}, nil },
}, {
	Name:    "local-mutex",
	Summary: "a mutex inside each process, like Java's synchronized",
	Caps:    caps,
	Open: func(context.Context, locks.Config) (locks.Lock, error) {
		return &mutex{holders: map[string]*hold{}}, nil
	},
}}

// none is both the lock and its grant.
type none struct{}

func (none) Acquire(context.Context, locks.Request) (locks.Grant, error) { return none{}, nil }
func (none) Close() error                                                { return nil }
func (none) Held(context.Context) bool                                   { return true }
func (none) Extend(context.Context) error                                { return nil }
func (none) Release(context.Context) error                               { return nil }
