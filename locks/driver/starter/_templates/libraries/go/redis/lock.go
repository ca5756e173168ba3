package main

// Your lock goes here, in place of this one on go-redis. Return errors and timeouts as they are.

import (
	"context"
	"crypto/rand"

	"github.com/redis/go-redis/v9"
)

var caps = []string{"extend", "try", "concurrent", "cancel"} // drop what your lock lacks

// connect must go through cfg.Endpoints alone.
func connect(ctx context.Context, cfg Config) (Lock, error) {
	client := redis.NewUniversalClient(&redis.UniversalOptions{
		Addrs: cfg.Endpoints, MasterName: cfg.Params["master"], IsClusterMode: cfg.Backend == "redis-cluster",
		MaxRetries: -1, // A SET that is sent twice would lose to its own key.
	})
	return LockFunc(func(ctx context.Context, req Request) (*Grant, error) {
		key, secret := "lock:"+req.Key, rand.Text()
		ifOurs := func(action string) func(context.Context) (bool, error) {
			return func(ctx context.Context) (bool, error) {
				script := "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end return " + action
				return client.Eval(ctx, script, []string{key}, secret, cfg.TTL.Milliseconds()).Bool()
			}
		}
		return req.Poll(ctx, func() (*Grant, error) {
			if taken, err := client.SetNX(ctx, key, secret, cfg.TTL).Result(); !taken {
				return nil, err
			}
			return &Grant{ // each call returns false once the lock is lost
				Check:   ifOurs("1"), // ask just what your application would ask
				Extend:  ifOurs("redis.call('pexpire', KEYS[1], ARGV[2])"),
				Release: ifOurs("redis.call('del', KEYS[1])"),
			}, nil
		})
	}), client.Ping(ctx).Err()
}
