package nemesis

import (
	"context"
	"fmt"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
)

// Reshard moves a master's keys to another. While it lasts, their slots are in migration.
type Reshard struct{}

// Kind implements Fault. A lock ought to survive it, as it does a change in the network.
func (Reshard) Kind() Kind {
	return Kind{
		Name: "reshard", Class: NetworkClass, Lasts: true,
		Hunt: []Variant{{Name: "reshard", Where: AtRest, On: OnNode, Length: Brief, ShardedOnly: true}},
	}
}

func (Reshard) describe(s *strike) history.Value {
	return told("the keys of %s began to move to another master", list(s.Target))
}

func (Reshard) apply(ctx context.Context, s *strike) (*healing, error) {
	masters := s.struckServers()
	if s.Backend.Topology != backend.Sharded || len(masters) != 1 {
		return nil, fmt.Errorf("%w: reshard needs one master of a sharded backend, such as redis-cluster", backend.ErrUnsupported)
	}
	keys, finish, err := s.Servers[masters[0]].Reshard(ctx)
	if err != nil {
		return nil, err
	}
	if keys > 0 {
		s.bit(fmt.Sprintf("%d had moved", keys))
	}
	return &healing{text: "the move was finished", do: finish}, nil
}

// Flood fills a server's memory with another application's cache, so that it evicts what its policy says.
type Flood struct{}

// Kind implements Fault.
func (Flood) Kind() Kind { return Kind{Name: "flood", Class: AmnesiaClass} }

func (Flood) describe(s *strike) history.Value {
	return told("another application's cache filled the memory of %s", list(s.Target))
}

func (Flood) apply(ctx context.Context, s *strike) (*healing, error) {
	if len(s.struckServers()) != len(s.Target) {
		return nil, fmt.Errorf("%w: only a server has memory to fill", backend.ErrUnsupported)
	}
	return nil, s.eachServer(func(_ string, server Server) error {
		evidence, err := server.Flood(ctx)
		if evidence != "" {
			s.bit(evidence)
		}
		return err
	})
}
