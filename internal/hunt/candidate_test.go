package hunt

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/scenarios"
)

func found(why cause, step scenarios.Step, reproduced int) *candidate {
	t := &trial{scenario: &scenarios.Scenario{Steps: scenarios.Steps{step}}}
	return &candidate{trial: t, why: why, kind: survey.Bug, Property: why.property, Seen: 1, Reproduced: reproduced, Runs: reruns}
}

func sure(why cause) *candidate { return found(why, scenarios.Acquire{}, reruns) }

func TestOneBugIsOneFinding(t *testing.T) {
	const exclusion, recovery = checker.Exclusion, checker.Recovery
	inAcquire := cause{property: exclusion, kind: "drop", call: history.Acquire}
	for name, c := range map[string]struct {
		a, b cause
		want int
	}{
		"two faults in one call":       {inAcquire, cause{property: exclusion, kind: "hold", call: history.Acquire}, 1},
		"one fault in two calls":       {inAcquire, cause{property: exclusion, kind: "drop", call: history.Release}, 2},
		"with a fault and with none":   {inAcquire, cause{property: exclusion}, 1},
		"safety and liveness":          {inAcquire, cause{property: recovery, kind: "drop", call: history.Acquire}, 2},
		"a lost message and lost data": {inAcquire, cause{property: exclusion, kind: "wipe", breaks: "amnesia", call: history.Acquire}, 2},
		"two invariants":               {cause{invariant: "x"}, cause{invariant: "y"}, 2},
		"a race, and the same slowly":  {cause{invariant: "x"}, cause{invariant: "x", kind: "hold", takes: pausePastTheLease}, 1},
		"a race and a crash":           {cause{invariant: "x"}, cause{invariant: "x", kind: "kill", takes: crash}, 2},
	} {
		assert.Len(t, merged([]*candidate{sure(c.a), sure(c.b)}), c.want, name)
	}
}

func TestASureWayToABugSpeaksForARace(t *testing.T) {
	race := found(cause{property: checker.Exclusion}, scenarios.Load{}, reruns)
	way := sure(cause{property: checker.Exclusion, kind: "refuse"})
	assert.Equal(t, []*candidate{way}, merged([]*candidate{race, way}))
	assert.Equal(t, 2, way.Seen)
}

func TestWhatFollowsFromABugIsListedUnderAlso(t *testing.T) {
	data := sure(cause{property: checker.Data, kind: "hold", call: history.Acquire})
	exclusion := sure(cause{property: checker.Exclusion, kind: "hold", call: history.Acquire})
	assert.Equal(t, []*candidate{exclusion}, merged([]*candidate{data, exclusion}))
	assert.Equal(t, []checker.Property{checker.Data}, exclusion.Also)
}

func TestABugThatShowsBetweenCallsJoinsThoseWithinThem(t *testing.T) {
	in := func(call history.Func) *candidate {
		return sure(cause{property: checker.Recovery, kind: "kill", call: call})
	}
	all := []*candidate{in(history.Release), in(history.Acquire), in(history.Extend)}
	all[0].between = &in("").why
	assert.Len(t, merged(all), 1)
}
