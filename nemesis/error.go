package nemesis

import (
	"context"

	"github.com/lockpick/lockpick/checker/history"
)

// Error answers one request with one of the real server's errors, and keeps it from the server.
type Error struct {
	With string `yaml:"with,omitempty"` // The plan fills in the codec's default.
}

// Kind implements Fault.
func (Error) Kind() Kind {
	return Kind{Name: "error", Class: NetworkClass, Strikes: OneMessage, Hunt: []Variant{{Name: "error", Where: AtMessage, Only: Requests, SidePaths: true, Apps: true}}}
}

func (e Error) describe(s *strike) history.Value {
	return told("%s was answered with the error %s", s.message(), e.With)
}

// A handshake, or a request with no reply, cannot be answered so. The fault then does not bite.
func (e Error) apply(_ context.Context, s *strike) (*healing, error) {
	if s.trap.Refuse(e.With) {
		s.bit("the server never got the request")
	}
	return nil, nil
}
