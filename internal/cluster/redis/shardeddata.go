package redis

import (
	"context"
	"errors"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/cluster"
)

// Data implements cluster.Keeper.
func (s *sharded) Data() cluster.Data { return shardedData{s} }

// shardedData is an application's keys, wherever their slots are.
type shardedData struct{ *sharded }

func (shardedData) Close() {}

func (d shardedData) Clear(ctx context.Context) error {
	masters, err := d.masters(ctx)
	if err != nil {
		return err
	}
	return cluster.Each(masters[:], func(n *cluster.Node) error {
		return errors.Join(do(ctx, n, "FLUSHALL"), do(ctx, n, "SCRIPT", "FLUSH"))
	})
}

// send offers a command to each master until one has its keys. A script that declares none learns so as it runs.
func (d shardedData) send(ctx context.Context, args []any) (value any, _ error) {
	masters, err := d.masters(ctx)
	if err != nil {
		return nil, err
	}
	for _, n := range masters {
		value, err = ask(n, func(r *goredis.Client) (any, error) { return r.Do(ctx, args...).Result() })
		if _, moved := goredis.IsMovedError(err); !moved && !goredis.HasErrorPrefix(err, "Script attempted to access a non local key") {
			break
		}
	}
	return value, err
}

func (d shardedData) Load(ctx context.Context, text string) error {
	return eachCommand(text, func(_ int, args []any) error {
		_, err := d.send(ctx, args)
		return err
	})
}

func (d shardedData) Ask(ctx context.Context, query string) (bool, string, error) {
	return truthOf(query, func(args []any) (any, error) { return d.send(ctx, args) })
}

// Snapshot has no quick way back.
func (shardedData) Snapshot(context.Context) (func(context.Context) error, error) {
	return func(context.Context) error { return errors.ErrUnsupported }, nil
}
