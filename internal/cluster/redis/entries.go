package redis

import (
	"context"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/cluster"
)

func (m *masters) Entries(ctx context.Context, word string) ([]cluster.Entry, error) {
	return entriesOn(ctx, m.cluster.Servers, word)
}

func entriesOn(ctx context.Context, nodes []*cluster.Node, word string) ([]cluster.Entry, error) {
	var all []cluster.Entry
	for _, n := range nodes {
		found, err := entries(ctx, n, word)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// Entries asks the primary alone, since the replicas only follow it.
func (r *replicated) Entries(ctx context.Context, word string) ([]cluster.Entry, error) {
	primary, err := r.Leader(ctx)
	if err != nil {
		return nil, err
	}
	return entries(ctx, primary, word)
}

func entries(ctx context.Context, n *cluster.Node, word string) ([]cluster.Entry, error) {
	return ask(n, func(r *goredis.Client) (found []cluster.Entry, _ error) {
		keys := r.Scan(ctx, 0, "", 1000).Iterator()
		for key := range keys.Vals(ctx) {
			if !strings.Contains(key, word) {
				continue
			}
			left, err := r.PTTL(ctx, key).Result()
			if err != nil {
				return nil, err
			}
			// Redis answers with a negative number for a key that has no expiry.
			found = append(found, cluster.Entry{TTL: max(left, 0), Remaining: true, Expire: func(ctx context.Context) error {
				_, err := ask(n, func(r *goredis.Client) (int64, error) { return r.Del(ctx, key).Result() })
				return err
			}})
		}
		return found, keys.Err()
	})
}
