package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/locks"
	core "github.com/lockpick/lockpick/locks/driver/internal/serve"
)

// Serve answers requests with a lock of the given kind until the input or ctx
// ends. It releases nothing on its way out, as a process that exits would not.
func Serve(ctx context.Context, kind locks.Kind, in io.Reader, out io.Writer) error {
	d := core.Driver{Connect: func(ctx context.Context, cfg core.Config) (core.Lock, error) {
		if len(kind.Backends) > 0 && !slices.Contains(kind.Backends, cfg.Backend) {
			return nil, fmt.Errorf("%w: %s runs on %s, not on %q", errors.ErrUnsupported, kind.Name, strings.Join(kind.Backends, " or "), cfg.Backend)
		}
		lock, err := kind.Open(ctx, locks.Config{Backend: cfg.Backend, Endpoints: cfg.Endpoints, TTL: cfg.TTL, Params: cfg.Params})
		if err != nil {
			return nil, fmt.Errorf("opening %s: %w", kind.Name, err)
		}
		return served{lock, cfg.TTL, slices.Contains(kind.Caps, locks.CapExtend)}, nil
	}}
	for _, c := range kind.Caps {
		d.Caps = append(d.Caps, string(c))
	}
	return d.Serve(ctx, in, out)
}

// served is a built-in lock, in the shape of any other driver's.
type served struct {
	locks.Lock
	asked   time.Duration
	extends bool
}

func (s served) TTL() time.Duration {
	if leased, ok := s.Lock.(locks.Leased); ok {
		return leased.TTL()
	}
	return s.asked
}

func (s served) Acquire(ctx context.Context, req core.Request) (*core.Grant, error) {
	grant, err := s.Lock.Acquire(ctx, locks.Request(req))
	if granted, err := core.Outcome(err, locks.ErrBusy); !granted {
		return nil, err
	}
	g := &core.Grant{
		Check:   func(ctx context.Context) (bool, error) { return grant.Held(ctx), nil },
		Release: func(ctx context.Context) (bool, error) { return core.Outcome(grant.Release(ctx), locks.ErrLost) },
	}
	if fenced, ok := grant.(locks.Fenced); ok {
		g.Token = fenced.Token()
	}
	if extender, ok := grant.(locks.Extender); ok && s.extends {
		g.Extend = func(ctx context.Context) (bool, error) { return core.Outcome(extender.Extend(ctx), locks.ErrLost) }
	}
	if storer, ok := grant.(locks.Storer); ok {
		g.Do = func(ctx context.Context, action json.RawMessage) (any, error) { return do(ctx, storer, action) }
	}
	return g, nil
}

func do(ctx context.Context, storer locks.Storer, text json.RawMessage) (locks.Effect, error) {
	var action locks.Action
	if err := json.Unmarshal(text, &action); err != nil {
		return locks.Effect{}, fmt.Errorf(`do needs an "action": %w`, err)
	}
	effect, err := storer.Do(ctx, action)
	if errors.Is(err, locks.ErrRejected) || errors.Is(err, locks.ErrLost) {
		err = rejection{err}
	}
	return effect, err
}

// rejection keeps the store's own words.
type rejection struct{ error }

func (rejection) Unwrap() error { return core.ErrRejected }
