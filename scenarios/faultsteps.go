package scenarios

import (
	"context"
	"errors"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster/link"
	"github.com/lockpick/lockpick/nemesis"
)

func (s *session) inject(ctx context.Context, kind *nemesis.Kind, args Args) error {
	length := func(span Span) time.Duration { return s.settings.length(span, "") }
	fault := nemesis.Fault{
		Kind: kind, Targets: args.Target, From: args.From, OneWay: args.OneWay, Rate: args.Rate,
		Delay: length(args.Delay), Jitter: length(args.Jitter), By: length(args.By), For: length(args.For),
	}
	if args.For != "" {
		fault.For = max(fault.For, time.Nanosecond) // `for: 0s` heals at once
	}
	if args.Until == UntilAnswered {
		fault.Until = s.actors[args.struckClient()].client.NextAnswer
	}
	if at := args.At; at != nil {
		fault.At = &nemesis.Trigger{Client: at.Client, Node: at.Node, Direction: link.Request, Nth: at.Request}
		if at.Reply > 0 {
			fault.At.Direction, fault.At.Nth = link.Reply, at.Reply
		}
	}
	if step := int(s.current.Load()) + 1; len(args.Then) > 0 {
		fault.Then = func() { s.followUps.Go(func() { s.followUp(ctx, step, args.Then) }) }
	}
	injection, err := s.nemesis.Inject(ctx, fault)
	s.lastFault.Store(injection)
	return err
}

// followUp performs a fault's then steps. One that does not fire is charged to the fault's step.
func (s *session) followUp(ctx context.Context, step int, then []Step) {
	err := s.steps(ctx, then)
	if _, missed := errors.AsType[unfired](err); missed {
		s.note(history.Step, history.Value{Step: step, Text: "the fault's then steps"}, err)
	} else if err != nil {
		s.fail(err)
	}
}

func (s *session) healStep(ctx context.Context, args Args) (string, error) {
	return "", s.nemesis.HealTargets(ctx, args.Target)
}

// grantsBetweenFaults shows that the lock came back, and gives a killed client time to.
const grantsBetweenFaults = 5

// chaosStep runs a seeded schedule of faults, one after another.
func (s *session) chaosStep(ctx context.Context, args Args) (string, error) {
	s.hurry(nil)
	classes := nemesis.Survivable
	if len(args.Classes) > 0 {
		classes = nil
		for _, class := range args.Classes {
			classes = append(classes, nemesis.Class(class))
		}
	}
	next := s.nemesis.Schedule(s.random(), classes, s.settings.ttl)
	end, patience := time.Now().Add(s.settings.length(args.For, "")), s.settings.length(usualWait, "")
	for i := 0; (args.Faults == 0 || i < args.Faults) && (args.For == "" || time.Now().Before(end)); i++ {
		for _, h := range s.hosts {
			if _, err := h.live(ctx); err != nil {
				return "", err
			}
		}
		if err := s.nemesis.Endure(ctx, next(), patience); err != nil {
			return "", err
		}
		s.awaitAnswers(ctx, grantsBetweenFaults, 0, patience) // if none come, recovery says so
	}
	return "", nil
}
