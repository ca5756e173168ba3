package main

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

var errBusy = errors.New("the shop is busy")

const unlockScript = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0`

// lock takes a sound lease in Redis. None of the shop's bugs is in here.
func (s *shop) lock(ctx context.Context) (unlock func(), _ error) {
	owner := rand.Text()
	for began := time.Now(); time.Since(began) < s.ttl/2; time.Sleep(20 * time.Millisecond) {
		switch taken, err := s.redis.SetNX(ctx, "lock:stock", owner, s.ttl).Result(); {
		case err != nil:
			return nil, err
		case taken:
			return func() { s.redis.Eval(ctx, unlockScript, []string{"lock:stock"}, owner) }, nil
		}
	}
	return nil, errBusy
}
