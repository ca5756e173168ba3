package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/reports"
)

// gated returns a scenario whose driver, while the file "closed" exists, creates "waiting" and never answers.
func gated(t *testing.T, dir string) string {
	write(t, dir, "gate.sh", "if [ -e closed ]; then touch waiting; exec sleep 600; fi\nexec "+served("redis")+"\n")
	return "driver: sh gate.sh\nbackend: redis\nsteps: [run: a]\nexpect: {data: not-refuted}\n"
}

// until starts the command, and returns once a file exists.
func (in *invocation) until(file string) *invocation {
	require.NoError(in.t, in.Start())
	eventually(in.t, file+" exists", func() bool { return exists(filepath.Join(in.Dir, file)) })
	return in
}

func (in *invocation) stopped(signal syscall.Signal) *invocation {
	require.NoError(in.t, in.Process.Signal(signal))
	return in.exits(exitOpen)
}

func TestAnInterruptedSuiteKeepsWhatItHasAndCanBeRunAgain(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		dir := t.TempDir()
		write(t, dir, "first.yaml", "backend: redis\n"+lostUpdate+"expect: {data: refuted}")
		write(t, dir, "second.yaml", gated(t, dir))
		write(t, dir, "third.yaml", read(t, dir, "first.yaml"))
		write(t, dir, "closed", "")
		notes := plant(t, dir, "out/first/notes.txt", "mine")
		args := []string{"suite", "first.yaml", "second.yaml", "third.yaml", "--jobs", "1", "--out", "out", "--junit", "out/junit.xml"}

		in := command(t, dir, args...).until("waiting")
		command(t, dir, args...).exits(exitUsage).says("still going")
		in.stopped(signal).says("2 of 3 were not run", "second, third")
		assert.Contains(t, read(t, dir, "out/junit.xml"), `tests="3" failures="0" errors="2" skipped="0"`)
		assert.Equal(t, 2, strings.Count(read(t, dir, "out/summary.md"), "not run: interrupted"))
		merged := decode[results.Suite](command(t, dir, "report", "out", "--json").exits(exitOpen))
		assert.Equal(t, map[expect.Status]int{expect.Passed: 1, expect.Skipped: 2}, merged.Counts)

		history := read(t, dir, "out/first/history.jsonl")
		require.NoError(t, os.Remove(filepath.Join(dir, "closed")))
		command(t, dir, args...).exits(exitPassed).says("out/.interrupted/try")
		assert.Equal(t, history, read(t, dir, "out/.interrupted/try/first/history.jsonl"))
		assert.Equal(t, "mine", read(t, notes))
		command(t, dir, "report", "out").exits(exitPassed)
		command(t, dir, args...).exits(exitUsage).says("already holds a run")
	}
}

func TestAnInterruptedRepeatDoesNotPass(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", lostUpdate+"expect: {data: refuted}")
	in := command(t, dir, "run", "s.yaml", "--repeat", "1000", "--out", "out", "--json").until("out/result.json").stopped(syscall.SIGTERM)
	repeat := decode[results.Repeat](in)
	assert.Equal(t, expect.Inconclusive, repeat.Status)
	assert.Equal(t, 1000, repeat.Runs+repeat.NotRun)
	assert.Equal(t, repeat.Runs, linksIn(t, dir, "out"))
	command(t, dir, "report", "out").exits(exitOpen).says("to run 1000")
	command(t, dir, "run", "s.yaml", "--repeat", "2", "--out", "out").exits(exitPassed)
}

func TestAnInterruptedRunCanBeRunAgain(t *testing.T) {
	dir := t.TempDir()
	held(t, dir, "redis-gc-pause").stopped(syscall.SIGINT)
	command(t, dir, "run", write(t, dir, "s.yaml", lostUpdate), "--out", "out").exits(exitFailed)
	assert.Contains(t, read(t, dir, "out/.interrupted/try/history.jsonl"), "seen stopped")
	assert.Contains(t, read(t, dir, "out/scenario.yaml"), "lock: none")
}

func TestAnInterruptedShardOfAHuntDoesNotPass(t *testing.T) {
	dir := t.TempDir()
	for folder, s := range map[string]*survey.Survey{
		"a": {Shard: "1/2", Outcome: expect.Outcome{Status: expect.Passed}},
		"b": {Shard: "2/2", Outcome: expect.Outcome{Status: expect.Inconclusive}, Interrupted: true},
		"c": {Shard: "2/2", Outcome: expect.Outcome{Status: expect.Passed}, Seed: 7},
	} {
		s.Lock, s.Plays = "redis", []*survey.Play{}
		require.NoError(t, (&reports.Hunt{Survey: s}).Save(filepath.Join(dir, folder)))
	}
	command(t, dir, "report", "a", "b").exits(exitOpen).says("interrupted")
	command(t, dir, "report", "a", "c").exits(exitOpen).says("different runs")
}
