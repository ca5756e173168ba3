package nemesis

import (
	"context"
	"fmt"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
)

// Failover kills the leader, and waits for another.
type Failover struct{}

// Kind implements Fault.
func (Failover) Kind() Kind { return Kind{Name: "failover", Class: CrashClass, Lasts: true} }

func (Failover) describe(s *strike) history.Value {
	value := told("%s killed (SIGKILL), to force a new leader", s.was())
	if s.Backend.Topology.MayLoseWrites() {
		value.Class = string(AmnesiaClass)
	}
	return value
}

func (Failover) apply(ctx context.Context, s *strike) (*healing, error) {
	if !s.Backend.Topology.Elects() || len(s.NodeNames) < 2 {
		return nil, fmt.Errorf("%w: this %s cluster elects no leader", backend.ErrUnsupported, s.Backend.Name)
	}
	if err := s.changeLeader(ctx, s.killAll); err != nil {
		return nil, err
	}
	return s.restart(" restarted with its data"), nil
}

// Promote tells a replica to take writes.
type Promote struct{}

// Kind implements Fault.
func (Promote) Kind() Kind { return Kind{Name: "promote", Class: AmnesiaClass} }

func (Promote) describe(s *strike) history.Value { return told("%s promoted to primary", s.was()) }

func (Promote) apply(ctx context.Context, s *strike) (*healing, error) {
	replicas := s.struckServers()
	if s.Backend.Topology != backend.Promoted || len(replicas) != 1 {
		return nil, fmt.Errorf("%w: promote needs one SQL replica", backend.ErrUnsupported)
	}
	return nil, s.changeLeader(ctx, func() error { return s.Servers[replicas[0]].Promote(ctx) })
}

// changeLeader makes a change, and bites if another node leads afterwards.
func (s *strike) changeLeader(ctx context.Context, change func() error) error {
	old, err := s.Cluster.Leader(ctx)
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	now, err := s.Cluster.Leader(ctx)
	if err == nil && now != old {
		s.bit(fmt.Sprintf("%s took the lead from %s", now, old))
	}
	return err
}
