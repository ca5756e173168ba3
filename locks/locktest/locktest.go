// Package locktest holds the steps and assertions that the tests of all locks share.
package locktest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// Open opens a lock for the length of the test.
func Open(t testing.TB, kind locks.Kind, cfg locks.Config) locks.Lock {
	t.Helper()
	lock, err := kind.Open(t.Context(), cfg)
	Is(t, err, nil)
	t.Cleanup(func() { _ = lock.Close() })
	return lock
}

// Try tries once for the key "k".
func Try(lock locks.Lock) (locks.Grant, error) {
	return lock.Acquire(context.Background(), locks.Request{Key: "k"})
}

// Grant is a Try that must succeed.
func Grant(t testing.TB, lock locks.Lock) locks.Grant {
	t.Helper()
	grant, err := Try(lock)
	Is(t, err, nil)
	return grant
}

// Is fails the test unless err is want, which may be nil.
func Is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// Unknown fails the test unless err leaves the outcome open.
func Unknown(t testing.TB, err error) {
	t.Helper()
	if err == nil || errors.Is(err, locks.ErrBusy) || errors.Is(err, locks.ErrLost) {
		t.Fatalf("got the definite answer %v, want an unknown outcome", err)
	}
}

// Await waits for a condition.
func Await(t testing.TB, what string, met func() bool) {
	t.Helper()
	for start := time.Now(); !met(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// OnlyANamedOwnerReenters takes and releases the key "k" of a reentrant lock.
func OnlyANamedOwnerReenters(t testing.TB, lock locks.Lock) {
	t.Helper()
	ctx := t.Context()
	try := func(owner string, want error) locks.Grant {
		t.Helper()
		grant, err := lock.Acquire(ctx, locks.Request{Key: "k", Owner: owner})
		Is(t, err, want)
		return grant
	}
	outer, inner := try("x", nil), try("x", nil)
	Is(t, inner.Release(ctx), nil)
	Is(t, inner.Release(ctx), locks.ErrLost)
	if inner.Held(ctx) || !outer.Held(ctx) {
		t.Fatal("the inner release must end the inner grant, and only that")
	}
	try("y", locks.ErrBusy)
	Is(t, outer.Release(ctx), nil)

	unnamed := try("", nil)
	try("", locks.ErrBusy)
	Is(t, outer.Release(ctx), locks.ErrLost)
	if outer.Held(ctx) || !unnamed.Held(ctx) {
		t.Fatal("the lock did not pass cleanly to its next holder")
	}
	if next, fenced := unnamed.(locks.Fenced); fenced && next.Token() <= outer.(locks.Fenced).Token() {
		t.Errorf("the next holder's token, %d, is not the higher", next.Token())
	}
	Is(t, unnamed.Release(ctx), nil)
}
