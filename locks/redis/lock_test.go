package redis

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	rt "github.com/lockpick/lockpick/locks/redis/redistest"
)

func TestStaleGrantLeavesItsSuccessorAlone(t *testing.T) {
	for _, kind := range Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			nodes, cfg := rt.Start(t, 1, time.Minute)
			stale := rt.Grant(t, rt.Open(t, kind, cfg))
			nodes[0].FastForward(time.Minute)
			next := rt.Grant(t, rt.Open(t, kind, cfg))
			nodes[0].FastForward(time.Second)
			rt.Is(t, stale.(locks.Extender).Extend(t.Context()), locks.ErrLost)
			if stale.Held(t.Context()) || nodes[0].TTL(Key("k")) != 59*time.Second {
				t.Error("the stale grant is still held, or renewed its successor")
			}
			rt.Is(t, stale.Release(t.Context()), locks.ErrLost)
			rt.Is(t, next.(locks.Extender).Extend(t.Context()), nil)
			if ttl := nodes[0].TTL(Key("k")); ttl != time.Minute {
				t.Errorf("TTL after extend = %v", ttl)
			}
			rt.Is(t, next.Release(t.Context()), nil)
		})
	}
}

func TestKeysAreDataAndTokensGrow(t *testing.T) {
	_, cfg := rt.Start(t, 1, time.Minute)
	lock := rt.Open(t, Kind, cfg)
	for want := uint64(1); want <= 2; want++ {
		for _, key := range []string{"", "k", "token:lock:k", "'); error('\x00\xff\r\n"} {
			grant, err := lock.Acquire(t.Context(), locks.Request{Key: key})
			rt.Is(t, err, nil)
			if token := grant.(locks.Fenced).Token(); token != want {
				t.Errorf("token of %q = %d, want %d", key, token, want)
			}
			rt.Is(t, grant.Release(t.Context()), nil)
		}
	}
}

// afterTake meddles with the reply to a Take that the server has applied.
type afterTake struct {
	Commands
	reply func() error
}

func (a afterTake) Take(ctx context.Context, key, value string) (uint64, error) {
	token, err := a.Commands.Take(ctx, key, value)
	if err != nil {
		return 0, err
	}
	return token, a.reply()
}

func TestLostOrLateReplyLeavesNoKey(t *testing.T) {
	for want, reply := range map[error]func() error{
		io.EOF:        func() error { return io.EOF },
		lease.ErrLate: func() error { time.Sleep(MinTTL); return nil },
	} {
		nodes, cfg := rt.Start(t, 1, MinTTL)
		lock := rt.Open(t, Kind, cfg).(*Lock)
		lock.Commands = afterTake{lock.Commands, reply}
		_, err := rt.Try(lock)
		rt.Is(t, err, want)
		if nodes[0].Exists(Key("k")) {
			t.Errorf("the key outlived %v", want)
		}
	}
}

func TestUnansweredRequestQualifiesTheRelease(t *testing.T) {
	nodes, cfg := rt.Start(t, 1, time.Minute)
	cfg.Params["timeout"] = "200ms"
	lock := rt.Open(t, Kind, cfg)
	deliver := nodes[0].Hold("evalsha")
	grant, err := lock.Acquire(t.Context(), locks.Request{Key: "k", Wait: time.Minute})
	rt.Is(t, err, nil)
	rt.Unknown(t, grant.Release(t.Context()))
	if nodes[0].Exists(Key("k")) {
		t.Error("the release left the key")
	}
	deliver()
	rt.Await(t, "the late request takes the lock", func() bool { return nodes[0].Exists(Key("k")) })
}

func TestFirstTryAfterAnOutageSucceeds(t *testing.T) {
	nodes, cfg := rt.Start(t, 1, time.Minute)
	lock := rt.Open(t, Kind, cfg).(*Lock)
	nodes[0].Close()
	for range 2 * lock.Client.Options().PoolSize {
		_, err := rt.Try(lock)
		rt.Unknown(t, err)
	}
	if _, err := rt.Try(lock); !Unsent(err) {
		t.Errorf("a refused connection counts as sent: %v", err)
	}
	rt.Is(t, nodes[0].Restart(), nil)
	rt.Is(t, rt.Open(t, Kind, cfg).(*Lock).Client.ScriptFlush(t.Context()).Err(), nil)
	rt.Is(t, rt.Grant(t, lock).Release(t.Context()), nil)
}

func TestOpenRefusesBadConfig(t *testing.T) {
	_, good := rt.Start(t, 1, time.Minute)
	for want, cfg := range map[string]locks.Config{
		"endpoint":          {TTL: time.Second},
		"too short":         {Endpoints: good.Endpoints},
		"positive duration": {Endpoints: good.Endpoints, TTL: time.Second, Params: map[string]string{"timeout": "5"}},
	} {
		if _, err := Kind.Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
