package nemesis

import (
	"context"

	"github.com/lockpick/lockpick/checker/history"
)

// Hold keeps one message back, with all that follows it on its connection.
type Hold struct{}

// Kind implements Fault.
func (Hold) Kind() Kind {
	return Kind{Name: "hold", Class: NetworkClass, Strikes: OneMessage, Lasts: true, Hunt: []Variant{
		{Name: "hold briefly", Where: AtMessage, Length: Brief},
		{Name: "hold for a rival", Where: AtMessage, Length: RivalStays},
		{Name: "hold past the lease", Where: AtMessage, Length: RivalPasses},
		{Name: "hold for a cancel", Where: AtAsking, Length: Cancelled},
	}}
}

func (Hold) describe(s *strike) history.Value { return told("%s was held", s.message()) }

func (Hold) apply(_ context.Context, s *strike) (*healing, error) {
	trap := s.trap
	s.trap = nil // The healing releases it, and so the nemesis must not.
	s.bit("the message was caught")
	return &healing{text: s.message() + " was let through", do: func(context.Context) error {
		trap.Release()
		return nil
	}}, nil
}

// Drop discards one message, and closes its connection.
type Drop struct{}

// Kind implements Fault.
func (Drop) Kind() Kind {
	return Kind{
		Name: "drop", Class: NetworkClass, Strikes: OneMessage,
		Hunt: []Variant{{Name: "drop", Where: AtMessage}, {Name: "drop a renewal", Where: AtRenewal}},
	}
}

func (Drop) describe(s *strike) history.Value {
	return told("%s was dropped and its connection closed", s.message())
}

func (Drop) apply(_ context.Context, s *strike) (*healing, error) {
	s.trap.Drop()
	s.bit("the message was caught")
	return nil, nil
}
