package measure

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
)

// entries asks the servers what they keep under the hold's key, and returns it with the whole
// length of each lease, shortest first. It returns nothing if they cannot say.
func (h *hold) entries(ctx context.Context) []cluster.Entry {
	expirer, ok := h.cluster.Service.(cluster.Expirer)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	sinceFrozen := time.Since(h.frozen)
	entries, err := expirer.Entries(ctx, h.key)
	if err != nil {
		return nil // the rival will find out by waiting
	}
	for i, e := range entries {
		if !e.Remaining || e.TTL == 0 {
			continue
		}
		b := bounds{e.TTL + sinceFrozen - slack, e.TTL + time.Since(h.asked) + time.Millisecond}
		if entries[i].TTL = b.roundest(); b.allow(h.ttl) {
			entries[i].TTL = h.ttl
		}
	}
	slices.SortFunc(entries, func(a, b cluster.Entry) int { return cmp.Compare(a.TTL, b.TTL) })
	return entries
}

func expires(e cluster.Entry) bool { return e.TTL > 0 }

// expire ends the entries in the order in which time would, and returns the TTL at which that
// let the rival in, or zero. So a counter that expires beside the lock is not taken for it.
func (h *hold) expire(ctx context.Context, entries []cluster.Entry) (time.Duration, error) {
	for i, e := range entries {
		if !expires(e) {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, answerLimit)
		_ = e.Expire(limited) // it may have ended by itself, and the rival's answer tells either way
		cancel()
		if i+1 < len(entries) && entries[i+1].TTL == e.TTL {
			continue
		}
		if err := h.watch(ctx, time.Since(h.frozen)); err != nil || h.free() {
			return e.TTL, err
		}
	}
	return 0, nil
}
