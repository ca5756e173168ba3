package redis

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
)

const (
	mostMemory = 64 << 20
	cacheEntry = 16 << 10
)

// evicting is a part of each service whose nodes take any key.
type evicting struct{}

// Flood has another application use a node as its cache, for twice its maxmemory, and then leave. It returns what the node did about that, if anything.
func (evicting) Flood(ctx context.Context, n *cluster.Node) (string, error) {
	number := func(section, field string) int {
		text, _ := infoField(ctx, n, section, field) // A node that does not answer fails the writes too.
		value, _ := strconv.Atoi(text)
		return value
	}
	if !n.Up() {
		return "", backend.ErrDown
	}
	limit, before := number("Memory", "maxmemory"), number("Stats", "evicted_keys")
	if limit == 0 || limit > mostMemory {
		return "", fmt.Errorf("%w: it needs the setting maxmemory, of up to 64mb", backend.ErrUnsupported)
	}
	refused, err := ask(n, func(r *goredis.Client) (refused int, err error) {
		value, keys := strings.Repeat("x", cacheEntry), make([]string, 2*limit/cacheEntry+1)
		for i := range keys {
			keys[i] = "lockpick:cache:" + strconv.Itoa(i)
			if failed := r.Set(ctx, keys[i], value, time.Hour).Err(); goredis.IsOOMError(failed) {
				refused++
			} else if failed != nil {
				err = failed
			}
		}
		return refused, errors.Join(err, r.Del(ctx, keys...).Err())
	})
	if evicted := number("Stats", "evicted_keys") - before; evicted > 0 {
		return fmt.Sprintf("it evicted %d keys", evicted), err
	} else if refused > 0 {
		return fmt.Sprintf("it refused %d writes, and evicted nothing", refused), err
	}
	return "", err
}
