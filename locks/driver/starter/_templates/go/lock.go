package main

// Your lock goes here, in place of this one. Return errors and timeouts as they are.

import "context"

var caps = []string{"token", "extend", "try"} // drop what your lock lacks

type myLock struct {
	redis     *respClient
	ttlMillis int64
}

// connect must go through cfg.Endpoints alone.
func connect(ctx context.Context, cfg Config) (Lock, error) {
	redis, err := dialRedis(ctx, cfg.Endpoints[0])
	return &myLock{redis, cfg.TTL.Milliseconds()}, err
}

// Acquire returns nil, nil if the lock is still taken after req.Wait.
func (l *myLock) Acquire(ctx context.Context, req Request) (*Grant, error) {
	const take = "if redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return redis.call('incr', KEYS[2]) end return 0"
	keys, secret := []string{"lock:" + req.Key, "token:" + req.Key}, newSecret()
	ifOurs := func(action string) func(context.Context) (bool, error) {
		return func(ctx context.Context) (bool, error) {
			n, err := l.redis.eval(ctx, "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end return "+action, keys, secret, l.ttlMillis)
			return n == 1, err
		}
	}
	return req.Poll(ctx, func() (*Grant, error) {
		token, err := l.redis.eval(ctx, take, keys, secret, l.ttlMillis)
		if token == 0 {
			return nil, err
		}
		return &Grant{ // each call returns false once the lock is lost
			Check:   ifOurs("1"), // ask just what your application would ask
			Extend:  ifOurs("redis.call('pexpire', KEYS[1], ARGV[2])"),
			Release: ifOurs("redis.call('del', KEYS[1])"),
			Token:   token,
		}, nil
	})
}
