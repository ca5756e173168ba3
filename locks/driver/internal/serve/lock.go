// Package serve is the driver's end of the protocol, in Go. It needs only the standard
// library, since the Go starter and lockpicktest each get a copy of it.
package serve

//go:generate ../../../../scripts/protocol.sh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// Driver is a lock under test.
type Driver struct {
	// Caps says what the lock can do: token, extend, try, renews, connection, reentrant,
	// fair, concurrent, cancel, counting, shared or store.
	Caps []string
	// Connect runs once in each client's process.
	Connect func(context.Context, Config) (Lock, error)
}

// Config is what a lock connects with.
type Config struct {
	Backend   string
	Endpoints []string // host:port; faults reach only the traffic that goes here
	TTL       time.Duration
	Params    map[string]string // with the "counting" cap, Params["permits"] says how many may hold a key

	inSeconds *atomic.Bool
}

// Seconds rounds the TTL up, for a library that takes whole seconds. Call it
// while connecting, and Lockpick judges the lock by that TTL.
func (c Config) Seconds() int {
	if c.inSeconds != nil {
		c.inSeconds.Store(true)
	}
	return int((c.TTL + time.Second - 1) / time.Second)
}

// Lock is one process's connection to the lock service. If it has a method
// TTL() time.Duration, that names the TTL which the server really granted.
type Lock interface {
	// Acquire returns nil, nil if the lock is still taken when the wait is over.
	// After an error, nobody can tell what the call did.
	Acquire(ctx context.Context, req Request) (*Grant, error)
}

// LockFunc makes a Lock of a function.
type LockFunc func(context.Context, Request) (*Grant, error)

// Acquire calls f.
func (f LockFunc) Acquire(ctx context.Context, req Request) (*Grant, error) { return f(ctx, req) }

// Request asks for one key.
type Request struct {
	Key    string
	Owner  string        // a reentrant lock lets the same owner in again
	Wait   time.Duration // zero tries once
	Shared bool          // a reader asks; only with the "shared" cap
	Queued func()        // a fair lock calls it once the request has its place
}

// Grant is one acquisition. Each call returns false if the lock is no longer ours.
type Grant struct {
	// Check may be nil. The lock then counts as held for as long as its lease must last.
	Check func(context.Context) (bool, error)
	// Release returns ErrUnconfirmed if the library does not say how it went.
	Release func(context.Context) (bool, error)
	Extend  func(context.Context) (bool, error) // with the "extend" cap
	Token   uint64                              // with the "token" cap
	// Do performs a store action, with the "store" cap. It returns ErrRejected if the store refuses it.
	Do func(ctx context.Context, action json.RawMessage) (effect any, err error)

	asked time.Time // Its first lease began no earlier.
}

// Errors that a Grant's calls may return.
var (
	ErrUnconfirmed = errors.New("the library does not say whether its release worked")
	ErrRejected    = errors.New("rejected")
)

// Outcome turns a library's error into an answer: false if it is one of the refusals, which are definite.
func Outcome(err error, refusals ...error) (bool, error) {
	if slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		return false, nil
	}
	return err == nil, err
}

// Poll waits on behalf of a library that can only try.
func (r Request) Poll(ctx context.Context, try func() (*Grant, error)) (*Grant, error) {
	for began := time.Now(); ; {
		asked := time.Now()
		grant, err := try()
		if grant != nil {
			grant.asked = asked
		}
		if grant != nil || err != nil || time.Since(began) >= r.Wait {
			return grant, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Block ends the wait of a library that has no timeout, or one context for both the wait and the hold.
// That context ends only if the wait does. A grant that comes too late is released.
func (r Request) Block(ctx context.Context, take func(context.Context) (*Grant, error)) (*Grant, error) {
	const oneAttempt = 100 * time.Millisecond
	ctx, stop := context.WithTimeout(ctx, max(r.Wait, oneAttempt))
	defer stop()
	holding, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	type taken struct {
		grant *Grant
		err   error
	}
	answer, ended := make(chan taken), make(chan struct{})
	go func() {
		defer close(ended)
		grant, err := take(holding)
		select {
		case answer <- taken{grant, err}:
		case <-holding.Done():
			if grant != nil {
				ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
				defer stop()
				_, _ = grant.Release(ctx) // Nobody is left to tell.
			}
		}
	}()
	select {
	case t := <-answer:
		_ = giveUp // The context lasts as long as the hold.
		return t.grant, t.err
	case <-ctx.Done():
		giveUp()
		closedWithin(oneAttempt, ended) // It may want to clean up.
		return nil, fmt.Errorf("the library was still waiting: %w", ctx.Err())
	}
}
