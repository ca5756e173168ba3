package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// SentinelKind describes a Lock with Replicated.
var SentinelKind = locks.Kind{
	Name:     "redis-sentinel",
	Summary:  "the redis lock on the primary that Sentinel names; can WAIT for replicas",
	Backends: []string{"redis-sentinel"},
	Caps:     Kind.Caps,
	Params: map[string]string{
		"timeout": params["timeout"],
		"wait":    "how many replicas must have a grant or an extension before it counts (default 0)",
	},
	Open: openSentinel,
}

// Replicated is Scripts on whichever server is the primary.
type Replicated struct {
	Primary  *Primary
	TTL      time.Duration
	Replicas int // how many must acknowledge a lease
}

// Take fails if too few replicas have the key, which Lock then frees.
func (r Replicated) Take(ctx context.Context, key, value string) (token uint64, err error) {
	err = r.replicate(ctx, func(s Scripts) (err error) {
		token, err = s.Take(ctx, key, value)
		return err
	})
	return token, err
}

// Renew waits too, or a promoted replica would expire the key within the lease.
func (r Replicated) Renew(ctx context.Context, key, value string) error {
	return r.replicate(ctx, func(s Scripts) error { return s.Renew(ctx, key, value) })
}

// Free does not wait: a lost release only keeps rivals out until the key expires.
func (r Replicated) Free(ctx context.Context, key, value string) error {
	return Scripts{Client: r.Primary.Client()}.Free(ctx, key, value)
}

// replicate keeps to one connection, because WAIT covers only that connection's writes.
func (r Replicated) replicate(ctx context.Context, write func(Scripts) error) error {
	conn := r.Primary.Client().Conn()
	defer conn.Close() //nolint:errcheck // It only goes back to the pool.
	if err := write(Scripts{Client: conn, TTL: r.TTL}); err != nil || r.Replicas == 0 {
		return err
	}
	got, err := conn.Wait(ctx, r.Replicas, max(r.Primary.Timeout/2, time.Millisecond)).Result()
	switch {
	case err != nil: // not wrapped, since the write was sent whatever became of WAIT
		return fmt.Errorf("waiting for replicas: %s", err.Error())
	case got < int64(r.Replicas):
		return fmt.Errorf("the lease reached %d replicas, and needs %d", got, r.Replicas)
	}
	return nil
}

type sentinelLock struct {
	*Lock
	primary *Primary
}

func (l sentinelLock) Close() error { return l.primary.Close() }

func openSentinel(_ context.Context, cfg locks.Config) (locks.Lock, error) {
	timeout, err := cfg.Duration("timeout", time.Second)
	if err := errors.Join(err, CheckConfig(cfg)); err != nil {
		return nil, err
	}
	replicas, err := strconv.Atoi(cmp.Or(cfg.Params["wait"], "0"))
	if err != nil || replicas < 0 {
		return nil, fmt.Errorf("parameter wait is %q: give a number of replicas, such as 1", cfg.Params["wait"])
	}
	primary := &Primary{Name: cfg.Params["master"], Timeout: timeout}
	if primary.Name == "" {
		return nil, errors.New("parameter master is missing: give the name that the sentinels monitor")
	}
	if err = primary.Follow(cfg.Endpoints); err != nil {
		return nil, errors.Join(err, primary.Close())
	}
	return sentinelLock{primary: primary, Lock: &Lock{
		TTL: cfg.TTL, Timeout: timeout,
		Commands: Replicated{Primary: primary, TTL: cfg.TTL, Replicas: replicas},
	}}, nil
}
