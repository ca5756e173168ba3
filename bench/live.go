package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	server "github.com/lockpick/lockpick/internal/cluster/redis"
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
	i := slices.IndexFunc(r.Figures, func(f checker.Figure) bool { return f.Name == "sections-per-second" })
	if i < 0 {
		return errors.New("the run has no figure sections-per-second")
	}
	bare, err := b.bareLoop(ctx)
	if err != nil {
		return err
	}
	table(fmt.Sprintf("One client on %s %s", r.Servers[0].Product, r.Servers[0].Version), "Loop", "Critical sections a second")
	row("bare acquire and release", humanize.Comma(int64(bare)))
	row("checked, in `lockpick run`", humanize.Comma(int64(r.Figures[i].Value)))
	row("ratio", ratio(bare, r.Figures[i].Value))
	return nil
}

// bareLoop starts a server as a run would, and uses it with no link, driver or history.
func (b *bench) bareLoop(ctx context.Context) (perSecond float64, err error) {
	supervisor, err := proc.NewSupervisor()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, supervisor.Close()) }()
	c, err := cluster.Start(ctx, cluster.Config{Backend: server.Backend, Runtime: cluster.Auto, Nodes: 1, TTL: ttl, Logs: b.dir, Supervisor: supervisor})
	if err != nil {
		return 0, err
	}
	defer c.Close()
	lock, err := redis.Kind.Open(ctx, locks.Config{Backend: server.Backend.Name, Endpoints: []string{c.Servers[0].Port.Addr()}, TTL: ttl})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	sections, began := 0.0, time.Now()
	for ; time.Since(began) < b.loop; sections++ {
		grant, err := lock.Acquire(ctx, locks.Request{Key: "k"})
		if err != nil {
			return 0, err
		}
		if err := grant.Release(ctx); err != nil {
			return 0, err
		}
	}
	return sections / time.Since(began).Seconds(), nil
}

func (b *bench) verdict(ctx context.Context) error {
	c, _, err := b.lockpickMedian(ctx, b.repeat, passed, "run", "redlock-clock-drift")
	if err != nil {
		return err
	}
	table("Time to a verdict", "Command", "Time")
	row("`lockpick run redlock-clock-drift`", seconds(c.wall))
	return nil
}
