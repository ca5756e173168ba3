package workloads

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/workloads/store"
)

// Arena is what the clients of one run share.
type Arena struct {
	Recorder  *history.Recorder
	Store     store.Store
	Mode      store.Mode
	Initial   int64 // each key's number at first
	Permits   int   // of a lock that declares the cap counting
	Unguarded bool  // never check before a store operation
	Fail      func(error)
	Grants    *atomic.Int64 // the number of the last grant

	// Granted and Refused count how acquires ended.
	Granted, Refused atomic.Int64

	quickest atomic.Int64 // of all grants, in nanoseconds
	probes   sync.WaitGroup
	probed   atomic.Pointer[context.Context] // It ends once the latest probe has been answered, or has had time to be.

	keysMu sync.Mutex
	keys   map[string]func() error // each sets its key up, once

	holdersMu sync.Mutex
	holders   map[string][]*Grant // by key: granted, alive, and release not yet called
}

// Client is one owner.
type Client struct {
	Name string

	arena  *Arena
	driver func(context.Context) (*Conn, error)
	store  locks.Storer

	answers answers
}

// NewClient adds a client. driver returns its live process, and store is its
// own way to the arena's store.
func (a *Arena) NewClient(name string, driver func(context.Context) (*Conn, error), store locks.Storer) *Client {
	return &Client{Name: name, arena: a, driver: driver, store: store}
}

// Start returns once the client's process is up.
func (c *Client) Start(ctx context.Context) error {
	_, err := c.driver(ctx)
	return err
}

func (c *Client) newGrant(ctx context.Context, key string, shared bool) (*Grant, error) {
	d, err := c.driver(ctx)
	if err != nil {
		return nil, err
	}
	return &Grant{client: c, driver: d, key: key, shared: shared, id: "g" + strconv.FormatInt(c.arena.Grants.Add(1), 10)}, nil
}

func (a *Arena) setup(ctx context.Context, key string) error {
	a.keysMu.Lock()
	once, ok := a.keys[key]
	if !ok {
		once = sync.OnceValue(func() error { return a.create(ctx, key) })
		if a.keys == nil {
			a.keys = map[string]func() error{}
		}
		a.keys[key] = once
	}
	a.keysMu.Unlock()
	return once()
}

func (a *Arena) create(ctx context.Context, key string) error {
	if err := a.Store.Setup(ctx, key, a.Initial); err != nil {
		err = fmt.Errorf("set up %q in the store: %w", key, err)
		a.Fail(err)
		return err
	}
	a.Recorder.Record(history.Event{
		Process: history.Store, Type: history.Info, F: history.Setup, Key: key, Value: history.Value{N: a.Initial},
	})
	return nil
}

// QuickestGrant returns the shortest time that the lock has taken to say yes.
func (a *Arena) QuickestGrant() time.Duration { return time.Duration(a.quickest.Load()) }

// probeTime is plenty for a holder that is awake, and needs no server to answer.
const probeTime = 20 * time.Millisecond

// AwaitProbes gives the latest probe a moment to be answered.
func (a *Arena) AwaitProbes() {
	if due := a.probed.Load(); due != nil {
		<-(*due).Done()
	}
}

// Wait returns once no probe is under way.
func (a *Arena) Wait() { a.probes.Wait() }

// RecordFinal records every key's record. Call it once all operations have ended.
func (a *Arena) RecordFinal(ctx context.Context) error {
	for _, key := range slices.Sorted(maps.Keys(a.keys)) {
		r, err := a.Store.Final(ctx, key)
		if err != nil {
			return fmt.Errorf("read %q from the store: %w", key, err)
		}
		a.Recorder.Record(history.Event{
			Process: history.Store, Type: history.Info, F: history.Final, Key: key,
			Value: history.Value{N: r.N, Version: r.Version, Effects: r.Effects},
		})
	}
	return nil
}

// admit notes a new holder, and if it is one too many, asks the others whether they still hold the key.
func (a *Arena) admit(ctx context.Context, g *Grant, took time.Duration) {
	a.holdersMu.Lock()
	defer a.holdersMu.Unlock()
	if a.holders == nil {
		a.holders = map[string][]*Grant{}
	}
	if quickest := a.QuickestGrant(); quickest == 0 || took < quickest {
		a.quickest.Store(int64(took))
	}
	others := slices.DeleteFunc(a.holders[g.key], func(other *Grant) bool { return other.driver.killed.Err() != nil })
	full := a.full(others, g.shared)
	for _, other := range others {
		if full && other.client != g.client && other.probeDue.CompareAndSwap(false, true) {
			due, answered := context.WithTimeout(ctx, probeTime)
			a.probed.Store(&due)
			a.probes.Go(func() {
				defer answered()
				other.probe(ctx)
			})
		}
	}
	a.holders[g.key] = append(others, g)
}

// KeptOut reports whether other clients that are alive have been granted a key, have yet to release it, and leave no room for this one.
func (a *Arena) KeptOut(client string, op Operation) bool {
	a.holdersMu.Lock()
	defer a.holdersMu.Unlock()
	holders := slices.DeleteFunc(slices.Clone(a.holders[op.Key]), func(g *Grant) bool { return g.driver.killed.Err() != nil })
	return slices.ContainsFunc(holders, func(g *Grant) bool { return g.client.Name != client }) && a.full(holders, op.Shared)
}

// Fills reports whether the grant and the other holders leave no room for anyone.
func (g *Grant) Fills() bool {
	return g.client.arena.KeptOut("", Operation{Key: g.key, Shared: g.Can(locks.CapShared)})
}

// full reports whether some holders leave no room for a request.
func (a *Arena) full(holders []*Grant, shared bool) bool {
	if len(holders) == 0 {
		return false
	}
	counting, readWrite := holders[0].Can(locks.CapCounting), holders[0].Can(locks.CapShared)
	writer := !shared || slices.ContainsFunc(holders, func(g *Grant) bool { return !g.shared })
	return counting && len(holders) >= a.Permits || writer && (readWrite || !counting)
}

func (a *Arena) dismiss(g *Grant) {
	a.holdersMu.Lock()
	defer a.holdersMu.Unlock()
	a.holders[g.key] = slices.DeleteFunc(a.holders[g.key], func(other *Grant) bool { return other == g })
}
