package flawed

import (
	"testing"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
	rt "github.com/lockpick/lockpick/locks/redis/redistest"
)

var key = redis.Key("k")

func TestNoTTLNeverExpires(t *testing.T) {
	nodes, cfg := rt.Start(t, 1, time.Second)
	lock := rt.Open(t, redisNoTTL, cfg)
	rt.Grant(t, lock)
	nodes[0].FastForward(time.Hour)
	_, err := rt.Try(lock)
	rt.Is(t, err, locks.ErrBusy)
}

func TestSetnxExpireSetsTheKeyBeforeItsTTL(t *testing.T) {
	nodes, cfg := rt.Start(t, 1, time.Minute)
	cfg.Params["timeout"] = "1m"
	lock, done := rt.Open(t, redisSetnxExpire, cfg), make(chan error, 1)
	deliver := nodes[0].Hold("pexpire")
	go func() { _, err := rt.Try(lock); done <- err }()
	rt.Await(t, "the key has no TTL", func() bool { return nodes[0].Exists(key) && nodes[0].TTL(key) == 0 })
	deliver()
	rt.Is(t, <-done, nil)
}

func TestOnlyRepairAddsAMissingTTL(t *testing.T) {
	for repair, want := range map[string]time.Duration{"false": 0, "true": time.Minute} {
		nodes, cfg := rt.Start(t, 1, time.Minute)
		cfg.Params["repair"] = repair
		lock := rt.Open(t, redisSetnxExpire, cfg)
		rt.Grant(t, lock)
		if ttl := nodes[0].TTL(key); ttl != time.Minute {
			t.Errorf("TTL with no fault = %v", ttl)
		}
		nodes[0].Del(key)
		rt.Is(t, nodes[0].Set(key, "a holder that died before its EXPIRE"), nil)
		_, err := rt.Try(lock)
		rt.Is(t, err, locks.ErrBusy)
		if ttl := nodes[0].TTL(key); ttl != want {
			t.Errorf("with repair=%s, TTL = %v, want %v", repair, ttl, want)
		}
	}
}

func TestBlindDelFreesItsSuccessor(t *testing.T) {
	nodes, cfg := rt.Start(t, 1, time.Minute)
	lock := rt.Open(t, redisBlindDel, cfg)
	stale := rt.Grant(t, lock)
	nodes[0].FastForward(cfg.TTL)
	rt.Grant(t, lock)
	rt.Is(t, stale.Release(t.Context()), nil)
	rt.Grant(t, lock)
}

func TestNoElapsedCheckTrustsALateQuorum(t *testing.T) {
	nodes, cfg := rt.Start(t, 1, 200*time.Millisecond)
	cfg.Params["node-timeout"] = "1m"
	lock := rt.Open(t, redlockNoElapsedCheck, cfg)
	time.AfterFunc(2*cfg.TTL, nodes[0].Hold("evalsha"))
	rt.Grant(t, lock)
}

func TestMinorityGrantsTwice(t *testing.T) {
	nodes, cfg := rt.Start(t, 5, time.Minute)
	for _, node := range nodes[:3] {
		rt.Is(t, node.Set(key, "a holder"), nil)
	}
	rt.Grant(t, rt.Open(t, redlockMinority, cfg))
}
