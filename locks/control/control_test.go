package control

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockpick/lockpick/locks"
)

func TestNoneExcludesNobody(t *testing.T) {
	lock, _ := Kinds[0].Open(t.Context(), locks.Config{})
	for range 2 {
		if grant, err := lock.Acquire(t.Context(), locks.Request{Key: "k"}); err != nil || !grant.Held(t.Context()) {
			t.Fatalf("not granted: %v", err)
		}
	}
}

func TestMutexExcludesWithinAProcessOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, req := t.Context(), locks.Request{Key: "k", Wait: time.Minute}
		here, _ := Kinds[1].Open(ctx, locks.Config{})
		there, _ := Kinds[1].Open(ctx, locks.Config{})
		first, _ := here.Acquire(ctx, req)
		if _, err := there.Acquire(ctx, req); err != nil {
			t.Errorf("another process: %v", err)
		}
		if _, err := here.Acquire(ctx, req); !errors.Is(err, locks.ErrBusy) {
			t.Errorf("the same process: got %v, want busy", err)
		}
		time.AfterFunc(time.Second, func() { _ = first.Release(ctx) })
		second, err := here.Acquire(ctx, req)
		if err != nil {
			t.Fatalf("after the release: %v", err)
		}
		if !errors.Is(first.Release(ctx), locks.ErrLost) || first.Held(ctx) || !second.Held(ctx) {
			t.Error("a stale grant affected its successor")
		}
	})
}
