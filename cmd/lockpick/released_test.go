package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/results"
)

// released copies what commit db097c4 saved, less its logs and most of its pages. It is never regenerated.
func released(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/db097c4")))
	return dir
}

func TestReleasedRunsOpenWholeAndRun(t *testing.T) {
	dir := released(t)
	for folder, codes := range map[string]struct{ run, check int }{
		"run":                           {exitPassed, exitFailed},
		"suite/redis-gc-pause-fenced":   {exitPassed, exitPassed},
		"hunt/findings/1-owner-release": {exitFailed, exitFailed},
	} {
		var was results.Run
		require.NoError(t, results.Read(filepath.Join(dir, folder), &was))
		verdicts := want{}
		for property := range was.Expect {
			verdicts[checker.Property(property)] = was.Properties[checker.Property(property)].Verdict
		}
		require.NotEmpty(t, verdicts)
		checked := command(t, dir, "check", folder+"/history.jsonl", "--json").exits(codes.check).verdicts(verdicts)
		rebuilt := command(t, dir, "report", folder, "--json").exits(codes.run).verdicts(verdicts)
		assert.Equal(t, []any{was.Events, was.Events, was.Name}, []any{checked.Events, rebuilt.Events, rebuilt.Name})
		command(t, dir, "run", folder+"/scenario.yaml", "--json").exits(codes.run).verdicts(verdicts)
	}
}

func TestAReleasedSuiteAndHuntOpenWhole(t *testing.T) {
	dir := released(t)
	suite := decode[results.Suite](command(t, dir, "report", "suite", "--json", "--junit", "suite/junit.xml").exits(exitPassed))
	assert.Equal(t, map[expect.Status]int{expect.Passed: 2}, suite.Counts)

	var was results.Hunt
	require.NoError(t, results.Read(filepath.Join(dir, "hunt"), &was))
	hunt := decode[results.Hunt](command(t, dir, "report", "hunt", "--json").exits(exitFailed))
	assert.Equal(t, []any{was.Conclusion, was.Trials, was.Plays}, []any{hunt.Conclusion, hunt.Trials, hunt.Plays})
	require.Len(t, hunt.All(), len(was.All()))
	for i, f := range hunt.All() {
		assert.Equal(t, was.All()[i].Cause, f.Cause)
		assert.FileExists(t, filepath.Join(dir, f.Scenario))
	}
}

func TestReleasedFilesAreKnownAsLockpicks(t *testing.T) {
	t.Parallel()
	dir := released(t)
	for _, name := range []string{"run", "suite", "hunt"} {
		out := results.Out{Path: filepath.Join(dir, name)}
		require.NoError(t, out.Guard(name))
		_, err := out.Take(name)
		assert.ErrorContains(t, err, "already holds a run; choose")
		require.NoError(t, out.Close())
	}
	// That version left no result.json when it was interrupted.
	require.NoError(t, os.Remove(filepath.Join(dir, "suite/result.json")))
	command(t, dir, "suite", "redis-blind-del", "--out", "suite").exits(exitPassed)

	require.NoError(t, os.Remove(filepath.Join(dir, "hunt/result.json")))
	notes := plant(t, dir, "hunt/findings/1-owner-release/notes.md", "mine")
	command(t, dir, "hunt", "--lock", "redis-blind-del", "--budget", "15s", "--out", "hunt").exits(exitFailed)
	assert.Equal(t, "mine", read(t, notes))
	assert.FileExists(t, filepath.Join(dir, "hunt/.interrupted/try/findings/1-owner-release/scenario.yaml"))
}

func TestAReleasedStarterRuns(t *testing.T) {
	t.Parallel()
	needCommand(t, "python3")
	dir := filepath.Join(released(t), "starter")
	readme := read(t, dir, "README.md")
	pasted(t, dir, printed(t, readme, "driver verify")+" && "+printed(t, readme, "run")).exits(exitPassed)
}
