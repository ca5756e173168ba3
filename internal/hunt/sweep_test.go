package hunt

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// learnt returns a Redis lock whose plays have been run, and the placements of its sweep.
func learnt(t *testing.T) (l *lock, all []placement) {
	t.Helper()
	l = lockOf(t, correctLocks()[0], "1s")
	timed, cancel := context.WithCancel(t.Context())
	require.NoError(t, l.learn(t.Context(), timed))
	cancel()
	l.investigations.Wait()
	for _, e := range l.sweep.all {
		all = append(all, e.placement)
	}
	require.NotEmpty(t, all)
	return l, all
}

func TestTheSweep(t *testing.T) {
	l, all := learnt(t)
	first := func(is func(placement) bool) placement { return all[slices.IndexFunc(all, is)] }

	t.Run("has scenarios that can be saved", func(t *testing.T) {
		for p := range slices.Chunk(all, 5) {
			text, err := l.scenario(p[0].play, false, p[0]).YAML()
			require.NoError(t, err)
			s, err := scenarios.Parse("s.yaml", text)
			require.NoError(t, err, "%s", text)
			_, err = l.runner.runner.Plan(s)
			require.NoError(t, err, "%s", text)
		}
	})

	t.Run("has one placement for a command that many plays send", func(t *testing.T) {
		var drops []*entry
		for _, e := range l.sweep.all {
			if _, drop := e.variant.Fault.(nemesis.Drop); drop && e.situation == (situation{call: history.Acquire, own: asking}) && e.side == nemesis.Requests && e.plain() {
				drops = append(drops, e)
			}
		}
		require.Len(t, drops, 1)
		assert.Greater(t, len(drops[0].merged), 3)
		assert.NotEmpty(t, drops[0].message.Command)
	})

	t.Run("puts each placement in one shard", func(t *testing.T) {
		sizes := make([]int, 3)
		for _, p := range all {
			for i := range sizes {
				if p.in(scenarios.Shard{I: i + 1, N: 3}) {
					sizes[i]++
				}
			}
		}
		assert.Equal(t, len(all), sizes[0]+sizes[1]+sizes[2])
		assert.Greater(t, slices.Min(sizes), len(all)/5)
	})

	t.Run("begins with quick faults on the main path", func(t *testing.T) {
		for _, e := range l.sweep.waiting[:10] {
			assert.True(t, e.plain() && e.variant.Length == nemesis.Instant, e.variant.Name)
		}
	})

	t.Run("keeps the warm-up while a message is counted", func(t *testing.T) {
		p := first(func(p placement) bool { return p.message != nil && !p.first })
		s := l.scenario(p.play, false, p)
		assert.Equal(t, s.Steps[0], cutOut(s, possibleCuts(s.Steps)).Steps[0])
	})

	t.Run("gives a lock with no try a wait", func(t *testing.T) {
		for _, caps := range [][]locks.Cap{nil, {locks.CapTry}} {
			l.runner.declared.Store(&caps)
			acquires := scenarios.OfType[scenarios.Acquire](l.scenario(all[0].play, false, all[0]).Steps)
			assert.Equal(t, caps != nil, slices.ContainsFunc(acquires, func(a scenarios.Acquire) bool { return a.Wait == noWait }))
		}
	})
}
