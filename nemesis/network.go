package nemesis

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/internal/traffic"
)

// Partition holds all traffic, and delivers it on healing, as TCP does.
type Partition struct {
	// Close lets the reply in At through first, and closes its connection right behind it. New connections then hang.
	Close bool `yaml:"close,omitempty"`
}

// Kind implements Fault.
func (Partition) Kind() Kind {
	return Kind{
		Name: "partition", Class: NetworkClass, Strikes: Traffic, Lasts: true,
		Chaos: []Draw{{On: OnAnyone}, {On: OnAnyone, OneWay: true}},
		Hunt: []Variant{
			{Name: "cut off a working holder", Where: AtHolder, Length: RivalStays, WorksFor: "2*ttl"},
			{Name: "partition briefly", Where: AtMessage, Length: Brief, IndependentOnly: true},
			{Name: "partition", Where: AtMessage | AtRest, Length: RivalStays},
			{Name: "close behind a reply", Where: AtMessage, Only: Replies, Length: RivalStays, Fault: Partition{Close: true}},
			{Name: "cut off a waiter until it gives up", Where: AtRefusal, Only: Requests, Length: UntilAnswered},
			{Name: "cut off a call until it gives up", Where: AtCall, Only: Requests, Length: UntilAnswered},
			{Name: "isolate the leader", Where: AtMessage, Only: Requests, On: OnLeaderPeers, Length: RivalPasses},
			{Name: "partition for a moment", Where: AtRenewal, Length: Momentary},
		},
	}
}

func (p Partition) describe(s *strike) history.Value {
	if p.Close {
		value := told("%s cut off from %s and had a connection closed", s.was(), s.farSide())
		value.Closes = true
		return value
	}
	if s.OneWay != "" {
		return told("%s was held", s.traffic())
	}
	return told("%s cut off from %s", s.was(), s.farSide())
}

func (p Partition) apply(_ context.Context, s *strike) (*healing, error) {
	if p.Close && s.trap != nil {
		for _, e := range s.edges() { // Nothing that the client sends next may get through.
			defer e.Impair(traffic.Request, traffic.Impairment{Hold: true})()
		}
		// Toxiproxy closes a moment after it writes. A client that stands still meanwhile gets both at once, as from one packet.
		if host := s.Hosts[s.At.Client]; host != nil && host.Pause() == nil {
			defer host.Resume() //nolint:errcheck // It fails only if the client is gone.
		}
		s.trap.DeliverLast()
		s.bit("its connection was closed")
	}
	return s.impair(traffic.Impairment{Hold: true}, "held"), nil
}

// Latency delays each message.
type Latency struct {
	Delay  span.Span `yaml:"delay"`
	Jitter span.Span `yaml:"jitter,omitempty"`
}

// Kind implements Fault.
func (Latency) Kind() Kind {
	return Kind{
		Name: "latency", Class: NetworkClass, Strikes: Traffic, Lasts: true,
		Chaos: []Draw{{On: OnAnyone, Faults: []Fault{Latency{"ttl/20", "ttl/40"}}}},
		// Renewals that each come a little later need a long hold to fall a whole lease behind.
		Hunt: []Variant{{Name: "slow a long hold", Where: AtFirstRenewal, Length: LongHold, WorksFor: "10*ttl", Fault: Latency{Delay: "ttl/20"}}},
	}
}

func (l Latency) describe(s *strike) history.Value {
	delay, jitter := s.Length(l.Delay), s.Length(l.Jitter)
	value := told("%s was delayed by %v", s.traffic(), delay)
	if value.Delay = delay + jitter; jitter > 0 {
		value.Text += " ± " + jitter.String()
	}
	return value
}

func (l Latency) apply(_ context.Context, s *strike) (*healing, error) {
	delay, jitter := s.Length(l.Delay), s.Length(l.Jitter)
	return s.impair(traffic.Impairment{Delay: func(int) time.Duration { return delay - jitter + rand.N(2*jitter+1) }}, "delayed"), nil
}

// Bandwidth limits traffic to so many bytes a second.
type Bandwidth struct {
	Rate float64 `yaml:"rate"`
}

// Kind implements Fault.
func (Bandwidth) Kind() Kind {
	return Kind{Name: "bandwidth", Class: NetworkClass, Strikes: Traffic, Lasts: true, Chaos: []Draw{{Faults: []Fault{Bandwidth{4000}}}}}
}

func (b Bandwidth) describe(s *strike) history.Value {
	return told("%s was limited to %g bytes a second", s.traffic(), b.Rate)
}

func (b Bandwidth) apply(_ context.Context, s *strike) (*healing, error) {
	delay := func(bytes int) time.Duration { return time.Duration(float64(bytes) / b.Rate * float64(time.Second)) }
	return s.impair(traffic.Impairment{Delay: delay, Serial: true}, "slowed"), nil
}

// impair applies an impairment to the strike's links. It bites with the first message that meets it.
func (s *strike) impair(imp traffic.Impairment, done string) *healing {
	var undo []func()
	for _, e := range s.edges() {
		imp.Touched = func(data []byte) {
			s.bit(fmt.Sprintf("%d bytes were %s on link %s→%s", len(data), done, e.From, e.To))
		}
		if s.OneWay != In {
			undo = append(undo, e.Impair(e.out, imp))
		}
		if s.OneWay != Out {
			undo = append(undo, e.Impair(1-e.out, imp))
		}
	}
	return &healing{text: s.traffic() + " flowed freely again", do: func(context.Context) error {
		for _, u := range undo {
			u()
		}
		return nil
	}}
}
