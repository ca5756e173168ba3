package compare

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/scenarios"
)

func TestEveryLockHasItsStories(t *testing.T) {
	c := &comparer{runner: &scenarios.Runner{Locks: builtin.All(), Runtime: cluster.Auto}, opt: Options{Progress: func(string) {}}}
	_, err := c.plan(builtin.All())
	require.NoError(t, err)
	require.NotEmpty(t, c.timed)
	for _, b := range c.timed {
		assert.NotEmpty(t, b.lock.Durability, b.lock.Name)
		for _, trial := range b.trials {
			saved, err := trial.plan.YAML()
			require.NoError(t, err)
			assert.Contains(t, string(saved), "durable: true")
		}
	}
	for _, b := range append(c.timed, c.shared...) {
		for _, trial := range b.trials {
			assert.Equal(t, b.trials[0].plan.Params["ttl"], trial.plan.Params["ttl"], "a cluster has one TTL")
		}
	}
	for _, b := range c.shared {
		for _, trial := range b.trials {
			assert.NotContains(t, []string{"server-crash", "clock-jump", "amnesia"}, trial.story, "it would spoil the next run's servers")
		}
	}
}

func TestAvailabilityGoesByTime(t *testing.T) {
	var o observer
	step := func(ms time.Duration, text string) {
		o.see(&history.Event{Time: ms * time.Millisecond, F: history.Step, Value: history.Value{Text: text}})
	}
	ask := func(grant string) { o.see(&history.Event{F: history.Acquire, Type: history.Invoke, Grant: grant}) }
	sell := func(ms time.Duration, grant string) {
		o.see(&history.Event{Time: ms * time.Millisecond, F: history.Write, Type: history.OK, Grant: grant})
	}
	ask("before")
	step(1000, "kill: n1")
	sell(1001, "before")
	for i, grant := range []string{"g1", "g2", "g3"} {
		ask(grant)
		sell(1310+time.Duration(i), grant)
	}
	step(1420, "sleep: 400ms")

	share, ok := o.selling()
	assert.True(t, ok)
	assert.InDelta(t, 25, share, 0.01)
}
