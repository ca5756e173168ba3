package redlock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// linger is how long a settled poll waits for the other nodes. Healthy ones make
// it, which keeps all nodes in step, and dead ones cost no more than this.
const linger = 20 * time.Millisecond

// question is put to one node, and bounds itself. Nil is a yes; taken and
// locks.ErrLost are a no; after any other error nobody knows.
type question func(ctx context.Context, node int) error

// taken is a node's refusal to set a key. The holder is empty if unknown.
type taken struct{ holder string }

func (taken) Error() string { return "the key is taken" }

type tally struct {
	yes, no, failed int
	rivals          map[string]int // on how many nodes each other value is
	failure         error          // the latest
}

func (t *tally) count(answer error) {
	refusal, refused := errors.AsType[taken](answer)
	switch {
	case answer == nil:
		t.yes++
	case refused:
		t.no++
		if refusal.holder != "" {
			t.rivals[refusal.holder]++
		}
	case errors.Is(answer, locks.ErrLost):
		t.no++
	default:
		t.failed++
		t.failure = answer
	}
}

func (t tally) largestRival() (nodes int) {
	for _, n := range t.rivals {
		nodes = max(nodes, n)
	}
	return nodes
}

func (t tally) String() string {
	if t.failure == nil {
		return fmt.Sprintf("%d agreed and %d refused", t.yes, t.no)
	}
	return fmt.Sprintf("%d agreed, %d refused and %d failed (%v)", t.yes, t.no, t.failed, t.failure)
}

// veto is the number of nodes without which there is no quorum.
func (l *Lock) veto() int { return len(l.nodes) - l.Quorum + 1 }

func (l *Lock) tooFew(votes tally) error {
	return fmt.Errorf("%d of %d nodes must agree, but %v", l.Quorum, len(l.nodes), votes)
}

// agree returns nil if a quorum says yes, and locks.ErrLost if none can.
func (l *Lock) agree(ctx context.Context, ask question) error {
	switch votes := l.poll(ctx, ask); {
	case votes.yes >= l.Quorum:
		return nil
	case votes.no >= l.veto():
		return locks.ErrLost
	default:
		return l.tooFew(votes)
	}
}

func (l *Lock) poll(ctx context.Context, ask question) tally {
	return l.pollFor(ctx, min(linger, l.ttl/20), ask)
}

// pollFor asks all nodes at once, and counts answers until some time after a
// quorum is won or out of reach. Questions that are still open then run to
// their end, so that a slow node is cleaned up too.
func (l *Lock) pollFor(ctx context.Context, extra time.Duration, ask question) tally {
	answers := make(chan error, len(l.nodes))
	for node := range l.nodes {
		go func() { answers <- ask(context.WithoutCancel(ctx), node) }()
	}
	votes := tally{rivals: map[string]int{}}
	var over <-chan time.Time
	for range l.nodes {
		select {
		case answer := <-answers:
			votes.count(answer)
		case <-over:
			return votes
		case <-ctx.Done():
			votes.count(ctx.Err())
			return votes
		}
		if over == nil && (votes.yes >= l.Quorum || votes.no+votes.failed >= l.veto()) {
			over = time.After(extra)
		}
	}
	return votes
}
