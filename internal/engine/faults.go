package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

func (p *player) inject(ctx context.Context, step scenarios.Inject) error {
	var hooks nemesis.Hooks
	if step.Until == scenarios.UntilAnswered {
		hooks.Until = p.Clients[step.Client()].NextAnswer
	}
	if number := int(p.current.Load()) + 1; len(step.Then) > 0 {
		hooks.Then = func() { p.followUps.Go(func() { p.followUp(ctx, number, step.Then) }) }
	}
	return p.Nemesis.Inject(ctx, step.Spec, hooks)
}

// followUp plays a fault's then steps. One that does not fire is charged to the fault's step.
func (p *player) followUp(ctx context.Context, step int, then scenarios.Steps) {
	err := p.nested(ctx, then)
	if _, missed := errors.AsType[unfired](err); missed {
		p.Arena.Recorder.Note(history.Step, history.Value{Step: step, Text: "the fault's then steps"}, err)
	} else if err != nil {
		p.Arena.Fail(err)
	}
}

// awaitSlack is on top of the recovery bound, for an election or a restart.
const awaitSlack = 10 * time.Second

func (p *player) await(ctx context.Context, step scenarios.Await) error {
	limit := p.usualWait() + p.Settings.MaxWork + awaitSlack
	switch step.Event {
	case scenarios.AwaitFault:
		if whyNot := p.Nemesis.AwaitBite(ctx, limit); whyNot != "" {
			return unfired(whyNot)
		}
	case scenarios.AwaitCalm:
		p.Nemesis.Disarm(nil)
		p.followUps.Wait()
		if err := p.Nemesis.Settle(ctx); err != nil {
			return err
		}
	}
	if !p.load.awaitAnswers(ctx, int64(step.Grants), int64(step.Refusals), limit) {
		return unfired(fmt.Sprintf("nothing more came for %v", limit))
	}
	return nil
}

// grantsBetweenFaults shows that the lock came back, and gives a killed client time to.
const grantsBetweenFaults = 5

func (p *player) chaos(ctx context.Context, step scenarios.Chaos) error {
	if len(step.Classes) == 0 {
		step.Classes = nemesis.Survivable
	}
	next, end := p.Nemesis.Schedule(p.random(), step.Classes), time.Now().Add(p.Settings.Length(step.For))
	for i := 0; (step.Faults == 0 || i < step.Faults) && (step.For == "" || time.Now().Before(end)); i++ {
		for _, c := range p.Clients {
			if err := c.Start(ctx); err != nil {
				return err
			}
		}
		if err := p.Nemesis.Endure(ctx, next(), p.usualWait()); err != nil {
			return err
		}
		p.load.awaitAnswers(ctx, grantsBetweenFaults, 0, p.usualWait()) // If none come, recovery says so.
	}
	return nil
}
