package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
)

// Grant is the runner's handle on one acquire. Its methods record what they do,
// and return locks.ErrBusy or locks.ErrLost for a definite no.
type Grant struct {
	client  *Client
	driver  *Conn
	key, id string
	shared  bool

	token    uint64
	underWay atomic.Int64 // the id of its acquire or its release
	probeDue atomic.Bool

	mu       sync.Mutex // one request at a time, so a probe follows a pending do
	released bool
}

// Can reports whether the grant's driver declared a cap.
func (g *Grant) Can(c locks.Cap) bool { return g.driver.Can(c) }

// Killed is closed once a fault kills the grant's process.
func (g *Grant) Killed() <-chan struct{} { return g.driver.killed.Done() }

func (g *Grant) record(e history.Event) {
	e.Process, e.Key, e.Grant = g.client.Name, g.key, g.id
	g.client.arena.Recorder.Record(e)
}

// call makes one recorded call on the lock.
func (g *Grant) call(ctx context.Context, req driver.Request, value history.Value, sending, queued func()) (driver.Reply, error) {
	f, sent := history.Func(req.Op), false
	req.Grant = g.id
	reply, err := g.driver.call(ctx, req, func() {
		sent = true
		g.record(history.Event{Type: history.Invoke, F: f, Value: value})
		if sending != nil {
			sending()
		}
	}, queued)
	if err == nil {
		err = g.refusal(req.Op, reply)
	}
	if sent {
		end := completion(f, err)
		if err == nil && f == history.Acquire {
			end.Token = reply.Token
		}
		g.record(end)
		g.client.answers.announce()
	}
	return reply, err
}

// refusal turns a reply into an error, unless it is a yes.
func (g *Grant) refusal(op driver.Op, reply driver.Reply) error {
	switch reply.Result {
	case driver.OK, driver.Held:
		return nil
	case driver.Busy:
		return locks.ErrBusy
	case driver.Lost:
		return locks.ErrLost
	case driver.Rejected:
		return fmt.Errorf("%w: %s", locks.ErrRejected, strings.TrimPrefix(reply.Error, locks.ErrRejected.Error()+": "))
	case driver.Unsupported:
		err := fmt.Errorf("it answered unsupported to %s, which it must implement", op)
		g.driver.broken(err)
		return err
	default:
		return errors.New(cmp.Or(reply.Error, "the driver answered unknown"))
	}
}

// errNotSent marks a store action that never reached the store.
var errNotSent = errors.New("never sent")

func completion(f history.Func, err error) history.Event {
	switch {
	case err == nil:
		return history.Event{Type: history.OK, F: f}
	case errors.Is(err, locks.ErrBusy), errors.Is(err, locks.ErrLost):
		return history.Event{Type: history.Fail, F: f}
	case errors.Is(err, locks.ErrRejected):
		return history.Event{Type: history.Fail, F: f, Error: err.Error()}
	}
	return history.Event{Type: history.Info, F: f, Error: err.Error()}
}

func (g *Grant) acquire(ctx context.Context, wait time.Duration, reach func(Point, *Grant) bool) error {
	millis := (wait + time.Millisecond - 1).Milliseconds()
	req := driver.Request{ID: g.driver.conn.NextID(), Op: driver.Acquire, Owner: g.driver.owner(g.client.Name), Key: g.key, WaitMillis: &millis}
	if g.shared {
		req.Mode = locks.Shared
	}
	g.underWay.Store(req.ID)
	reach(Asking, g)
	sending := func() {
		if !g.Can(locks.CapFair) {
			reach(Queued, g)
		}
	}
	queued := func() {
		g.record(history.Event{Type: history.Info, F: history.Queued})
		reach(Queued, g)
	}
	asked := time.Now()
	reply, err := g.call(ctx, req, history.Value{Wait: time.Duration(millis) * time.Millisecond, Mode: history.Word(req.Mode)}, sending, queued)
	g.underWay.Store(0)
	arena := g.client.arena
	if err != nil {
		arena.Refused.Add(1)
		return err
	}
	if g.Can(locks.CapToken) {
		if g.token, err = strconv.ParseUint(reply.Token, 10, 63); err != nil {
			g.driver.broken(fmt.Errorf("it declared the token cap, but granted with the token %q; send a decimal below 2^63", reply.Token))
			return err
		}
	}
	arena.Granted.Add(1)
	arena.admit(ctx, g, time.Since(asked))
	return nil
}

// Cancel asks the driver to give up the acquire or the release, if one is under way.
func (g *Grant) Cancel(ctx context.Context) error {
	target := g.underWay.Load()
	if target == 0 {
		return nil
	}
	_, err := g.driver.call(ctx, driver.Request{Op: driver.Cancel, Target: target}, func() {
		g.record(history.Event{Type: history.Info, F: history.Cancel})
	}, nil)
	return err
}

// Check asks whether the lock is still held.
func (g *Grant) Check(ctx context.Context, probe bool) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, err := g.call(ctx, driver.Request{Op: driver.Check}, history.Value{Probe: probe}, nil, nil)
	return err
}

// probe checks on a holder because someone else was granted.
func (g *Grant) probe(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.probeDue.Store(false)
	if !g.released {
		_, _ = g.call(ctx, driver.Request{Op: driver.Check}, history.Value{Probe: true}, nil, nil) // the history has the answer
	}
}

// Extend starts the lease anew.
func (g *Grant) Extend(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, err := g.call(ctx, driver.Request{Op: driver.Extend}, history.Value{}, nil, nil)
	return err
}

// Renew extends the lease as a careful application would: if it can, and nothing else does.
func (g *Grant) Renew(ctx context.Context) error {
	if g.Can(locks.CapExtend) && !g.Can(locks.CapRenews) {
		return g.Extend(ctx)
	}
	return nil
}

// Release gives the lock back. It may be called again, as on a stale handle.
func (g *Grant) Release(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.released = true
	g.client.arena.dismiss(g)
	req := driver.Request{ID: g.driver.conn.NextID(), Op: driver.Release}
	defer g.underWay.Store(0)
	_, err := g.call(ctx, req, history.Value{}, func() { g.underWay.Store(req.ID) }, nil)
	return err
}

// do performs a store action. It takes effect only once the driver has answered,
// so that a frozen or dead client cannot write.
func (g *Grant) do(ctx context.Context, action locks.Action) (locks.Effect, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	action.Key = g.key
	if action.Verb != locks.Return { // A pool takes its connections back from anyone.
		g.client.arena.Mode.Condition(&action, g.token)
	}
	f, sent := history.Func(action.Verb), false
	reply, err := g.driver.call(ctx, driver.Request{Op: driver.Do, Grant: g.id, Action: &action}, func() {
		sent = true
		g.record(history.Event{Type: history.Invoke, F: f, Value: history.Value{N: action.N}})
	}, nil)
	if !sent {
		return locks.Effect{}, errors.Join(errNotSent, err)
	}
	if err == nil {
		err = g.refusal(driver.Do, reply)
	}
	var effect locks.Effect
	switch {
	case !g.Can(locks.CapStore) && err != nil:
		g.record(history.Event{Type: history.Fail, F: f, Error: err.Error()})
		return effect, errors.Join(errNotSent, err)
	case !g.Can(locks.CapStore):
		effect, err = g.client.store.Do(ctx, action)
	case reply.Effect != nil:
		effect = *reply.Effect
	}
	g.record(stored(f, effect, err))
	return effect, err
}

// directly acts on the store with no word to the driver, and records that under a grant's id, or none.
func (g *Grant) directly(ctx context.Context, verb locks.Verb, id string) (locks.Effect, error) {
	record := func(e history.Event) {
		e.Process, e.Key, e.Grant = g.client.Name, g.key, id
		g.client.arena.Recorder.Record(e)
	}
	record(history.Event{Type: history.Invoke, F: history.Func(verb)})
	effect, err := g.client.store.Do(ctx, locks.Action{Verb: verb, Key: g.key})
	record(stored(history.Func(verb), effect, err))
	return effect, err
}

func stored(f history.Func, effect locks.Effect, err error) history.Event {
	e := completion(f, err)
	if err == nil {
		e.Value = history.Value{
			N: effect.N, Version: effect.Version, Base: effect.Base,
			Retries: effect.Retries, Pending: effect.Pending, Duplicate: effect.Duplicate,
		}
	}
	return e
}
