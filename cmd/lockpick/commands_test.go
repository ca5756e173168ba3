package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lockpick/lockpick/checker"
)

func TestAFaultAtACommandIsToldInCommands(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", `
lock: redis-setnx-expire
params: {ttl: 200ms, bound: 600ms}
steps:
  - kill: {target: a, at: {client: a, command: setnx, reply: 1}}
  - acquire: a
  - run: b`)
	run := command(t, dir, "run", "s.yaml", "--out", "out", "--json").exits(exitFailed).verdicts(want{checker.Recovery: checker.Refuted})
	assert.Regexp(t, `a to n1: SETNX .* → 1`, strings.Join(run.Properties[checker.Recovery].Witness.Commands, "\n"))
	for _, file := range []string{"history.jsonl", "report.html", "timeline.svg"} {
		assert.Contains(t, read(t, dir, "out", file), "SETNX", file)
	}
}

func TestAnErrorFaultTakesOnlyTheServersOwnErrors(t *testing.T) {
	dir := t.TempDir()
	with := func(name string) *invocation {
		const text = "lock: redis\nsteps:\n  - error: {at: {client: a, command: EVALSHA, request: 1}, with: %s}\n  - run: a\n"
		return command(t, dir, "run", write(t, dir, "s.yaml", fmt.Sprintf(text, name)), "--out", name)
	}
	with("oom").exits(exitPassed)
	assert.Contains(t, read(t, dir, "oom", "history.jsonl"), "OOM command not allowed")
	with("deadlock").exits(exitUsage).says("READONLY")
}
