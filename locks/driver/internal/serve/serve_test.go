package serve

import (
	"context"
	"fmt"
	"os/exec"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func open(t *testing.T, lock LockFunc) (*driverSession, func(requestLine) string) {
	s := newDriverSession(&Driver{Connect: func(_ context.Context, cfg Config) (Lock, error) {
		require.Equal(t, 2, cfg.Seconds())
		return lock, nil
	}})
	require.EqualValues(t, 2000, s.handle(t.Context(), &requestLine{Op: "init", Version: 1, TTLMillis: 1001}, nil).TTLMillis)
	return s, func(req requestLine) string { return s.handle(t.Context(), &req, nil).Result }
}

func yes(context.Context) (bool, error) { return true, nil }

func TestOnlyEndedGrantsAreForgotten(t *testing.T) {
	s, ask := open(t, func(context.Context, Request) (*Grant, error) { return &Grant{Release: yes}, nil })
	ask(requestLine{Op: "acquire", Grant: "live"})
	for i := range 3 * keptGrants {
		for _, op := range []string{"acquire", "release", "check"} {
			ask(requestLine{Op: op, Grant: fmt.Sprint(i)})
		}
	}
	require.Len(t, s.grants.byName, keptGrants+1)
	require.NotNil(t, s.grants.find("live"))
	require.NotNil(t, s.grants.find(fmt.Sprint(2*keptGrants)))
}

func TestWithNoCheckOnlyTheLeaseIsClaimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		free := time.Now().Add(time.Minute)
		_, ask := open(t, func(ctx context.Context, req Request) (*Grant, error) {
			return req.Poll(ctx, func() (*Grant, error) {
				if time.Now().Before(free) {
					return nil, nil
				}
				return &Grant{Extend: yes, Release: func(context.Context) (bool, error) { return false, ErrUnconfirmed }}, nil
			})
		})
		require.Equal(t, "busy", ask(requestLine{Op: "acquire", WaitMillis: 1000}))
		require.Equal(t, "ok", ask(requestLine{Op: "acquire", WaitMillis: 90_000}))
		require.Equal(t, "held", ask(requestLine{Op: "check"}), "the lease runs from the last try")
		time.Sleep(1600 * time.Millisecond)
		for _, step := range [][2]string{{"check", "unknown"}, {"extend", "ok"}, {"check", "held"}, {"release", "unknown"}, {"check", "lost"}} {
			require.Equal(t, step[1], ask(requestLine{Op: step[0]}), step)
		}
	})
}

func TestBlockEndsTheWaitAndNotTheHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		released := make(chan struct{})
		var holding context.Context
		after := func(d time.Duration) (*Grant, error) {
			return Request{Wait: time.Second}.Block(t.Context(), func(ctx context.Context) (*Grant, error) {
				holding = ctx
				time.Sleep(d)
				return &Grant{Release: func(context.Context) (bool, error) { close(released); return true, nil }}, nil
			})
		}
		_, err := after(time.Millisecond)
		time.Sleep(time.Minute)
		require.NoError(t, err)
		require.NoError(t, holding.Err())
		_, err = after(time.Minute)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		<-released
		require.Error(t, holding.Err())
	})
}

func TestTheCopiesAreCurrent(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "../../../../scripts/protocol.sh", "--check").CombinedOutput()
	require.NoError(t, err, "run go generate ./locks/driver/...:\n%s", out)
}
