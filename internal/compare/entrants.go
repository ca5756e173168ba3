package compare

import (
	"context"
	"slices"

	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// control is the built-in lock that lets everyone in.
const control = "none"

// entrant is a lock in the comparison: its results, and what it takes to run it.
type entrant struct {
	*comparison.Lock
	usual *scenarios.Plan // names the lock, its servers and any parameters that the user set, and has no story
	shape string
}

// folder holds the entrant's runs. A driver's command is not fit to name one.
func (e *entrant) folder() string {
	if e.Driver {
		return "driver"
	}
	return e.Name
}

// entrants returns the driver, the built-in locks and the control, in that order.
func (c *comparer) entrants(ctx context.Context) (all []*entrant, err error) {
	if c.opt.Driver != nil {
		own, err := c.enterDriver(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, own)
	}
	for _, kind := range c.opt.Locks {
		e, err := c.enterBuiltin(kind)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	named := slices.ContainsFunc(all, func(e *entrant) bool { return e.Control })
	if named || !slices.ContainsFunc(all, func(e *entrant) bool { return e.NotRun == "" }) {
		return all, nil
	}
	kind, err := c.runner.FindLock(control)
	if err != nil {
		return nil, err
	}
	e, err := c.enterBuiltin(kind)
	if err != nil {
		return nil, err
	}
	clear(e.Benchmarks) // The control is here for the stores, and timing it would only make the others wait.
	return append(all, e), nil
}

func (c *comparer) enterBuiltin(kind locks.Kind) (*entrant, error) {
	usual, err := planUsual(c.runner, scenarios.Overrides{Lock: kind.Name})
	if err != nil {
		return nil, err
	}
	return c.enter(&comparison.Lock{Name: kind.Name, Summary: kind.Summary, Control: kind.Name == control}, usual, kind.Caps)
}

func (c *comparer) enterDriver(ctx context.Context) (*entrant, error) {
	usual := c.opt.Driver
	caps, err := askCaps(ctx, c.runner, usual)
	if err != nil {
		return nil, err
	}
	return c.enter(&comparison.Lock{Name: usual.Driver, Summary: "your own lock, served by " + usual.Driver, Driver: true}, usual, caps)
}

// enter gives a lock its empty cells, and says so if it can't be run here.
func (c *comparer) enter(lock *comparison.Lock, usual *scenarios.Plan, caps []locks.Cap) (*entrant, error) {
	backend, err := backends.Find(usual.Backend)
	if err != nil {
		return nil, err
	}
	lock.Backend, lock.Caps, lock.Benchmarks = backend.Name, []string{}, comparison.NewRow(c.result.Benchmarks)
	for _, offered := range caps {
		lock.Caps = append(lock.Caps, string(offered))
	}
	lock.Prepare(c.result.Faults)
	e := &entrant{Lock: lock, usual: usual}
	service, err := backend.Locate(c.runner.Runtime, c.runner.Images)
	if err != nil {
		lock.NotRun = err.Error()
		return e, nil
	}
	if lock.Durability = backend.Durability; service.Product().StandIn {
		lock.Durability = "none: the stand-in keeps nothing on disk"
	}
	if !lock.Control {
		e.shape = shapeOf(usual)
	}
	return e, nil
}

// planUsual settles which servers a lock or a driver runs on.
func planUsual(runs *runner.Runner, o scenarios.Overrides) (*scenarios.Plan, error) {
	s, err := runs.Adhoc("compare", nil, o)
	if err != nil {
		return nil, err
	}
	s.Steps = scenarios.Steps{scenarios.Stop{}} // A plan needs a step, and this one does nothing.
	return runs.Plan(s)
}
