package nemesis

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"syscall"
	"time"

	"github.com/lockpick/lockpick/internal/cluster/link"
)

var partition = &Kind{
	Name: "partition", Class: Network, Needs: []string{"target"}, Takes: []string{"from", "one-way", "for"},
	Tell: func(s *Strike) string {
		if s.OneWay != "" {
			return s.traffic() + " was held"
		}
		return s.was() + " cut off from " + s.farSide()
	},
	Apply: func(_ context.Context, s *Strike) (*Healing, error) {
		return s.impair(link.Impairment{Hold: true}, "held"), nil
	},
}

var latency = &Kind{
	Name: "latency", Class: Network, Needs: []string{"target", "delay"}, Takes: []string{"from", "one-way", "jitter", "for"},
	Tell: func(s *Strike) string {
		if s.Jitter > 0 {
			return fmt.Sprintf("%s was delayed by %v ± %v", s.traffic(), s.Delay, s.Jitter)
		}
		return fmt.Sprintf("%s was delayed by %v", s.traffic(), s.Delay)
	},
	Apply: func(_ context.Context, s *Strike) (*Healing, error) {
		delay := func(int) time.Duration { return s.Delay - s.Jitter + rand.N(2*s.Jitter+1) }
		return s.impair(link.Impairment{Delay: delay}, "delayed"), nil
	},
}

var bandwidth = &Kind{
	Name: "bandwidth", Class: Network, Needs: []string{"target", "rate"}, Takes: []string{"from", "one-way", "for"},
	Tell: func(s *Strike) string { return fmt.Sprintf("%s was limited to %g bytes a second", s.traffic(), s.Rate) },
	Apply: func(_ context.Context, s *Strike) (*Healing, error) {
		delay := func(bytes int) time.Duration { return time.Duration(float64(bytes) / s.Rate * float64(time.Second)) }
		return s.impair(link.Impairment{Delay: delay, Serial: true}, "slowed"), nil
	},
}

var reset = &Kind{
	Name: "reset", Class: Network, Needs: []string{"target"}, Takes: []string{"from"},
	Tell: func(s *Strike) string {
		return "the connections " + s.between() + " were reset"
	},
	// A random schedule gives it time, since the last fault may have left nothing connected.
	Apply: func(ctx context.Context, s *Strike) (*Healing, error) {
		for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
			closed := 0
			for _, e := range s.edges() {
				closed += e.Reset()
			}
			if closed > 0 {
				s.Bit(fmt.Sprintf("that closed %d", closed))
			}
			if closed > 0 || time.Since(began) >= s.For || ctx.Err() != nil {
				return nil, nil
			}
		}
	},
}

var refuse = &Kind{
	Name: "refuse", Class: Network, Needs: []string{"target"}, Takes: []string{"from", "for"},
	Tell: func(s *Strike) string {
		return "connections " + s.between() + " were closed and refused"
	},
	Apply: func(ctx context.Context, s *Strike) (*Healing, error) {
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
			s.Bit("a probe was refused on every link")
		}
		return &Healing{Text: "connections " + s.between() + " were accepted again", Do: func(context.Context) (err error) {
			for _, u := range undo {
				err = errors.Join(err, u())
			}
			return err
		}}, nil
	},
}

var hold = &Kind{
	Name: "hold", Class: Network, Needs: []string{"at"}, Takes: []string{"for"},
	Tell: func(s *Strike) string { return s.At.String() + " was held" },
	Apply: func(_ context.Context, s *Strike) (*Healing, error) {
		trap := s.trap
		s.trap = nil // ours to release now
		s.Bit("the message was caught")
		return &Healing{Text: s.At.String() + " was let through", Do: func(context.Context) error {
			trap.Release()
			return nil
		}}, nil
	},
}

var drop = &Kind{
	Name: "drop", Class: Network, Needs: []string{"at"},
	Tell: func(s *Strike) string { return s.At.String() + " was dropped and its connection closed" },
	Apply: func(_ context.Context, s *Strike) (*Healing, error) {
		s.trap.Drop()
		s.Bit("the message was caught")
		return nil, nil
	},
}

func (t *Trigger) String() string {
	node := t.Node
	if node == Nodes {
		node = "the servers"
	}
	if t.Direction == link.Request {
		return fmt.Sprintf("request %d from %s to %s", t.Nth, t.Client, node)
	}
	return fmt.Sprintf("reply %d from %s to %s", t.Nth, node, t.Client)
}

// impair applies an impairment to the strike's links. It bites with the first
// message that meets it.
func (s *Strike) impair(imp link.Impairment, done string) *Healing {
	var undo []func()
	for _, e := range s.edges() {
		imp.Touched = func(data []byte) { s.Bit(fmt.Sprintf("%d bytes were %s on link %s", len(data), done, e)) }
		if s.OneWay != In {
			undo = append(undo, e.Impair(e.out, imp))
		}
		if s.OneWay != Out {
			undo = append(undo, e.Impair(1-e.out, imp))
		}
	}
	return &Healing{Text: s.traffic() + " flowed freely again", Do: func(context.Context) error {
		for _, u := range undo {
			u()
		}
		return nil
	}}
}
