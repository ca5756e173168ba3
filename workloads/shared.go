package workloads

import (
	"context"
	"errors"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
)

// Pool is what a semaphore guards: as many connections as it has permits.
var Pool = &Workload{Name: "pool", F: history.Query, Key: "pool", Section: query, Points: []Point{Read, Checked, Written, Borrowed}}

// Reports is what a read-write lock guards: writers sell from a stock, and readers report on it.
var Reports = &Workload{
	Name: "report", F: history.Purchase, Key: "stock", Stocked: true, Section: purchase, Points: []Point{Read, Checked, Written},
	Reader: &Workload{F: history.Report, Section: report},
}

// Lookup changes nothing, so any number may do it at once. It is also what readers do in a workload that has no part for them.
var Lookup = &Workload{Name: "lookup", Key: "stock", Stocked: true, Section: lookup, Points: []Point{Read, Checked}}

// query borrows a connection, uses it and gives it back.
func query(ctx context.Context, s *Section) (history.Value, error) {
	if _, err := s.Read(ctx); err != nil {
		return history.Value{}, err
	}
	if _, err := s.Change(ctx, locks.Action{Verb: locks.Borrow}); err != nil {
		return history.Value{}, err
	}
	s.op.Reach(Borrowed, s.grant)
	s.Work(ctx)
	_, err := s.grant.do(ctx, locks.Action{Verb: locks.Return})
	if errors.Is(err, errNotSent) { // A dead client's connection closes by itself.
		_, _ = s.grant.directly(ctx, locks.Return, s.grant.id)
	}
	return history.Value{Done: true}, err
}

// report reads the stock for its heading, and again for its total. The checker sees whether they agree.
func report(ctx context.Context, s *Section) (history.Value, error) {
	if _, err := lookup(ctx, s); err != nil {
		return history.Value{}, err
	}
	_, err := s.grant.do(ctx, locks.Action{Verb: locks.Read})
	return history.Value{}, err
}

func lookup(ctx context.Context, s *Section) (history.Value, error) {
	if _, err := s.Read(ctx); err != nil {
		return history.Value{}, err
	}
	s.Work(ctx)
	return history.Value{}, s.pass(ctx)
}
