package nemesis

import (
	"context"
	"fmt"

	"github.com/lockpick/lockpick/internal/cluster"
)

var pause = &Kind{
	Name: "pause", Class: Pause, Needs: []string{"target"}, Takes: []string{"for"},
	Tell: func(s *Strike) string { return s.was() + " paused (SIGSTOP)" },
	Apply: func(_ context.Context, s *Strike) (*Healing, error) {
		healing := &Healing{Text: s.was() + " resumed", Do: func(context.Context) error {
			return s.eachProcess(func(name string, p Process) error {
				if s.stillStruck(name) {
					return nil
				}
				return p.Resume()
			})
		}}
		err := s.eachProcess(func(_ string, p Process) error { return p.Pause() })
		if err == nil {
			s.Bit("every thread was seen stopped")
		}
		return healing, err
	},
}

// kill leaves a server down until healed. A client is over at once: it starts
// anew, as a new owner, when it is next needed.
var kill = &Kind{
	Name: "kill", Class: Crash, Needs: []string{"target"}, Takes: []string{"for"},
	Tell: func(s *Strike) string { return s.was() + " killed (SIGKILL)" },
	Apply: func(_ context.Context, s *Strike) (*Healing, error) {
		err := s.killAll()
		if err == nil {
			s.Bit(s.agree("the process", "each process") + " was gone")
		}
		return s.restart(" restarted with " + s.agree("its", "their") + " data"), err
	},
}

var wipe = &Kind{
	Name: "wipe", Class: Amnesia, Needs: []string{"target"}, Takes: []string{"for"},
	Tell: func(s *Strike) string { return s.was() + " killed and lost all data" },
	Apply: func(_ context.Context, s *Strike) (*Healing, error) {
		if len(s.nodes()) != len(s.Targets) {
			return nil, fmt.Errorf("%w: only a server has data to wipe", cluster.ErrUnsupported)
		}
		if err := cluster.Each(s.nodes(), (*cluster.Node).Wipe); err != nil {
			return nil, err
		}
		s.Bit(s.agree("the process", "each process") + " was gone and its folder was empty")
		return s.restart(" restarted empty"), nil
	},
}

func (s *Strike) killAll() error {
	return s.eachProcess(func(_ string, p Process) error {
		if n, ok := p.(*cluster.Node); ok && !n.Running() {
			return cluster.ErrDown
		}
		return p.Kill()
	})
}

func (s *Strike) restart(how string) *Healing {
	nodes := s.nodes()
	if len(nodes) == 0 {
		return nil
	}
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	return &Healing{Text: list(names) + how, Restarts: true, Do: func(ctx context.Context) error {
		return cluster.Each(nodes, func(n *cluster.Node) error {
			if s.stillStruck(n.Name) {
				return nil
			}
			return n.Start(ctx)
		})
	}}
}
