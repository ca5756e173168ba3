// Package consul is a lock on a Consul key. Each grant has a session of its own, and the key's LockIndex as its token.
package consul

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/rest"
)

// Kind describes the lock.
var Kind = locks.Kind{
	Name:     "consul",
	Summary:  "a key that a renewed session holds; its LockIndex is the token",
	Backends: []string{"consul"},
	Caps:     []locks.Cap{locks.CapToken, locks.CapExtend, locks.CapRenews, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params: map[string]string{
		"timeout":    "how long to wait for the servers at each step (default 1s)",
		"lock-delay": "how long nobody gets a key whose session has ended (default none; Consul's own is 15s)",
	},
	Open: open,
}

func open(_ context.Context, cfg locks.Config) (locks.Lock, error) {
	timeout, timeoutErr := cfg.Duration("timeout", time.Second)
	delay, delayErr := cfg.Duration("lock-delay", 0)
	if err := errors.Join(timeoutErr, delayErr, cfg.CheckEndpoints("Consul"), lease.CheckTTL(cfg.TTL)); err != nil {
		return nil, err
	}
	client := rest.New(cfg.Endpoints, timeout)
	return lease.NewKeeper(cfg.TTL, func(req locks.Request) lease.Claim {
		// The prefix keeps "", "." and ".." from meaning anything.
		return &claim{client: client, key: "lock/key-" + url.PathEscape(req.Key), ttl: cfg.TTL, delay: delay}
	}, client.Close), nil
}

type claim struct {
	client     *rest.Client
	key        string
	ttl, delay time.Duration
	session    string // empty until one has been made, before which nothing can have taken the key
	taken      bool
}

type entry struct {
	Verb, Key, Session string
	LockIndex          uint64 `json:",omitempty"`
}

// Take looks first, since a session costs two writes.
func (c *claim) Take(ctx context.Context) (*lease.Lease, uint64, error) {
	ctx = context.WithoutCancel(ctx)
	var found []entry
	if err := c.client.Call(ctx, http.MethodGet, "/v1/kv/"+url.PathEscape(c.key), nil, &found); err != nil && !errors.Is(err, rest.ErrNotFound) {
		return nil, 0, err
	}
	if len(found) > 0 && found[0].Session != "" {
		return nil, 0, locks.ErrBusy
	}
	// With no health check, only its TTL ends the session, and that is what the lease counts on.
	asked := map[string]any{"TTL": c.ttl.String(), "LockDelay": c.delay.String(), "NodeChecks": []string{}}
	var made struct{ ID string }
	sent := time.Now()
	if err := c.client.Call(ctx, http.MethodPut, "/v1/session/create", asked, &made); err != nil {
		return nil, 0, err
	}
	c.session = made.ID
	token, err := c.transact(ctx, "lock")
	if errors.Is(err, rest.ErrConflict) {
		_ = c.destroy(ctx) // It holds nothing, and else ends by itself.
		return nil, 0, locks.ErrBusy
	}
	c.taken = err == nil
	return lease.New(sent, c.ttl), token, err
}

// transact is the one way to get the key's LockIndex in the same step as its lock.
func (c *claim) transact(ctx context.Context, verb string) (token uint64, _ error) {
	var reply struct{ Results []struct{ KV entry } }
	err := c.client.Call(ctx, http.MethodPut, "/v1/txn", []map[string]entry{{"KV": {Verb: verb, Key: c.key, Session: c.session}}}, &reply)
	if len(reply.Results) > 0 {
		token = reply.Results[0].KV.LockIndex
	}
	return token, err
}

func (c *claim) destroy(ctx context.Context) error {
	return c.client.Call(ctx, http.MethodPut, "/v1/session/destroy/"+c.session, nil, nil)
}

func (c *claim) Renew(ctx context.Context) error {
	err := c.client.Call(ctx, http.MethodPut, "/v1/session/renew/"+c.session, nil, nil)
	if errors.Is(err, rest.ErrNotFound) {
		return locks.ErrLost
	}
	return err
}

// Free keeps the key, and so its LockIndex. It unlocks first, since the end of a session that holds a key starts the lock delay.
func (c *claim) Free(ctx context.Context) error {
	_, err := c.transact(ctx, "unlock")
	ended := c.destroy(ctx)
	switch {
	case !c.taken: // Once the session is gone, no late request can take the key with it.
		return ended
	case errors.Is(err, rest.ErrConflict):
		return locks.ErrLost
	}
	return err
}

func (c *claim) Unanswered(err error) bool { return c.session != "" && !errors.Is(err, locks.ErrBusy) }
