package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"slices"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/etcd"
	"github.com/lockpick/lockpick/locks/lib/etcdconcurrency"
	"github.com/lockpick/lockpick/locks/lib/gozookeeper"
	"github.com/lockpick/lockpick/locks/lib/redislock"
	"github.com/lockpick/lockpick/locks/lib/redsync"
	"github.com/lockpick/lockpick/locks/redis"
	"github.com/lockpick/lockpick/locks/redlock"
	"github.com/lockpick/lockpick/locks/zookeeper"
)

// pairs are each a reference lock and the library that does its job.
var pairs = [][2]locks.Kind{
	{redis.Kind, redislock.Kind}, {redlock.Kind, redsync.Kind}, {etcd.Kind, etcdconcurrency.Kind}, {zookeeper.Kind, gozookeeper.Kind},
}

type gauge func(context.Context, locks.Kind, locks.Config, time.Duration) (float64, error)

func (b *bench) libraries(ctx context.Context) error {
	log.SetOutput(io.Discard) // go-zookeeper logs every connection
	table("Each reference lock beside its library",
		"Ours / the library's", "Sections a second, alone", fmt.Sprintf("Sections a second, %d clients", crowd), "Hand-over in ms")
	for _, pair := range pairs {
		err := b.withServers(ctx, pair[0], func(servers locks.Config) error {
			cells := []string{fmt.Sprintf("`%s` / `%s`", pair[0].Name, pair[1].Name)}
			for _, column := range []struct {
				gauge
				format string
			}{{uncontended, "%.0f / %.0f"}, {contended, "%.0f / %.0f"}, {handOver, "%.1f / %.1f"}} {
				medians, err := b.inTurns(ctx, pair, servers, column.gauge)
				if err != nil {
					return err
				}
				cells = append(cells, fmt.Sprintf(column.format, medians[0], medians[1]))
			}
			row(cells...)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inTurns measures two locks by turns, so that they share the servers' warming and the machine's noise.
func (b *bench) inTurns(ctx context.Context, pair [2]locks.Kind, servers locks.Config, measure gauge) (medians [2]float64, err error) {
	var samples [2][]float64
	for turn := range 2 * (2*b.repeat - 1) {
		i := (turn + turn/2) % 2 // ABBA
		sample, err := measure(ctx, pair[i], servers, b.loop/3)
		if err != nil {
			return medians, fmt.Errorf("%s: %w", pair[i].Name, err)
		}
		samples[i] = append(samples[i], sample)
	}
	for i, all := range samples {
		slices.Sort(all)
		medians[i] = all[len(all)/2]
	}
	return medians, nil
}
