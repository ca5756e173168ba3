package hunt

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// maxAttempts is how many trials a placement gets for a conclusive one.
const maxAttempts = 4

// entry is a placement in the sweep.
type entry struct {
	placement             // as the first play that has it tells it
	merged    []placement // as other plays do
	reach     reach
	row, turn int
	attempts  int
}

// telling returns the placement to try next. A message that never came in one play may come in another.
func (e *entry) telling() placement {
	if e.attempts < 2 || len(e.merged) == 0 {
		return e.placement
	}
	return e.merged[(e.attempts-2)%len(e.merged)]
}

// sweep holds the placements, and hands them out in order. It grows as the hunt learns.
type sweep struct {
	shard scenarios.Shard

	mu      sync.Mutex
	changed *sync.Cond
	rng     *rand.Rand
	entries map[identity]*entry
	all     []*entry
	waiting []*entry
	spare   []placement    // that the sweep leaves out
	turns   map[string]int // by variant
	open    int            // entries that are being tried, and one for the learning until that ends
}

func newSweep(shard scenarios.Shard, rng *rand.Rand) *sweep {
	s := &sweep{shard: shard, rng: rng, entries: map[identity]*entry{}, turns: map[string]int{}, open: 1}
	s.changed = sync.NewCond(&s.mu)
	return s
}

// add takes in placements, and returns how many are new.
func (s *sweep) add(placements []placement, reachOf func(placement) reach) (added int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Broadcast()
	from := len(s.all)
	for _, p := range placements {
		switch known := s.entries[p.identity()]; {
		case !p.swept():
			s.spare = append(s.spare, p)
		case known != nil:
			known.merged = append(known.merged, p)
		case p.after != nil || p.in(s.shard): // A pair goes with its first fault.
			e := &entry{placement: p, reach: reachOf(p), row: rowOf(p)}
			s.entries[p.identity()], s.all = e, append(s.all, e)
		}
	}
	for _, i := range s.rng.Perm(len(s.all) - from) {
		e := s.all[from+i]
		s.turns[e.variant.Name]++
		e.turn, s.waiting = s.turns[e.variant.Name], append(s.waiting, e)
	}
	slices.SortStableFunc(s.waiting, func(a, b *entry) int { return cmp.Or(a.row-b.row, a.turn-b.turn) })
	return len(s.all) - from
}

// take returns the first waiting entry that strikes servers, or that does not, and with it those that
// can strike them together, up to so many in all. It returns none once the sweep or ctx has ended.
func (s *sweep) take(ctx context.Context, onServers bool, most func() int) (taken []*entry) {
	defer context.AfterFunc(ctx, func() { s.settle(0) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ctx.Err() == nil && s.open+len(s.waiting) > 0; s.changed.Wait() {
		i := slices.IndexFunc(s.waiting, func(e *entry) bool { return (e.reach != clientsOnly) == onServers })
		if i < 0 {
			continue
		}
		first, most := s.waiting[i], most()
		s.waiting = slices.DeleteFunc(s.waiting, func(e *entry) bool {
			with := e == first || first.reach == passing && e.variant.Name == first.variant.Name && len(taken) < most
			if with {
				taken = append(taken, e)
			}
			return with
		})
		s.open += len(taken)
		s.changed.Broadcast()
		return taken
	}
	return nil
}

// awaitLull returns once no entry is waiting, or false at the end of ctx.
func (s *sweep) awaitLull(ctx context.Context) bool {
	defer context.AfterFunc(ctx, func() { s.settle(0) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for ctx.Err() == nil && len(s.waiting) > 0 {
		s.changed.Wait()
	}
	return ctx.Err() == nil
}

// retry puts an entry back for another trial, and reports whether it has any left.
func (s *sweep) retry(e *entry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.attempts++; e.attempts == maxAttempts {
		return false
	}
	s.waiting = slices.Insert(s.waiting, 0, e)
	return true
}

// settle says that so many trials, or the learning, have ended.
func (s *sweep) settle(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open -= n
	s.changed.Broadcast()
}

// tellings returns the placements on clients alone: those that were merged away or left out, and the sweep's by their plays.
func (s *sweep) tellings() (merged []placement, byPlay [][]placement) {
	s.mu.Lock()
	defer s.mu.Unlock()
	merged = slices.DeleteFunc(slices.Clone(s.spare), func(p placement) bool { return p.variant.onServer() || p.variant.class == nemesis.ClockClass })
	var plays []*play
	for _, e := range s.all {
		if e.reach != clientsOnly || e.after != nil || e.first {
			continue
		}
		merged = append(merged, e.merged...)
		for _, p := range append([]placement{e.placement}, e.merged...) {
			if !slices.Contains(plays, p.play) {
				plays, byPlay = append(plays, p.play), append(byPlay, nil)
			}
			i := slices.Index(plays, p.play)
			byPlay[i] = append(byPlay[i], p)
		}
	}
	s.rng.Shuffle(len(merged), func(i, j int) { merged[i], merged[j] = merged[j], merged[i] })
	return merged, byPlay
}
