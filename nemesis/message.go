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
		{Name: "race", Only: Requests, Length: Race, Apps: true},
		{Name: "hold briefly", Where: AtMessage, Only: Replies, Length: Brief},
		{Name: "hold for a rival", Where: AtMessage, Length: RivalStays, SidePaths: true},
		{Name: "hold past the lease", Where: AtMessage, Length: RivalPasses, Apps: true},
		{Name: "hold for a cancel", Where: AtAsking | AtRelease, Length: Cancelled},
		{Name: "hold for a cancel and a retry", Where: AtRelease, Only: Requests, Length: Cancelled, Sequel: Retry},
		{Name: "hold a renewal for the release", Where: AtRenewal, Length: Released},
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
		Hunt: []Variant{
			{Name: "drop", Where: AtMessage, SidePaths: true, Apps: true},
			{Name: "drop, and retry", Where: AtRelease, Sequel: Retry},
			{Name: "drop, relock and retry", Where: AtRelease, Sequel: RelockThenRetry},
		},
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
