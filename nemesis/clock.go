package nemesis

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/span"
)

// ClockJump moves a wall clock at a stroke.
type ClockJump struct {
	By span.Signed `yaml:"by"`
}

// Kind implements Fault.
func (ClockJump) Kind() Kind {
	ahead, back := ClockJump{"3*ttl"}, ClockJump{"-3*ttl"}
	return Kind{
		Name: "clock-jump", Class: ClockClass, Chaos: []Draw{{On: OnAnyone, Faults: []Fault{back, ahead}}},
		Hunt: []Variant{
			{Name: "client clock ahead", Where: AtRest | AtWaiter, Fault: ahead},
			{Name: "client clock back", Where: AtRest | AtStart, Fault: back},
			{Name: "server clock ahead", Where: AtRest, On: OnNode, Fault: ahead},
			{Name: "server clock back", Where: AtRest, On: OnNode, Fault: ClockJump{"-ttl"}},
		},
	}
}

func (j ClockJump) describe(s *strike) history.Value { return j.moved(s, "jumped") }

func (j ClockJump) moved(s *strike, verb string) history.Value {
	by := s.Length(span.Span(j.By))
	return history.Value{Text: fmt.Sprintf("%s %s %s", s.clocks(), verb, skew(by)), By: by}
}

func (j ClockJump) apply(ctx context.Context, s *strike) (*healing, error) {
	return nil, s.skewClocks(ctx, func(_ string, c Clock) { c.Jump(s.Length(span.Span(j.By))) })
}

// ClockOffset is a jump by another name, for a clock that is wrong from the start.
type ClockOffset struct{ ClockJump }

// Kind implements Fault.
func (ClockOffset) Kind() Kind { return Kind{Name: "clock-offset", Class: ClockClass} }

func (o ClockOffset) describe(s *strike) history.Value {
	return o.moved(s, s.agree("was set", "were set"))
}

// ClockRate makes a wall clock run fast or slow.
type ClockRate struct {
	Rate float64 `yaml:"rate"`
	// Monotonic has the monotonic clock drift too, as a bad oscillator would.
	Monotonic bool `yaml:"monotonic,omitempty"`
}

// Kind implements Fault.
func (ClockRate) Kind() Kind { return Kind{Name: "clock-rate", Class: ClockClass, Lasts: true} }

func (r ClockRate) describe(s *strike) history.Value {
	if r.Monotonic {
		return told("%s began to run at %g× speed, monotonic time too", s.clocks(), r.Rate)
	}
	return told("%s began to run at %g× speed", s.clocks(), r.Rate)
}

func (r ClockRate) apply(ctx context.Context, s *strike) (*healing, error) {
	drifting := map[string]Clock{}
	err := s.skewClocks(ctx, func(name string, c Clock) {
		if c.SetRate(r.Rate); r.Monotonic {
			c.SetMonotonicRate(r.Rate)
		}
		drifting[name] = c
	})
	return &healing{text: s.clocks() + " ran at normal speed again, from the wrong time", do: func(context.Context) error {
		for name, c := range drifting {
			if !s.stillStruck(name) {
				c.SetRate(1)
				c.SetMonotonicRate(1)
			}
		}
		return nil
	}}, err
}

// patience is how long a step waits to see a clock move. The watch then goes on
// in the background, since an idle or paused process reads no clock.
const patience = 500 * time.Millisecond

// skewClocks changes each target's clock. The fault bites once all are seen to follow.
func (s *strike) skewClocks(ctx context.Context, change func(name string, c Clock)) error {
	var sightings []*sighting
	err := s.eachProcess(func(name string, p Process) error {
		c, err := p.Clock()
		if err == nil {
			before := c.Offset()
			change(name, c)
			sightings = append(sightings, &sighting{name, p, c, before, c.Reads()})
		}
		return err
	})
	if err != nil || len(sightings) == 0 {
		return err
	}
	seen := make(chan struct{})
	s.watch(func(ctx context.Context) {
		defer close(seen)
		evidence := make([]string, len(sightings))
		var all sync.WaitGroup
		for i, one := range sightings {
			all.Go(func() { evidence[i] = one.await(ctx) })
		}
		if all.Wait(); ctx.Err() == nil {
			s.bit(evidence[0])
		}
	})
	select {
	case <-seen:
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return nil
}

// sighting looks for a process to follow its changed clock.
type sighting struct {
	name    string
	process Process
	clock   Clock
	before  time.Duration // the offset before the change
	reads   uint64        // the clock's count just after it
}

func (s *sighting) await(ctx context.Context) string {
	for {
		if evidence := s.look(ctx); evidence != "" {
			return evidence
		}
		select {
		case <-ctx.Done():
			return ""
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (s *sighting) look(ctx context.Context) string {
	const slack = 5 * time.Millisecond // servers round and cache the time
	moved := s.clock.Offset() - s.before
	asked := time.Now().Round(0)
	told, err := s.process.Time(ctx)
	if errors.Is(err, errors.ErrUnsupported) && moved.Abs() > slack && s.clock.Reads() > s.reads {
		return fmt.Sprintf("%s read its clock, which was %s", s.name, skew(s.clock.Offset()))
	}
	if err != nil {
		return ""
	}
	// The true offset lies between these. It must have left the old one, the right way.
	least, most := told.Sub(time.Now().Round(0)), told.Sub(asked)
	if moved > 0 && least > s.before+slack || moved < 0 && most < s.before-slack {
		return fmt.Sprintf("%s told a time %s", s.name, skew((least+most)/2))
	}
	return ""
}
