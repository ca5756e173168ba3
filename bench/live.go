package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
)

const ttl = 5 * time.Second

const oneClient = `title: One client buys as fast as it can
lock: redis
params: {ttl: %s, work: 0s}
clients: 1
steps:
  - load: {for: %s}
`

func (b *bench) sections(ctx context.Context) error {
	path, err := b.generate("one-client.yaml", func(out io.Writer) error {
		_, err := fmt.Fprintf(out, oneClient, ttl, b.loop)
		return err
	})
	if err != nil {
		return err
	}
	_, r, err := b.lockpickMedian(ctx, 1, passed, "run", path)
	if err != nil {
		return err
	}
	var bare float64
	err = b.withServers(ctx, redis.Kind, func(servers locks.Config) (err error) {
		bare, err = uncontended(ctx, redis.Kind, servers, b.loop)
		return err
	})
	if err != nil {
		return err
	}
	table(fmt.Sprintf("One client on %s %s", r.Servers[0].Product, r.Servers[0].Version), "Loop", "Critical sections a second")
	row("bare acquire and release", humanize.Comma(int64(bare)))
	row("checked, in `lockpick run`", humanize.Comma(int64(r.sectionsPerSecond())))
	row("ratio", ratio(bare, r.sectionsPerSecond()))
	return nil
}
