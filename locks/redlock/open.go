package redlock

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/redis"
)

// Kind describes the lock. It has no tokens: its nodes share no counter.
var Kind = locks.Kind{
	Name:     "redlock",
	Summary:  "the same key on a majority of independent servers, with a check of the time that took",
	Backends: []string{"redis"},
	Nodes:    5,
	Caps:     []locks.Cap{locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params: map[string]string{
		"sequential":   "true asks the nodes for the key one after another, not all at once",
		"node-timeout": "how long to wait for one node (default TTL/10 and at least 250ms; if sequential, TTL/nodes)",
	},
	Open: func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		lock, err := Open(ctx, cfg)
		if err != nil {
			return nil, err
		}
		return lock, nil
	},
}

// Lock is a connection to each node.
type Lock struct {
	// Quorum is how many nodes make a grant. Open sets it to a majority.
	Quorum int

	nodes      []*goredis.Client
	ttl        time.Duration
	timeout    time.Duration
	sequential bool
}

// Open connects to every node, and succeeds if a majority answers.
func Open(ctx context.Context, cfg locks.Config) (*Lock, error) {
	sequential, err := cfg.Bool("sequential")
	if err := errors.Join(err, redis.CheckConfig(cfg)); err != nil {
		return nil, err
	}
	// In parallel, dead nodes delay no grant, so the timeout can be generous.
	// In sequence, a dead minority must leave some of the lease.
	timeout := max(cfg.TTL/10, 250*time.Millisecond)
	if sequential {
		timeout = cfg.TTL / time.Duration(len(cfg.Endpoints))
	}
	if timeout, err = cfg.Duration("node-timeout", timeout); err != nil {
		return nil, err
	}
	l := &Lock{Quorum: len(cfg.Endpoints)/2 + 1, ttl: cfg.TTL, timeout: timeout, sequential: sequential}
	for _, addr := range cfg.Endpoints {
		l.nodes = append(l.nodes, redis.NewClient(addr, timeout))
	}
	votes := l.pollFor(ctx, 500*time.Millisecond, func(ctx context.Context, node int) error {
		return redis.Scripts{Client: l.nodes[node]}.Load(ctx)
	})
	if votes.yes < l.Quorum {
		return nil, errors.Join(l.tooFew(votes), l.Close())
	}
	return l, nil
}

// Close also ends the requests that slow nodes have not answered.
func (l *Lock) Close() error {
	var err error
	for _, node := range l.nodes {
		err = errors.Join(err, node.Close())
	}
	return err
}
