package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
)

// mostMoved bounds the keys whose slots one resharding moves.
const mostMoved = 1000

// Reshard moves the slots in which a master has keys to the next master, as redis-cli does. Until
// finish is called they are in migration, so their old master answers ASK.
func (s *sharded) Reshard(ctx context.Context, from *cluster.Node) (keys int, finish func(context.Context) error, _ error) {
	masters, err := s.masters(ctx)
	shard := slices.Index(masters[:], from)
	if err != nil || shard < 0 {
		return 0, nil, errors.Join(backend.ErrDown, err)
	}
	to := masters[(shard+1)%shards]
	moved, err := slotsInUse(ctx, from)
	for _, slot := range moved {
		err = errors.Join(err, do(ctx, to, "CLUSTER", "SETSLOT", slot, "IMPORTING", s.members[from].id()), do(ctx, from, "CLUSTER", "SETSLOT", slot, "MIGRATING", s.members[to].id()))
		n, failed := migrate(ctx, from, to, slot)
		keys, err = keys+n, errors.Join(err, failed)
	}
	return keys, func(ctx context.Context) (err error) {
		for _, slot := range moved {
			// The new master hears first, or a client would be sent back and forth.
			for _, n := range []*cluster.Node{to, from, masters[(shard+2)%shards]} {
				err = errors.Join(err, do(ctx, n, "CLUSTER", "SETSLOT", slot, "NODE", s.members[to].id()))
			}
		}
		return err
	}, err
}

func slotsInUse(ctx context.Context, n *cluster.Node) ([]int, error) {
	return ask(n, func(r *goredis.Client) (used []int, _ error) {
		keys, err := r.Keys(ctx, "*").Result()
		for _, key := range keys[:min(len(keys), mostMoved)] {
			slot, failed := r.ClusterKeySlot(ctx, key).Result()
			used, err = append(used, int(slot)), errors.Join(err, failed)
		}
		slices.Sort(used)
		return slices.Compact(used), err
	})
}

func migrate(ctx context.Context, from, to *cluster.Node, slot int) (int, error) {
	const patience = 5000 // in milliseconds
	return ask(from, func(r *goredis.Client) (int, error) {
		keys, err := r.ClusterGetKeysInSlot(ctx, slot, 1<<20).Result()
		if err != nil || len(keys) == 0 {
			return 0, err
		}
		command := []any{"MIGRATE", port.Host, to.Port.Number, "", 0, patience, "KEYS"}
		for _, key := range keys {
			command = append(command, key)
		}
		return len(keys), r.Do(ctx, command...).Err()
	})
}

func do(ctx context.Context, n *cluster.Node, command ...any) error {
	_, err := ask(n, func(r *goredis.Client) (any, error) { return r.Do(ctx, command...).Result() })
	if err != nil {
		return fmt.Errorf("%v on %s: %w", command, n.Name, err)
	}
	return nil
}
