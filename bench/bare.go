package main

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/locks"
)

// withServers starts a lock's servers as a run would, for use with no link, driver or history.
func (b *bench) withServers(ctx context.Context, kind locks.Kind, use func(locks.Config) error) (err error) {
	backend, err := backends.Find(kind.Backends[0])
	if err != nil {
		return err
	}
	supervisor, err := proc.NewSupervisor()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, supervisor.Close()) }()
	c, err := cluster.Start(ctx, cluster.Config{
		Backend: backend, Runtime: cluster.Auto, Nodes: cmp.Or(kind.Nodes, backend.Nodes), TTL: ttl, Logs: b.dir, Supervisor: supervisor,
	})
	if err != nil {
		return err
	}
	defer c.Close()
	servers := locks.Config{Backend: backend.Name, TTL: c.RealTTL()}
	for _, n := range c.Servers {
		servers.Endpoints = append(servers.Endpoints, n.Port.Addr())
	}
	return use(servers)
}

func request(kind locks.Kind) locks.Request {
	return locks.Request{Key: kind.Name, Owner: "bench", Wait: time.Minute}
}

// loop takes and releases a lock for so long, on a connection of its own.
func loop(ctx context.Context, kind locks.Kind, servers locks.Config, length time.Duration, inside, between func()) (perSecond float64, err error) {
	lock, err := kind.Open(ctx, servers)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	sections, began := 0.0, time.Now()
	for ; time.Since(began) < length; sections++ {
		grant, err := lock.Acquire(ctx, request(kind))
		if err != nil {
			return 0, err
		}
		inside()
		if err := grant.Release(ctx); err != nil {
			return 0, err
		}
		between()
	}
	return sections / time.Since(began).Seconds(), nil
}

func uncontended(ctx context.Context, kind locks.Kind, servers locks.Config, length time.Duration) (perSecond float64, err error) {
	return loop(ctx, kind, servers, length, func() {}, func() {})
}

const crowd = 8

// contended has a crowd work for a millisecond inside the lock, and for as long outside it.
func contended(ctx context.Context, kind locks.Kind, servers locks.Config, length time.Duration) (perSecond float64, err error) {
	var rates [crowd]float64
	var clients errgroup.Group
	work := func() { time.Sleep(time.Millisecond) }
	for i := range rates {
		clients.Go(func() (err error) {
			rates[i], err = loop(ctx, kind, servers, length, work, work)
			return err
		})
	}
	err = clients.Wait()
	for _, rate := range rates {
		perSecond += rate
	}
	return perSecond, err
}

// handOver returns the mean time from a holder's call of release to the grant of a
// rival that has waited 5 to 100 ms, in milliseconds.
func handOver(ctx context.Context, kind locks.Kind, servers locks.Config, length time.Duration) (millis float64, err error) {
	var pair [2]locks.Lock
	for i := range pair {
		if pair[i], err = kind.Open(ctx, servers); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, pair[i].Close()) }()
	}
	held, err := pair[0].Acquire(ctx, request(kind))
	if err != nil {
		return 0, err
	}
	var gaps time.Duration
	turns := 0
	for began := time.Now(); time.Since(began) < length; turns++ {
		var released time.Time
		var holder errgroup.Group
		holder.Go(func() error {
			time.Sleep(5*time.Millisecond + rand.N(95*time.Millisecond))
			released = time.Now()
			return held.Release(ctx)
		})
		next, err := pair[(turns+1)%2].Acquire(ctx, request(kind))
		granted := time.Now()
		if err = errors.Join(err, holder.Wait()); err != nil {
			return 0, err
		}
		held, gaps = next, gaps+granted.Sub(released)
	}
	return gaps.Seconds() * 1000 / float64(turns), held.Release(ctx)
}
