package nemesis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// Reset closes the connections that are open.
type Reset struct{}

// Kind implements Fault.
func (Reset) Kind() Kind {
	return Kind{
		Name: "reset", Class: NetworkClass, Strikes: Connections, Chaos: []Draw{{On: OnAnyone}},
		Hunt: []Variant{{Name: "reset", Where: AtRest}, {Name: "reset a renewing holder", Where: BetweenRenewals}},
	}
}

func (Reset) describe(s *strike) history.Value {
	return told("the connections %s were reset", s.between())
}

// A random schedule gives a reset time, since the last fault may have left nothing connected.
func (Reset) apply(ctx context.Context, s *strike) (*healing, error) {
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		closed := 0
		for _, e := range s.edges() {
			closed += e.Reset()
		}
		if closed > 0 {
			s.bit(fmt.Sprintf("that closed %d", closed))
		}
		if closed > 0 || time.Since(began) >= s.Length(s.For) || ctx.Err() != nil {
			return nil, nil
		}
	}
}

// Refuse closes the connections that are open, and refuses new ones.
type Refuse struct{}

// Kind implements Fault.
func (Refuse) Kind() Kind {
	return Kind{
		Name: "refuse", Class: NetworkClass, Strikes: Connections, Lasts: true, Chaos: []Draw{{On: OnAnyone}},
		Hunt: []Variant{
			{Name: "refuse", Where: AtMessage, On: OnLink, Length: Brief},
			{Name: "refuse a working holder", Where: AtHolder, Length: RivalStays, WorksFor: "2*ttl"},
			{Name: "leave a working holder a minority", Where: AtHolder, On: OnMajority, Length: RivalStays, WorksFor: "2*ttl", IndependentOnly: true},
			{Name: "refuse past the lease", Where: AtMessage, Length: RivalPasses},
			{Name: "reach a minority", Where: AtStart, On: OnMajority, Length: OneLease, IndependentOnly: true},
			{Name: "reach a bare majority", Where: AtStart, On: OnMinority, Length: OneLease, IndependentOnly: true},
			{Name: "refuse for a moment", Where: AtRenewal, Length: Momentary},
		},
	}
}

func (Refuse) describe(s *strike) history.Value {
	return told("connections %s were closed and refused", s.between())
}

func (Refuse) apply(ctx context.Context, s *strike) (*healing, error) {
	var undo []func() error
	refused := 0
	for _, e := range s.edges() {
		undo = append(undo, e.Refuse())
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", e.Addr())
		if err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			refused++
		}
	}
	if refused > 0 && refused == len(undo) {
		s.bit("a probe was refused on every link")
	}
	return &healing{text: "connections " + s.between() + " were accepted again", do: func(context.Context) (err error) {
		for _, u := range undo {
			err = errors.Join(err, u())
		}
		return err
	}}, nil
}
