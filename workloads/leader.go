package workloads

import (
	"context"
	"errors"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
)

// Leader holds the lock until it is lost, and does a duty on each tick. Its work is the time between two.
var Leader = &Workload{Name: "leader", F: history.Term, Key: "leader", Work: "ttl/10", Section: lead, Points: []Point{Read, Checked, Applied, Leading}}

func lead(ctx context.Context, s *Section) (history.Value, error) {
	g := s.grant
	if _, err := s.Read(ctx); err != nil {
		return history.Value{}, err
	}
	for {
		s.checked = false // Each duty has a guard of its own, at which a scenario can wait.
		_, err := s.Change(ctx, locks.Action{Verb: locks.Apply})
		if err == nil {
			s.op.Reach(Leading, g)
		}
		// A leader that cannot tell whether it still leads skips its duty, and stays.
		if ended(err) || s.op.Resign == nil {
			return history.Value{}, err
		}
		select {
		case <-s.op.Resign:
			return history.Value{}, nil
		case <-g.Killed():
			return history.Value{}, ErrKilled
		case <-ctx.Done():
			return history.Value{}, context.Cause(ctx)
		case <-time.After(max(s.op.Work, time.Millisecond)):
		}
		if err := g.Renew(ctx); ended(err) {
			return history.Value{}, err
		}
	}
}

func ended(err error) bool {
	return errors.Is(err, locks.ErrLost) || errors.Is(err, locks.ErrRejected) || errors.Is(err, ErrKilled)
}
