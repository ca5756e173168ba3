package nemesis

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lockpick/lockpick/internal/cluster/clock"
)

var clockJump = shift("clock-jump", "jumped", "jumped")

// clockOffset is a jump by another name, for a clock that is wrong from the start.
var clockOffset = shift("clock-offset", "was set", "were set")

func shift(name, verb, plural string) *Kind {
	return &Kind{
		Name: name, Class: Clock, Needs: []string{"target", "by"},
		Tell: func(s *Strike) string { return fmt.Sprintf("%s %s %s", s.clocks(), s.agree(verb, plural), skew(s.By)) },
		Apply: func(ctx context.Context, s *Strike) (*Healing, error) {
			return nil, s.skewClocks(ctx, func(_ string, c *clock.Clock) { c.Jump(s.By) })
		},
	}
}

var clockRate = &Kind{
	Name: "clock-rate", Class: Clock, Needs: []string{"target", "rate"}, Takes: []string{"for"},
	Tell: func(s *Strike) string { return fmt.Sprintf("%s began to run at %g× speed", s.clocks(), s.Rate) },
	Apply: func(ctx context.Context, s *Strike) (*Healing, error) {
		drifting := map[string]*clock.Clock{}
		err := s.skewClocks(ctx, func(name string, c *clock.Clock) {
			c.SetRate(s.Rate)
			drifting[name] = c
		})
		return &Healing{Text: s.clocks() + " ran at normal speed again, from the wrong time", Do: func(context.Context) error {
			for name, c := range drifting {
				if !s.stillStruck(name) {
					c.SetRate(1)
				}
			}
			return nil
		}}, err
	},
}

// patience is how long a step waits to see a clock move. The watch then goes on
// in the background, since an idle or paused process reads no clock.
const patience = 500 * time.Millisecond

// skewClocks changes each target's clock. The fault bites once all are seen to follow.
func (s *Strike) skewClocks(ctx context.Context, change func(name string, c *clock.Clock)) error {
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
			s.Bit(evidence[0])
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
	clock   *clock.Clock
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
