package main

import (
	"context"
	"sync/atomic"

	"github.com/redis/rueidis"
)

// watchedClient notes when a command fails, and changes nothing. The library hides such
// failures from a release and from a wait, after which the protocol wants "unknown".
type watchedClient struct {
	rueidis.Client
	failed atomic.Pointer[error]
}

func (c *watchedClient) build(option rueidis.ClientOption) (_ rueidis.Client, err error) {
	c.Client, err = rueidis.NewClient(option)
	return c, err
}

func (c *watchedClient) Do(ctx context.Context, cmd rueidis.Completed) rueidis.RedisResult {
	result := c.Client.Do(ctx, cmd)
	err := result.Error()
	// Nil means that the key is taken. After NOSCRIPT the library sends the script itself.
	reply, fromServer := rueidis.IsRedisErr(err)
	if usual := err == nil || rueidis.IsRedisNil(err) || fromServer && reply.IsNoScript(); !usual {
		c.failed.Store(&err)
	}
	return result
}

func (c *watchedClient) forget() { c.failed.Store(nil) }

// failure returns the last error since forget, if there was one.
func (c *watchedClient) failure() error {
	if err := c.failed.Load(); err != nil {
		return *err
	}
	return nil
}
