// Package workloads is what clients do under a lock, and the recording of it.
package workloads

import (
	"context"
	"errors"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
)

// Workload is an application's use of a lock.
type Workload struct {
	Name string
	F    history.Func // a whole operation, in the history; empty for none
	Key  string       // what its keys are called
	// Stocked workloads start each key at the stock parameter, and use keys at
	// random. The others start at zero, and all clients take the keys in order.
	Stocked bool
	// Peeks says that an operation first reads without the lock, and ends there
	// if the number is set.
	Peeks bool
	// Work, if set, is its usual value of that parameter.
	Work string
	// Reader is what a client does under a shared grant. With none, that is a Lookup.
	Reader *Workload
	// Points are the places in Section where a scenario can wait.
	Points []Point
	// Section is the critical section. It returns the result of the operation,
	// and stops at the first error.
	Section func(ctx context.Context, s *Section) (history.Value, error)
}

// All lists every workload.
var All = []*Workload{
	{Name: "inventory", F: history.Purchase, Key: "stock", Stocked: true, Section: purchase, Points: []Point{Read, Checked, Written}},
	{Name: "job", F: history.Job, Key: "job", Section: once, Points: []Point{Read, Checked, Applied, Written}},
	{Name: "cache", F: history.Fetch, Key: "entry", Peeks: true, Section: once, Points: []Point{Read, Checked, Applied, Written}},
	Pool, Reports, Leader, Lookup,
}

// Bare takes the lock and gives it back, and touches no data.
var Bare = &Workload{Name: "bare", Section: func(context.Context, *Section) (history.Value, error) {
	return history.Value{}, nil
}}

// purchase sells one item.
func purchase(ctx context.Context, s *Section) (history.Value, error) {
	stock, err := s.Read(ctx)
	if err != nil || stock <= 0 {
		return history.Value{}, err
	}
	s.Work(ctx)
	sale, err := s.Change(ctx, locks.Action{Verb: locks.Write, N: stock - 1, By: -1})
	return history.Value{Done: true, N: sale.N}, err
}

// once applies an effect, a job's or a cache rebuild, unless the marker says
// that it is done, and then sets the marker.
func once(ctx context.Context, s *Section) (history.Value, error) {
	marker, err := s.Read(ctx)
	if err != nil || marker != 0 {
		return history.Value{}, err
	}
	s.Work(ctx)
	effect, err := s.Change(ctx, locks.Action{Verb: locks.Apply})
	if err != nil {
		return history.Value{}, err
	}
	// The effect stands whether or not the marker gets set, but a dead client reports nothing.
	if _, err = s.Change(ctx, locks.Action{Verb: locks.Write, N: 1}); errors.Is(err, ErrKilled) {
		return history.Value{}, err
	}
	return history.Value{Done: !effect.Duplicate}, nil
}
