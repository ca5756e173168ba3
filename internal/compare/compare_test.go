package compare

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/scenarios"
)

func planned(t *testing.T, runtime cluster.Runtime, kinds ...locks.Kind) *comparer {
	c := &comparer{runner: &runner.Runner{Backends: backends.Specs(), Locks: builtin.All(), Runtime: runtime}, opt: Options{Locks: kinds, Progress: func(string) {}}}
	require.NoError(t, c.plan(t.Context()))
	return c
}

func TestEveryLockMeetsEveryStoreThatItCanUse(t *testing.T) {
	c := planned(t, cluster.Auto, builtin.Reference...)
	runs := map[*comparison.Cell]*scenarios.Plan{}
	for _, trial := range c.trials {
		runs[trial.cell] = trial.plan
	}
	for _, lock := range c.result.Locks {
		assert.Equal(t, lock.Can("token"), lock.On(comparison.Fenced) != nil, lock.Name)
		assert.NotNil(t, lock.On(comparison.Versioned), lock.Name)
		for store, row := range lock.Stores {
			for story, cell := range row {
				if lock.NotRun == "" && assert.Contains(t, runs, cell, "every cell has a run of its own") {
					assert.Equal(t, fmt.Sprintf("%s-%s-%s", lock.Name, story, store), runs[cell].Name)
					assert.Equal(t, string(store), runs[cell].Store)
				}
			}
		}
	}
}

func TestEveryStoryHasARivalAskDuringAHold(t *testing.T) {
	stories, _, err := loadStories("faults.yaml", faultsYAML)
	require.NoError(t, err)
	for _, s := range stories {
		for _, told := range s.tellings {
			hold := slices.IndexFunc(told.Steps, func(step scenarios.Step) bool {
				run, _ := step.(scenarios.Run)
				return run.Until == "read"
			})
			require.GreaterOrEqual(t, hold, 0, "%s has no holder", s.Name)
			assert.Regexp(t, `^(run|acquire): .*wait: `, scenarios.Text(told.Steps[hold+1]), s.Name)
			assert.False(t, told.Steps[hold+1:hold+2].Mention(told.Steps[hold].(scenarios.Run).Client), s.Name)
		}
	}
}

func TestTheControlJoinsOnce(t *testing.T) {
	none, redis := builtin.All()[0], builtin.Reference[0]
	added := planned(t, cluster.Embedded, redis).result.Locks
	require.Len(t, added, 2)
	assert.True(t, added[1].Control)
	assert.Empty(t, added[1].Benchmarks)

	named := planned(t, cluster.Embedded, none, redis).result.Locks
	require.Len(t, named, 2)
	assert.True(t, named[0].Control)
	assert.NotEmpty(t, named[0].Benchmarks)
}

func TestTheControlKeepsOnlyTheFaultsThatItCanFeel(t *testing.T) {
	faults := map[string][]string{}
	for _, trial := range planned(t, cluster.Embedded, builtin.Reference[0]).trials {
		for _, step := range trial.plan.Steps {
			if trial.plan.Lock == control && trial.store == comparison.Versioned && scenarios.AboutFaults(step) {
				faults[trial.story] = append(faults[trial.story], scenarios.Text(step))
			}
		}
	}
	assert.Equal(t, map[string][]string{
		"holder-paused": {"pause: a", "heal: a"}, "holder-crashed": {"kill: a"}, "connection-reset": {"pause: a", "heal: a"},
	}, faults)
}

func TestARivalIsBlockedOnlyAfterAFault(t *testing.T) {
	var o observer
	refused := timeline.Step{Text: "run: b (blocked)"}
	o.see(refused)
	assert.False(t, o.blocked)
	o.see(&timeline.Fault{})
	o.see(refused)
	assert.True(t, o.blocked)
}

func TestEveryLockHasItsStories(t *testing.T) {
	c := planned(t, cluster.Auto, builtin.All()...)
	require.NotEmpty(t, c.timed)
	for _, b := range c.timed {
		assert.NotEmpty(t, b.timed.Durability, b.timed.Name)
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
			if trial.plan.Lock != control {
				assert.NotContains(t, []string{"server-crash", "clock-jump", "amnesia"}, trial.story, "it would spoil the other runs' servers")
			}
		}
	}
}

func TestAvailabilityGoesByTime(t *testing.T) {
	var o observer
	step := func(ms time.Duration, text string) {
		o.see(timeline.Step{Time: ms * time.Millisecond, Text: text})
	}
	ask := func(grant string) { o.see(&timeline.Call{Phase: timeline.AcquireSent, GrantID: grant}) }
	sell := func(ms time.Duration, grant string) {
		o.see(&timeline.Call{Time: ms * time.Millisecond, F: history.Write, Outcome: history.OK, GrantID: grant})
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
