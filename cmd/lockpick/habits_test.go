package main

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/testenv"
)

// withHabit runs steps against the lock of testdata/habits.py, and checks the exit code.
func withHabit(t *testing.T, habit, story string, exit int) *invocation {
	t.Helper()
	for _, program := range []string{"python3", "redis-server"} {
		_, err := exec.LookPath(program)
		testenv.Need(t, program, err == nil)
	}
	dir := t.TempDir()
	write(t, dir, "habits.py", read(t, "testdata", "habits.py"))
	write(t, dir, "s.yaml", fmt.Sprintf("driver: python3 habits.py %s\nbackend: redis\n%s", habit, story))
	return command(t, dir, "run", "s.yaml", "--json").exits(exit)
}

func TestLocksThatGrantDuringAHoldAreRefuted(t *testing.T) {
	t.Parallel()
	for _, habit := range []string{"overwrites", "mixes-units", "trusts-its-host", "tidies-up", "loses-patience"} {
		t.Run(habit, func(t *testing.T) {
			withHabit(t, habit, `
params: {ttl: 10s}
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: 100ms}
  - run: a`, exitFailed).verdicts(map[checker.Property]checker.Verdict{checker.Exclusion: checker.Refuted})
		})
	}
}

func TestOddButCorrectLocksAreUpheld(t *testing.T) {
	for _, habit := range []string{"polls-slowly", "connects-late", "clamps", "renews-early", "checks-health"} {
		t.Run(habit, func(t *testing.T) {
			t.Parallel()
			withHabit(t, habit, `
params: {ttl: 1500ms}
clients: [a, b, c]
steps:
  - run: {client: a, until: read}
  - run: {client: b, wait: ttl/10}
  - run: a
  - run: {client: b, until: granted}
  - kill: b
  - run: c`, exitPassed).verdicts(map[checker.Property]checker.Verdict{
				checker.Exclusion: checker.Upheld, checker.Recovery: checker.Upheld, checker.Retention: checker.Upheld, checker.Data: checker.Upheld,
			})
		})
	}
}

func TestOneLostReplyMustNotEndRenewal(t *testing.T) {
	for habit, want := range map[string]checker.Verdict{"stops-renewing": checker.Refuted, "renews": checker.Upheld} {
		t.Run(habit, func(t *testing.T) {
			t.Parallel()
			withHabit(t, habit, `
params: {ttl: 2s}
steps:
  - acquire: a
  - drop: {at: {client: a, node: n1, reply: 1}}
  - await: fault
  - acquire: {client: b, wait: 1.5*ttl}
  - check: a`, exitPassed).verdicts(map[checker.Property]checker.Verdict{checker.Resilience: want, checker.Exclusion: checker.Upheld})
		})
	}
}

func TestAClientThatStaysDownIsNotAStuckLock(t *testing.T) {
	t.Parallel()
	run := withHabit(t, "stays-down", `
params: {ttl: 500ms, bound: 2s}
clients: [a]
steps: [run: a, reset: a, await: calm, run: a]`, exitPassed).verdicts(map[checker.Property]checker.Verdict{checker.Resilience: checker.Refuted})
	assert.Equal(t, "a", run.Properties[checker.Resilience].Witness.Clients[0])
	assert.NotEqual(t, checker.Refuted, run.Properties[checker.Recovery].Verdict)
}

func TestNoLockEarnsNoExclusion(t *testing.T) {
	run := decode[results.Run](command(t, t.TempDir(), "run", "redis-holder-crash", "--lock", "none", "--json").exits(exitPassed))
	assert.True(t, run.Properties[checker.Exclusion].Unexercised)
}

func TestALateTakeoverUnderATriflingFaultIsNotUpheld(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", `
lock: redis
params: {ttl: 1s, bound: 200ms}
steps: [acquire: a, latency: {target: b, delay: 2ms}, kill: a, acquire: {client: b, wait: 4s}]`)
	command(t, dir, "run", "s.yaml", "--json").exits(exitOpen).verdicts(map[checker.Property]checker.Verdict{checker.Recovery: checker.Inconclusive})
}
