package main

// go-zero's RedisLock. It has no check, and takes whole seconds.

import (
	"context"
	"os"

	"github.com/zeromicro/go-zero/core/logx"
	"github.com/zeromicro/go-zero/core/stores/redis"
)

var caps = []string{"try"}

func connect(_ context.Context, cfg Config) (Lock, error) {
	logx.SetWriter(logx.NewWriter(os.Stderr))
	client, err := redis.NewRedis(redis.RedisConf{Host: cfg.Endpoints[0], Type: redis.NodeType})
	seconds := cfg.Seconds()
	return LockFunc(func(ctx context.Context, req Request) (*Grant, error) {
		lock := redis.NewRedisLock(client, req.Key)
		lock.SetExpire(seconds)
		return req.Poll(ctx, func() (*Grant, error) {
			if taken, err := lock.AcquireCtx(ctx); !taken {
				return nil, err
			}
			return &Grant{Release: lock.ReleaseCtx}, nil
		})
	}), err
}
