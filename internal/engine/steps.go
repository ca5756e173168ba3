package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// play plays one step, and may say how it came out.
func (p *player) play(ctx context.Context, step scenarios.Step) (outcome string, err error) {
	switch step := step.(type) {
	case scenarios.Run:
		if p.Plan.App != nil {
			return p.apps.run(ctx, step)
		}
		return p.scripted.run(ctx, step)
	case scenarios.Acquire:
		return p.scripted.acquire(ctx, step)
	case scenarios.Release:
		return p.scripted.release(ctx, step)
	case scenarios.Extend:
		return p.scripted.extend(ctx, step), nil
	case scenarios.Check:
		return p.scripted.onGrant(step.Client, step.Stale, func(g *workloads.Grant) error { return g.Check(ctx, false) }), nil
	case scenarios.Cancel:
		return p.scripted.cancel(ctx, step), nil
	case scenarios.Keep:
		return p.scripted.keep(ctx, step)
	case scenarios.Inject:
		return "", p.inject(ctx, step)
	case scenarios.Heal:
		p.Arena.AwaitProbes() // A holder that was cut off must say what it believes before it can hear otherwise.
		return "", p.Nemesis.Heal(ctx, step.Target)
	case scenarios.Repeat:
		for i := 0; i < step.Times && err == nil; i++ {
			err = p.nested(ctx, step.Steps)
		}
		return "", err
	}
	p.scripted.hurry(nil) // The other steps only wait.
	switch step := step.(type) {
	case scenarios.Load:
		return "", p.load.start(ctx, step)
	case scenarios.Stop:
		return "", cmp.Or(p.load.stop(), p.filler.stop())
	case scenarios.Occupy:
		p.filler.occupy(ctx, step)
		return "", nil
	case scenarios.Fill:
		if p.filler.fill(ctx, step) {
			return "", nil
		}
		p.scripted.blocked.Store(true)
		return "blocked", nil
	case scenarios.Await:
		return "", p.await(ctx, step)
	case scenarios.Sleep:
		return "", sleep(ctx, p.Settings.Length(step.For))
	case scenarios.Chaos:
		return "", p.chaos(ctx, step)
	}
	return "", fmt.Errorf("the engine cannot play %s", scenarios.Text(step))
}

// step plays the first of the steps that are left.
func (p *player) step(ctx context.Context, left scenarios.Steps) (string, error) {
	if _, waits := left[0].(scenarios.Await); !waits && scenarios.AboutFaults(left[0]) {
		// A fault may take a while, in which no client may linger unless it is meant for that client.
		p.scripted.hurryAll(func(client string, _ *operation) bool { return !aimsAt(left, client) })
	}
	outcome, err := p.play(ctx, left[0])
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if run, ok := left[0].(scenarios.Run); ok && outcome == nothingToDo && !p.scripted.blocked.Load() && aimsAt(left[1:], run.Client) {
		return "", unfired("the client found nothing to do, so the fault that follows misses its moment")
	}
	return outcome, err
}

// nested plays the steps within another, up to the first that does not fire.
func (p *player) nested(ctx context.Context, steps scenarios.Steps) error {
	for i := range steps {
		if _, err := p.step(ctx, steps[i:]); err != nil {
			return err
		}
	}
	return nil
}

// aimsAt reports whether the faults that the steps begin with name a client.
func aimsAt(steps scenarios.Steps, client string) bool {
	for _, step := range steps {
		if await, _ := step.(scenarios.Await); !scenarios.AboutFaults(step) || await.Event == scenarios.AwaitCalm {
			break
		}
		f, _ := step.(scenarios.Inject)
		names := slices.Concat(f.Target, f.From)
		if f.Client() == client || slices.Contains(names, client) || slices.Contains(names, nemesis.Clients) || slices.Contains(f.Target, nemesis.Store) {
			return true
		}
	}
	return false
}
