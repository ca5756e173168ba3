package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
)

// Offers checks that a lock has the caps that the plan needs.
func (p *Plan) Offers(caps []locks.Cap) error {
	if err := p.checkRoom(caps); err != nil {
		return err
	}
	lock := cmp.Or(p.Lock, "the driver")
	if p.StoreMode.NeedsToken && !slices.Contains(caps, locks.CapToken) {
		return fmt.Errorf("%w: the %s store needs a token, and %s has none; try --store versioned", backend.ErrUnsupported, p.Store, lock)
	}
	if slices.Contains(caps, locks.CapStore) && p.Storage != p.Backend {
		return fmt.Errorf("%w: %s does its own store operations, so its storage must be its SQL backend; try --storage %s", backend.ErrUnsupported, lock, p.Backend)
	}
	if len(p.Share) > 0 && !slices.Contains(caps, locks.CapConcurrent) {
		return fmt.Errorf("%w: clients can share a process only if the lock is concurrent, and %s is not", backend.ErrUnsupported, lock)
	}
	return nil
}

// ShortTTL returns a TTL that makes for quick runs on the plan's backend, yet outlasts a busy machine's hiccups.
func (p *Plan) ShortTTL() time.Duration { return cmp.Or(p.BackendSpec.ShortTTL, 400*time.Millisecond) }

// LockParams returns the parameters that are the lock's and not the runner's.
func (p *Plan) LockParams() Params {
	params := Params{}
	for name, value := range p.Params {
		if _, ours := defaults[name]; ours {
			continue
		}
		// A built-in lock's own length of time may derive from the TTL too.
		if d, err := p.Settings.span(span.Span(value)); err == nil && d > 0 && p.LockKind != nil {
			value = d.String()
		}
		params[name] = value
	}
	params[Permits] = strconv.Itoa(p.Settings.Permits) // Only its reply to init tells whether a driver is a semaphore.
	return params
}

// Hosts groups the clients by the process that they run in.
func (p *Plan) Hosts() []Names {
	groups := slices.DeleteFunc(slices.Clone(p.Share), func(names Names) bool { return len(names) == 0 })
	sharing := slices.Concat(groups...)
	for _, name := range p.ClientNames {
		if !slices.Contains(sharing, name) {
			groups = append(groups, Names{name})
		}
	}
	return groups
}

// WithCommand adds to an outside driver's error how it was started.
func (p *Plan) WithCommand(err error) error {
	if p.Driver != "" {
		return fmt.Errorf("%w\nits command, run in %s: %s", err, cmp.Or(p.DriverDir, "the working folder"), p.Driver)
	}
	return err
}

// BackendName names the plan's backend, or those of its app.
func (p *Plan) BackendName() string { return cmp.Or(p.Backend, p.AppBackends) }

// Subject names what is under test.
func (p *Plan) Subject() string {
	if p.App != nil {
		return cmp.Or(p.App.Start, p.App.Operation.Run)
	}
	return cmp.Or(p.Lock, p.Driver)
}

// MovesClocks reports whether any of the steps may inject a clock fault.
func (steps Steps) MovesClocks() bool {
	return slices.ContainsFunc(steps, func(step Step) bool {
		switch step := step.(type) {
		case Inject:
			return step.Fault.Kind().Class == nemesis.ClockClass || step.Then.MovesClocks()
		case Chaos:
			return slices.Contains(step.Classes, nemesis.ClockClass)
		case Repeat:
			return step.Steps.MovesClocks()
		}
		return false
	})
}
