package nemesis

import (
	"context"
	"fmt"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
)

// Pause stops a process tree, as a long garbage collection would.
type Pause struct{}

// Kind implements Fault.
func (Pause) Kind() Kind {
	return Kind{
		Name: "pause", Class: PauseClass, Lasts: true, Chaos: []Draw{{On: OnClient}, {On: OnNode}},
		Hunt: []Variant{
			{Name: "pause for a rival", Where: AtMessage | AtRest, Only: Replies, Length: RivalStays},
			{Name: "pause past the lease", Where: AtMessage | AtRest, Only: Replies, Length: RivalPasses, Apps: true},
			{Name: "pause a server", Where: AtMessage, Only: Requests, On: OnNode, Length: RivalPasses},
		},
	}
}

func (Pause) describe(s *strike) history.Value { return told("%s paused (SIGSTOP)", s.was()) }

func (Pause) apply(_ context.Context, s *strike) (*healing, error) {
	err := s.eachProcess(func(_ string, p Process) error { return p.Pause() })
	if err == nil {
		s.bit("every thread was seen stopped")
	}
	return &healing{text: s.was() + " resumed", do: func(context.Context) error {
		return s.eachProcess(func(name string, p Process) error {
			if s.stillStruck(name) {
				return nil
			}
			return p.Resume()
		})
	}}, err
}

// Kill leaves a server down until it is healed. On a client it is over at once: the
// client starts anew, as a new owner, when it is next needed.
type Kill struct{}

// Kind implements Fault.
func (Kill) Kind() Kind {
	return Kind{
		Name: "kill", Class: CrashClass, Lasts: true, Chaos: []Draw{{On: OnClient}, {On: OnNode, Restarts: true}},
		Hunt: []Variant{
			{Name: "kill", Where: AtMessage | AtRest, Only: Replies, Apps: true},
			{Name: "restart a server", Where: AtMessage | AtRest, Only: Requests, On: OnNode, Length: Brief, Restarts: true, Apps: true},
			{Name: "take the service down", Where: AtMessage | AtRest, Only: Requests, On: OnEveryNode, Length: Outage, Restarts: true},
		},
	}
}

func (Kill) describe(s *strike) history.Value { return told("%s killed (SIGKILL)", s.was()) }

func (Kill) apply(_ context.Context, s *strike) (*healing, error) {
	err := s.killAll()
	if err == nil {
		s.bit(s.agree("the process", "each process") + " was gone")
	}
	return s.restart(" restarted with " + s.agree("its", "their") + " data"), err
}

// Wipe kills a server and removes its data.
type Wipe struct{}

// Kind implements Fault.
func (Wipe) Kind() Kind {
	return Kind{
		Name: "wipe", Class: AmnesiaClass, Lasts: true, Chaos: []Draw{{On: OnNode}},
		Hunt: []Variant{
			{Name: "wipe a server", Where: AtMessage | AtRest, Only: Requests, On: OnNode, Length: HealedAtOnce, Apps: true},
			{Name: "wipe servers in turn", Where: AtHolder, On: OnEachInTurn, Length: HealedAtOnce, IndependentOnly: true},
		},
	}
}

func (Wipe) describe(s *strike) history.Value { return told("%s killed and lost all data", s.was()) }

func (Wipe) apply(_ context.Context, s *strike) (*healing, error) {
	if len(s.struckServers()) != len(s.Target) {
		return nil, fmt.Errorf("%w: only a server has data to wipe", backend.ErrUnsupported)
	}
	if err := s.eachServer(func(_ string, server Server) error { return server.Wipe() }); err != nil {
		return nil, err
	}
	s.bit(s.agree("the process", "each process") + " was gone and its folder was empty")
	return s.restart(" restarted empty"), nil
}

func (s *strike) killAll() error {
	return s.eachProcess(func(_ string, p Process) error {
		if server, ok := p.(Server); ok && !server.Running() {
			return backend.ErrDown
		}
		return p.Kill()
	})
}

func (s *strike) restart(how string) *healing {
	if len(s.struckServers()) == 0 {
		return nil
	}
	return &healing{text: list(s.struckServers()) + how, restarts: true, do: func(ctx context.Context) error {
		return s.eachServer(func(name string, server Server) error {
			if s.stillStruck(name) {
				return nil
			}
			return server.Start(ctx)
		})
	}}
}
