package nemesis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/traffic"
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
type Refuse struct {
	// Deliver lets the reply in At through first, with the close right behind it.
	Deliver bool `yaml:"deliver,omitempty"`
}

// Kind implements Fault.
func (Refuse) Kind() Kind {
	return Kind{
		Name: "refuse", Class: NetworkClass, Strikes: Connections, Lasts: true, Chaos: []Draw{{On: OnAnyone}},
		Hunt: []Variant{
			{Name: "refuse", Where: AtMessage, On: OnLink, Length: Brief},
			{Name: "refuse a working holder", Where: AtHolder, Length: RivalStays, WorksFor: "2*ttl"},
			{Name: "leave a working holder a minority", Where: AtHolder, On: OnMajority, Length: RivalStays, WorksFor: "2*ttl", IndependentOnly: true},
			{Name: "refuse past the lease", Where: AtMessage, Length: RivalPasses},
			{Name: "refuse just after a reply", Where: AtMessage, Only: Replies, Length: RivalStays, Fault: Refuse{Deliver: true}},
			{Name: "reach a minority", Where: AtStart, On: OnMajority, Length: OneLease, IndependentOnly: true},
			{Name: "reach a bare majority", Where: AtStart, On: OnMinority, Length: OneLease, IndependentOnly: true},
			{Name: "refuse for a moment", Where: AtRenewal, Length: Momentary},
		},
	}
}

func (r Refuse) describe(s *strike) history.Value {
	if r.Deliver {
		return told("connections %s were closed and refused, once they had delivered what was under way", s.between())
	}
	return told("connections %s were closed and refused", s.between())
}

func (r Refuse) apply(ctx context.Context, s *strike) (*healing, error) {
	if r.Deliver && s.trap != nil {
		for _, e := range s.edges() { // Nothing that the client sends next may get through.
			defer e.Impair(traffic.Request, traffic.Impairment{Hold: true})()
		}
		s.trap.DeliverLast()
	}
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
