package redlock

import (
	"context"
	"errors"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/redis"
)

// Ballot is one attempt, with its own random value, and what each node made of it.
type Ballot struct {
	lock       *Lock
	key, value string
	doubt      *lease.Doubt
	sets       []outcome // by node
}

// outcome is how a node's SET ended. A poll doesn't wait for every node, so
// later requests wait for done, lest a delete overtake the SET that it undoes.
type outcome struct {
	done chan struct{}
	err  error
}

func newBallot(l *Lock, key, value string, doubt *lease.Doubt) *Ballot {
	b := &Ballot{lock: l, key: key, value: value, doubt: doubt, sets: make([]outcome, len(l.nodes))}
	for i := range b.sets {
		b.sets[i].done = make(chan struct{})
	}
	return b
}

func (b *Ballot) set(ctx context.Context, node int) error {
	if b.lock.sequential && node > 0 {
		<-b.sets[node-1].done
	}
	ctx, cancel := context.WithTimeout(ctx, b.lock.timeout)
	defer cancel()
	client := b.lock.nodes[node]
	err := client.Do(ctx, "SET", b.key, b.value, "NX", "PX", b.lock.ttl.Milliseconds()).Err()
	if errors.Is(err, goredis.Nil) {
		// The refusal stands, even if its holder has gone by now or the answer is lost.
		err = taken{holder: client.Get(ctx, b.key).Val()}
	}
	b.sets[node].err = err
	close(b.sets[node].done)
	return err
}

func (b *Ballot) renew(ctx context.Context, node int) error {
	return b.ifSet(ctx, node, redis.Scripts.Renew)
}

func (b *Ballot) free(ctx context.Context, node int) error {
	return b.ifSet(ctx, node, redis.Scripts.Free)
}

// ifSet runs a command on a node, unless the node surely never had our value.
func (b *Ballot) ifSet(ctx context.Context, node int, command func(redis.Scripts, context.Context, string, string) error) error {
	if b.refused(node) {
		return locks.ErrLost
	}
	ctx, cancel := context.WithTimeout(ctx, b.lock.timeout)
	defer cancel()
	return command(redis.Scripts{Client: b.lock.nodes[node], TTL: b.lock.ttl}, ctx, b.key, b.value)
}

func (b *Ballot) refused(node int) bool {
	<-b.sets[node].done
	_, refused := errors.AsType[taken](b.sets[node].err)
	return refused || redis.Unsent(b.sets[node].err)
}

// withdraw removes a failed attempt from every node, and returns its cause. It
// raises doubt unless a quorum is surely clear of it, now and for good.
func (b *Ballot) withdraw(ctx context.Context, cause error) error {
	votes := b.lock.poll(context.WithoutCancel(ctx), func(ctx context.Context, node int) error {
		err := b.free(ctx, node)
		// Not finding the value proves nothing while its SET is unanswered.
		if errors.Is(err, locks.ErrLost) && (b.sets[node].err == nil || b.refused(node)) {
			return nil
		}
		return err
	})
	if votes.yes < b.lock.Quorum {
		b.doubt.Raise(cause)
	}
	return cause
}
