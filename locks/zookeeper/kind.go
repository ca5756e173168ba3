package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// Kind describes Lock.
var Kind = locks.Kind{
	Name:     "zookeeper",
	Summary:  "a queue of ephemeral sequential nodes, each watching the one before; reentrant",
	Backends: []string{"zookeeper"},
	Caps: []locks.Cap{
		locks.CapToken, locks.CapRenews, locks.CapReentrant, locks.CapFair,
		locks.CapTry, locks.CapConcurrent, locks.CapCancel,
	},
	Params: map[string]string{
		"tick":    "the servers' tickTime (default 2s; the harness gives its own)",
		"timeout": "how long a release, or an acquire after its wait, waits for the servers (default 1s)",
	},
	Open: Open,
}

// SemaphoreKind describes a Lock whose first few nodes hold it.
var SemaphoreKind = like(Kind, "zookeeper-semaphore", "a queue of ephemeral sequential nodes, of which the first few hold a permit", locks.CapCounting)

// ReadWriteKind describes a Lock whose readers wait only for the writers before them.
var ReadWriteKind = like(Kind, "zookeeper-rwlock", "a queue of readers and writers, in which a reader waits only for earlier writers", locks.CapShared)

// ElectionKind describes a Lock whose nodes name their owners, so that anyone can read who leads.
var ElectionKind = func() locks.Kind {
	kind := like(Kind, "zookeeper-election", "an election: the first node leads, and has the leader's name", locks.CapToken)
	kind.Workload = "leader"
	return kind
}()

// like describes a Lock that is not reentrant, and has one more cap.
func like(kind locks.Kind, name, summary string, more locks.Cap) locks.Kind {
	kind.Name, kind.Summary = name, summary
	kind.Caps = []locks.Cap{more, locks.CapRenews, locks.CapFair, locks.CapTry, locks.CapConcurrent, locks.CapCancel}
	kind.Open = func(ctx context.Context, cfg locks.Config) (_ locks.Lock, err error) {
		l := &Lock{permits: 1, named: more == locks.CapToken}
		if more == locks.CapCounting {
			if l.permits, err = cfg.Permits(); err != nil {
				return nil, err
			}
		}
		return l.open(ctx, cfg)
	}
	return kind
}

// Open returns a reentrant Lock once it has a session.
func Open(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
	return (&Lock{permits: 1, reentrant: true}).open(ctx, cfg)
}

func (l *Lock) open(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
	tick, tickErr := cfg.Duration("tick", 2*time.Second)
	timeout, timeoutErr := cfg.Duration("timeout", time.Second)
	if err := errors.Join(tickErr, timeoutErr, CheckConfig(cfg)); err != nil {
		return nil, err
	}
	l.sessions, l.timeout = &sessions{ensemble: ensemble{endpoints: cfg.Endpoints, ttl: cfg.TTL, tick: tick}}, timeout
	s, err := l.sessions.connected(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reaching ZooKeeper at %v: %w", cfg.Endpoints, err), l.Close())
	}
	if l.ttl = s.current().ttl; l.ttl < 2*tick {
		err := fmt.Errorf("a session of %v is under two ticks of %v: set the parameter tick to the servers' tickTime", l.ttl, tick)
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// CheckConfig refuses what no lock on ZooKeeper can work with.
func CheckConfig(cfg locks.Config) error {
	const shortest, longest = 10 * time.Millisecond, 24 * time.Hour
	if cfg.TTL < shortest || cfg.TTL > longest {
		return fmt.Errorf("a TTL of %v is out of range: give %v to %v", cfg.TTL, shortest, longest)
	}
	return cfg.CheckEndpoints("ZooKeeper")
}

const root = "/locks"

// Path is the parent of the queue for the lock of that name. The prefix keeps
// "", "." and ".." from meaning anything.
func Path(name string) (string, error) {
	const longest = 64 << 10 // a server hangs up on a request of 1 MiB
	if len(name) > longest {
		return "", fmt.Errorf("a lock name of %d bytes is too long: give at most %d", len(name), longest)
	}
	return root + "/key-" + url.PathEscape(name), nil
}
