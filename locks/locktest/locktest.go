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
