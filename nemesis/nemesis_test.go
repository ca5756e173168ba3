package nemesis

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
)

func (f *fake) inject(spec Spec) { require.NoError(f.t, f.Inject(f.t.Context(), spec, Hooks{})) }

func (f *fake) healAll() { require.NoError(f.t, f.Heal(f.t.Context(), nil)) }

func TestAPartitionBitesOnlyWhenAMessageMeetsIt(t *testing.T) {
	for sends, outcome := range map[bool]string{true: "ok fault 2 bytes were held on link a→n2", false: "fail fault it was not seen to bite"} {
		f := newFake(t, backend.Independent)
		f.inject(Spec{Fault: Partition{}, Target: []string{"n2"}, OneWay: Out})
		if sends {
			f.touched[0]([]byte("hi"))
		}
		f.healAll()
		assert.Equal(t, []string{"impair a→n2 reply", "restore a→n2 reply"}, f.done)
		assert.Contains(t, f.events(), outcome)
	}
}

func TestAProcessStaysPausedUntilItsLastPauseIsHealed(t *testing.T) {
	f := newFake(t, backend.Independent)
	f.inject(Spec{Fault: Pause{}, Target: []string{"a"}})
	f.inject(Spec{Fault: Pause{}, Target: []string{Clients}, For: "1ms"})
	require.NoError(t, f.Settle(t.Context()))
	assert.NotContains(t, f.done, "resume a")
	assert.True(t, f.Stuck())
	f.healAll()
	assert.Equal(t, []string{"pause a", "pause a", "resume a"}, f.done)
	events := f.events()
	assert.Equal(t, len(events)-1, slices.Index(events, "info serving"), "the backend serves only once no fault is left")
}

func TestAFaultAtAMessageWaitsForIt(t *testing.T) {
	for _, comes := range []bool{true, false} {
		f := newFake(t, backend.Independent)
		f.inject(Spec{Fault: Drop{}, At: &Message{Client: "a", Node: Nodes, Reply: 2}})
		if comes {
			close(f.sprung)
			assert.Empty(t, f.AwaitBite(t.Context(), time.Minute))
		}
		assert.Equal(t, !comes, slices.Contains(f.events(), "fail fault "+history.NeverTriggered))
		assert.Equal(t, "trap reply 2 on 3", f.done[0])
		assert.Equal(t, comes, slices.Contains(f.done, "drop"))
	}
}

func TestAFailoverGoesByTheDeclaredTopology(t *testing.T) {
	spec := Spec{Fault: Failover{}, Target: []string{Leader}}
	for topology, class := range map[backend.Topology]string{backend.Consensus: "crash", backend.Replicated: "amnesia"} {
		f := newFake(t, topology)
		f.inject(spec)
		require.NoError(t, f.HealAllButServers(t.Context()))
		assert.Equal(t, []string{"invoke fault " + class + " n1 was killed (SIGKILL), to force a new leader", "ok fault n2 took the lead from n1"}, f.events())
	}
	for _, topology := range []backend.Topology{backend.Independent, backend.Promoted} {
		assert.ErrorIs(t, newFake(t, topology).Inject(t.Context(), spec, Hooks{}), backend.ErrUnsupported)
	}
}

func TestASeedFixesAScheduleThatHasEveryDraw(t *testing.T) {
	schedule := func(seed uint64) (specs []Spec) {
		next := newFake(t, backend.Independent).Schedule(rand.New(rand.NewPCG(seed, 0)), Classes)
		for range 300 {
			specs = append(specs, next())
		}
		return specs
	}
	assert.Equal(t, schedule(1), schedule(1))
	assert.NotEqual(t, schedule(1), schedule(2))
	for _, fault := range Faults {
		drawn := slices.ContainsFunc(schedule(1), func(s Spec) bool { return s.Fault.Kind().Name == fault.Kind().Name })
		assert.Equal(t, fault.Kind().Chaos != nil, drawn, fault.Kind().Name)
	}
}
