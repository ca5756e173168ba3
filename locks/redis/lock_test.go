package redis

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	lt "github.com/lockpick/lockpick/locks/locktest"
	"github.com/lockpick/lockpick/locks/redis/redistest"
)

func TestStaleGrantLeavesItsSuccessorAlone(t *testing.T) {
	for _, kind := range Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			nodes, cfg := redistest.Start(t, 1, time.Minute)
			stale := lt.Grant(t, lt.Open(t, kind, cfg))
			nodes[0].FastForward(time.Minute)
			next := lt.Grant(t, lt.Open(t, kind, cfg))
			nodes[0].FastForward(time.Second)
			lt.Is(t, stale.(locks.Extender).Extend(t.Context()), locks.ErrLost)
			if stale.Held(t.Context()) || nodes[0].TTL(Key("k")) != 59*time.Second {
				t.Error("the stale grant is still held, or renewed its successor")
			}
			lt.Is(t, stale.Release(t.Context()), locks.ErrLost)
			lt.Is(t, next.(locks.Extender).Extend(t.Context()), nil)
			if ttl := nodes[0].TTL(Key("k")); ttl != time.Minute {
				t.Errorf("TTL after extend = %v", ttl)
			}
			lt.Is(t, next.Release(t.Context()), nil)
		})
	}
}

func TestEachNameCountsItsOwnTokens(t *testing.T) {
	_, cfg := redistest.Start(t, 1, time.Minute)
	lock := lt.Open(t, Kind, cfg)
	for want := uint64(1); want <= 2; want++ {
		for _, key := range lt.Names {
			grant, err := lock.Acquire(t.Context(), locks.Request{Key: key})
			lt.Is(t, err, nil)
			if token := grant.(locks.Fenced).Token(); token != want {
				t.Errorf("token of %q = %d, want %d", key, token, want)
			}
			lt.Is(t, grant.Release(t.Context()), nil)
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
		lease.ErrLate: func() error { time.Sleep(lease.MinTTL); return nil },
	} {
		nodes, cfg := redistest.Start(t, 1, lease.MinTTL)
		lock := lt.Open(t, Kind, cfg).(*Lock)
		lock.Commands = afterTake{lock.Commands, reply}
		_, err := lt.Try(lock)
		lt.Is(t, err, want)
		if nodes[0].Exists(Key("k")) {
			t.Errorf("the key outlived %v", want)
		}
	}
}

func TestUnansweredRequestQualifiesTheRelease(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Minute)
	cfg.Params["timeout"] = "200ms"
	lock := lt.Open(t, Kind, cfg)
	deliver := nodes[0].Hold("evalsha")
	grant, err := lock.Acquire(t.Context(), locks.Request{Key: "k", Wait: time.Minute})
	lt.Is(t, err, nil)
	lt.Unknown(t, grant.Release(t.Context()))
	if nodes[0].Exists(Key("k")) {
		t.Error("the release left the key")
	}
	deliver()
	lt.Await(t, "the late request takes the lock", func() bool { return nodes[0].Exists(Key("k")) })
}

func TestFirstTryAfterAnOutageSucceeds(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Minute)
	lock := lt.Open(t, Kind, cfg).(*Lock)
	nodes[0].Close()
	for range 2 * lock.Client.Options().PoolSize {
		_, err := lt.Try(lock)
		lt.Unknown(t, err)
	}
	if _, err := lt.Try(lock); !Unsent(err) {
		t.Errorf("a refused connection counts as sent: %v", err)
	}
	lt.Is(t, nodes[0].Restart(), nil)
	lt.Is(t, lt.Open(t, Kind, cfg).(*Lock).Client.ScriptFlush(t.Context()).Err(), nil)
	lt.Is(t, lt.Grant(t, lock).Release(t.Context()), nil)
}

func TestOpenRefusesBadConfig(t *testing.T) {
	_, good := redistest.Start(t, 1, time.Minute)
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
