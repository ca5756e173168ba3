package hunt

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/scenarios"
)

var exclusion = []checker.Property{checker.Exclusion}

func trialOf(play string, step scenarios.Step) *trial {
	return &trial{scenario: &scenarios.Scenario{Name: play, Steps: scenarios.Steps{step}}}
}

func measured(t *trial, why cause, reproduced int) *candidate {
	return &candidate{trial: t, why: why, measured: true, Property: checker.Exclusion, Seen: 1, Reproduced: reproduced, Runs: reruns}
}

func TestARaceLeavesRoomForASureWayToItsBug(t *testing.T) {
	l := &outcomes{}
	require.NotNil(t, l.follow(trialOf("contention", scenarios.Load{}), exclusion, cause{}, survey.Bug))
	for _, kind := range []string{"drop", "hold", "pause", "kill"} {
		assert.Nil(t, l.follow(trialOf("contention", scenarios.Load{}), exclusion, cause{kind: kind}, survey.Bug), "the same race again")
	}
	sure := l.follow(trialOf("try", scenarios.Acquire{}), exclusion, cause{kind: "refuse"}, survey.Bug)
	require.NotNil(t, sure)
	sure.Reproduced, l.candidates[0].Reproduced = reruns, reruns
	assert.Equal(t, []*candidate{sure}, merged(l.candidates))
	assert.Equal(t, 6, sure.Seen)
}

func TestFindingsAreToldApartByTheCallThatWasStruck(t *testing.T) {
	at := func(kind string, call history.Func) *candidate {
		return measured(trialOf("try", scenarios.Acquire{}), cause{kind: kind, call: call}, reruns)
	}
	assert.Len(t, merged([]*candidate{at("drop", history.Acquire), at("hold", history.Acquire)}), 1)
	assert.Len(t, merged([]*candidate{at("drop", history.Acquire), at("drop", history.Release)}), 2)
}

func TestAStaleReleaseDoesNotHideTwoHoldersThatNeedNone(t *testing.T) {
	l := &outcomes{}
	stale := l.follow(trialOf("overrun", scenarios.Acquire{}), []checker.Property{checker.OwnerRelease, checker.Exclusion}, cause{}, survey.Bug)
	stale.Reproduced = reruns
	assert.Nil(t, l.follow(trialOf("try", scenarios.Acquire{}), exclusion, cause{kind: "hold"}, survey.Bug), "a fault may make a release stale")
	plain := l.follow(trialOf("try", scenarios.Acquire{}), exclusion, cause{}, survey.Bug)
	require.NotNil(t, plain)
	assert.Equal(t, []*candidate{stale, plain}, merged(l.candidates))
}

func TestARepeatedPlayKeepsItsFaultAndItsServers(t *testing.T) {
	h, all := learnt(t)
	p := all[slices.IndexFunc(all, func(p placement) bool { return p.variant.alone() })]
	s := repeated(h.scenario(p.play, p), 7)
	_, err := h.trials.runner.Plan(s)
	require.NoError(t, err)
	again := s.Steps[len(warmUp)].(scenarios.Repeat)
	assert.Equal(t, 7, again.Times)
	assert.Contains(t, again.Steps, p.fault)
	assert.Equal(t, calm, again.Steps[len(again.Steps)-1], "each round waits for its fault to end")
	alone, _ := needs(s.Steps)
	assert.True(t, alone)
}

func TestALimitThatShowsByChanceGivesWayToASureOne(t *testing.T) {
	l, data, paused := &outcomes{}, []checker.Property{checker.Data}, cause{kind: "pause"}
	chance := l.follow(trialOf("hand-off", scenarios.Run{}), data, paused, survey.Limit)
	assert.Nil(t, l.follow(trialOf("hand-off", scenarios.Run{}), data, paused, survey.Limit), "the first is still being rerun")
	chance.measured, chance.Reproduced, chance.Runs = true, 2, reruns
	sure := l.follow(trialOf("hand-off", scenarios.Run{}), data, paused, survey.Limit)
	require.NotNil(t, sure)
	sure.measured, sure.Reproduced, sure.Runs = true, reruns, reruns
	assert.Nil(t, l.follow(trialOf("overrun", scenarios.Run{}), data, cause{kind: "hold", call: history.Extend}, survey.Limit))
	assert.Equal(t, []*candidate{sure}, merged(l.candidates))
}
