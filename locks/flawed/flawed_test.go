package flawed

import (
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
	"github.com/lockpick/lockpick/locks/redis"
	"github.com/lockpick/lockpick/locks/redis/redistest"
)

var key = redis.Key("k")

func TestNoTTLNeverExpires(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Second)
	lock := lt.Open(t, redisNoTTL, cfg)
	lt.Grant(t, lock)
	nodes[0].FastForward(time.Hour)
	_, err := lt.Try(lock)
	lt.Is(t, err, locks.ErrBusy)
}

func TestSetnxExpireSetsTheKeyBeforeItsTTL(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Minute)
	cfg.Params["timeout"] = "1m"
	lock, done := lt.Open(t, redisSetnxExpire, cfg), make(chan error, 1)
	deliver := nodes[0].Hold("pexpire")
	go func() { _, err := lt.Try(lock); done <- err }()
	lt.Await(t, "the key has no TTL", func() bool { return nodes[0].Exists(key) && nodes[0].TTL(key) == 0 })
	deliver()
	lt.Is(t, <-done, nil)
}

func TestOnlyRepairAddsAMissingTTL(t *testing.T) {
	for repair, want := range map[string]time.Duration{"false": 0, "true": time.Minute} {
		nodes, cfg := redistest.Start(t, 1, time.Minute)
		cfg.Params["repair"] = repair
		lock := lt.Open(t, redisSetnxExpire, cfg)
		lt.Grant(t, lock)
		if ttl := nodes[0].TTL(key); ttl != time.Minute {
			t.Errorf("TTL with no fault = %v", ttl)
		}
		nodes[0].Del(key)
		lt.Is(t, nodes[0].Set(key, "a holder that died before its EXPIRE"), nil)
		_, err := lt.Try(lock)
		lt.Is(t, err, locks.ErrBusy)
		if ttl := nodes[0].TTL(key); ttl != want {
			t.Errorf("with repair=%s, TTL = %v, want %v", repair, ttl, want)
		}
	}
}

func TestBlindDelFreesItsSuccessor(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, time.Minute)
	lock := lt.Open(t, redisBlindDel, cfg)
	stale := lt.Grant(t, lock)
	nodes[0].FastForward(cfg.TTL)
	lt.Grant(t, lock)
	lt.Is(t, stale.Release(t.Context()), nil)
	lt.Grant(t, lock)
}

func TestNoElapsedCheckTrustsALateQuorum(t *testing.T) {
	nodes, cfg := redistest.Start(t, 1, 200*time.Millisecond)
	cfg.Params["node-timeout"] = "1m"
	lock := lt.Open(t, redlockNoElapsedCheck, cfg)
	time.AfterFunc(2*cfg.TTL, nodes[0].Hold("set"))
	lt.Grant(t, lock)
}

func TestMinorityGrantsTwice(t *testing.T) {
	nodes, cfg := redistest.Start(t, 5, time.Minute)
	for _, node := range nodes[:3] {
		lt.Is(t, node.Set(key, "a holder"), nil)
	}
	lt.Grant(t, lt.Open(t, redlockMinority, cfg))
}
