package nemesis

import (
	"context"
	"fmt"

	"github.com/lockpick/lockpick/internal/cluster"
)

var failover = &Kind{
	Name: "failover", Class: Crash, Needs: []string{"target"}, Takes: []string{"for"},
	Tell: func(s *Strike) string { return s.was() + " killed (SIGKILL), to force a new leader" },
	Apply: func(ctx context.Context, s *Strike) (*Healing, error) {
		c := s.world.Cluster
		_, elects := c.Service.(cluster.Led)
		if _, manual := c.Service.(cluster.Promoter); !elects || manual || c.Nodes < 2 {
			return nil, fmt.Errorf("%w: this %s cluster elects no leader", cluster.ErrUnsupported, c.Backend.Name)
		}
		old, err := c.Leader(ctx)
		if err != nil {
			return nil, err
		}
		if err := s.killAll(); err != nil {
			return nil, err
		}
		return s.restart(" restarted with its data"), s.awaitNewLeader(ctx, old)
	},
}

var promote = &Kind{
	Name: "promote", Class: Amnesia, Needs: []string{"target"},
	Tell: func(s *Strike) string { return s.was() + " promoted to primary" },
	Apply: func(ctx context.Context, s *Strike) (*Healing, error) {
		c := s.world.Cluster
		promoter, ok := c.Service.(cluster.Promoter)
		if !ok || len(s.nodes()) != 1 {
			return nil, fmt.Errorf("%w: promote needs one SQL replica", cluster.ErrUnsupported)
		}
		old, err := c.Leader(ctx)
		if err != nil {
			return nil, err
		}
		if err := promoter.Promote(ctx, s.nodes()[0]); err != nil {
			return nil, err
		}
		return nil, s.awaitNewLeader(ctx, old)
	},
}

func (s *Strike) awaitNewLeader(ctx context.Context, old *cluster.Node) error {
	now, err := s.world.Cluster.Leader(ctx)
	if err == nil && now != old {
		s.Bit(fmt.Sprintf("%s took the lead from %s", now.Name, old.Name))
	}
	return err
}
