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

func trialOf(play, verb string) *trial {
	return &trial{scenario: &scenarios.Scenario{Name: play, Steps: []scenarios.Step{{Verb: verb}}}}
}

func measured(t *trial, why cause, reproduced int) *lead {
	return &lead{trial: t, why: why, measured: true, Finding: survey.Finding{Property: checker.Exclusion, Seen: 1, Reproduced: reproduced, Runs: reruns}}
}

func TestARaceLeavesRoomForASureWayToItsBug(t *testing.T) {
	l := &logbook{}
	require.NotNil(t, l.follow(trialOf("contention", "load"), exclusion, cause{}, survey.Bug))
	for _, kind := range []string{"drop", "hold", "pause", "kill"} {
		assert.Nil(t, l.follow(trialOf("contention", "load"), exclusion, cause{kind: kind}, survey.Bug), "the same race again")
	}
	sure := l.follow(trialOf("try", "acquire"), exclusion, cause{kind: "refuse"}, survey.Bug)
	require.NotNil(t, sure)
	sure.Reproduced, l.leads[0].Reproduced = reruns, reruns
	assert.Equal(t, []*lead{sure}, merged(l.leads))
	assert.Equal(t, 6, sure.Seen)
}

func TestFindingsAreToldApartByTheCallThatWasStruck(t *testing.T) {
	at := func(kind string, call history.Func) *lead {
		return measured(trialOf("try", "acquire"), cause{kind: kind, call: call}, reruns)
	}
	assert.Len(t, merged([]*lead{at("drop", history.Acquire), at("hold", history.Acquire)}), 1)
	assert.Len(t, merged([]*lead{at("drop", history.Acquire), at("drop", history.Release)}), 2)
}

func TestAStaleReleaseDoesNotHideTwoHoldersThatNeedNone(t *testing.T) {
	l := &logbook{}
	stale := l.follow(trialOf("overrun", "acquire"), []checker.Property{checker.OwnerRelease, checker.Exclusion}, cause{}, survey.Bug)
	stale.Reproduced = reruns
	assert.Nil(t, l.follow(trialOf("try", "acquire"), exclusion, cause{kind: "hold"}, survey.Bug), "a fault may make a release stale")
	plain := l.follow(trialOf("try", "acquire"), exclusion, cause{}, survey.Bug)
	require.NotNil(t, plain)
	assert.Equal(t, []*lead{stale, plain}, merged(l.leads))
}

func TestALimitThatShowsByChanceGivesWayToASureOne(t *testing.T) {
	l, data, paused := &logbook{}, []checker.Property{checker.Data}, cause{kind: "pause"}
	chance := l.follow(trialOf("hand-off", "run"), data, paused, survey.Limit)
	assert.Nil(t, l.follow(trialOf("hand-off", "run"), data, paused, survey.Limit), "the first is still being rerun")
	chance.measured, chance.Reproduced, chance.Runs = true, 2, reruns
	sure := l.follow(trialOf("hand-off", "run"), data, paused, survey.Limit)
	require.NotNil(t, sure)
	sure.measured, sure.Reproduced, sure.Runs = true, reruns, reruns
	assert.Nil(t, l.follow(trialOf("overrun", "run"), data, cause{kind: "hold", call: history.Extend}, survey.Limit))
	assert.Equal(t, []*lead{sure}, merged(l.leads))
}

func TestARepeatedPlayKeepsItsFaultAndItsServers(t *testing.T) {
	h, all := learnt(t)
	p := all[slices.IndexFunc(all, func(p placement) bool { return p.move.alone })]
	s := repeated(h.scenario(p.play, p), 7)
	_, err := h.lab.runner.Plan(s)
	require.NoError(t, err)
	again := s.Steps[len(warmUp)]
	assert.Equal(t, 7, again.Times)
	assert.Contains(t, again.Steps, p.fault)
	assert.Equal(t, calm, again.Steps[len(again.Steps)-1], "each round waits for its fault to end")
	alone, _ := needs(s.Steps)
	assert.True(t, alone)
}
