package scenarios

import (
	"errors"
	"slices"
)

// ErrNoTraffic is the error of a run whose outside driver used none of the run's servers.
var ErrNoTraffic = errors.New("the driver never sent a byte to the servers that Lockpick started, so nothing was tested; " +
	"it may be talking to a server of its own: connect to the addresses in the `endpoints` of `init`, and to no others")

// traffic returns ErrNoTraffic if no client has spoken to a server. The built-in controls are meant not to.
func (s *session) traffic() error {
	if s.plan.lock != nil || slices.ContainsFunc(s.hosts, func(h *host) bool { return h.seat.Access.Used() }) {
		return nil
	}
	return ErrNoTraffic
}
