package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/reports"
)

// With embedded servers, redis gets the stand-in and zookeeper nothing.
func TestCompare(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in := command(t, dir, "compare", "--locks", "redis,zookeeper", "--runtime", "embedded", "--out", "out", "--json").exits(0)
	var result reports.Comparison
	require.NoError(t, json.Unmarshal(in.stdout.Bytes(), &result))
	in.says("[44/44]", "zookeeper was not run", "stand-in")

	redis, zookeeper := result.Locks[0], result.Locks[1]
	paused := redis.Plain[comparison.Paused]
	assert.Equal(t, comparison.DataRefuted, paused.State)
	assert.True(t, redis.Guarded[comparison.Paused].DataHeld)
	assert.Equal(t, comparison.Unsupported, redis.Plain["server-crash"].State)
	assert.Equal(t, comparison.NotRun, zookeeper.Plain[comparison.Paused].State)
	assert.True(t, redis.Stores[comparison.Versioned][comparison.Paused].StoreSaved)
	assert.Equal(t, []comparison.Store{comparison.Versioned}, result.SafeStores)
	assert.True(t, result.Locks[2].Control)
	assert.Equal(t, comparison.DataRefuted, result.Locks[2].Plain[comparison.Paused].State)
	assert.Positive(t, redis.Benchmarks[comparison.High].Figures["sections-per-second"])
	assert.Contains(t, redis.Benchmarks[comparison.NodeLoss].Figures, comparison.Availability)
	assert.Zero(t, redis.Benchmarks[comparison.NodeLoss].Figures[comparison.Availability])

	assert.FileExists(t, filepath.Join(dir, "out", paused.Report))
	for _, name := range []string{"report.html", "report.md", "result.json"} {
		text, err := os.ReadFile(filepath.Join(dir, "out", name))
		require.NoError(t, err)
		assert.Contains(t, string(text), paused.Report, name)
	}
	command(t, dir, "run", filepath.Join("out", filepath.Dir(paused.Report), "scenario.yaml"), "--runtime", "embedded").exits(1)
}

func TestCompareWithADriver(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	script := `./it's <b> & "mine".sh`
	write(t, dir, script, "#!/bin/sh\nexec "+served("redis")+"\n")
	driver := reports.ShellLine(script)
	args := []string{"compare", "--driver", driver, "--backend", "redis", "--locks", "none", "--runtime", "embedded", "--json"}
	result := decode[reports.Comparison](command(t, dir, append(args, "--out", "out")...).exits(0))

	own := result.Locks[0]
	assert.True(t, own.Driver)
	assert.Equal(t, driver, own.Name)
	assert.Contains(t, own.Caps, "token")
	paused := own.Stores[comparison.Fenced][comparison.Paused]
	assert.True(t, paused.StoreSaved)
	assert.Positive(t, own.Benchmarks[comparison.High].Figures["sections-per-second"])
	assert.Equal(t, reports.CommandLine(args...), result.Command, "its --out is taken")
	assert.NotContains(t, read(t, dir, "out", "report.html"), "<b> &")

	scenario := filepath.Join(dir, "out", filepath.Dir(paused.Report), "scenario.yaml")
	command(t, t.TempDir(), "run", scenario, "--runtime", "embedded").exits(0)
}

func TestCompareStopsAtADriverThatWillNotStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in := command(t, dir, "compare", "--driver", "echo no such module >&2; exit 7", "--backend", "redis", "--runtime", "embedded", "--out", "out")
	in.exits(3).says("the driver did not start", "no such module", "exit status 7")
	assert.NoFileExists(t, filepath.Join(dir, "out", "result.json"))
}

func TestCompareRefuses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command(t, dir, "compare", "--locks", "redis,redlok").exits(2).says(`unknown lock "redlok"`)
	command(t, dir, "compare", "--locks", "").exits(2).says("--locks is empty")
	command(t, dir, "compare", "--driver", "./run.sh").exits(2).says("--driver needs --backend")
	command(t, dir, "compare", "--driver", "./run.sh", "--backend", "rediss").exits(2).says(`unknown backend "rediss"`)
	command(t, dir, "compare", "--backend", "redis").exits(2).says("are for --driver")
	command(t, dir, "compare", "--jobs", "0").exits(2).says("--jobs must be at least 1")
	command(t, dir, "compare", "--locks", "zookeeper", "--runtime", "embedded").exits(3).says("None of the locks could run here")
}
