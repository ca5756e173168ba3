package main

import (
	"encoding/xml"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/reports"
)

// lostUpdate needs no luck: b writes between a's read and a's write.
const lostUpdate = "lock: none\nsteps: [run: {client: a, until: read}, run: b, run: a]\n"

// linksIn checks that a page's links lead to files in its folder, and counts them.
func linksIn(t *testing.T, dir ...string) int {
	t.Helper()
	folder := filepath.Join(dir...)
	links := regexp.MustCompile(`href="([^"]*)"`).FindAllStringSubmatch(read(t, folder, "report.html"), -1)
	for _, link := range links {
		path, err := url.PathUnescape(link[1])
		require.NoError(t, err)
		assert.True(t, filepath.IsLocal(path), path)
		assert.FileExists(t, filepath.Join(folder, path))
	}
	return len(links)
}

func contentsOf(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = read(t, path)
		}
		return err
	}))
	return files
}

func TestShardsOfAFolderMergeIntoTheWholeSuite(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "mine", "deeper"), 0o755))
	write(t, dir, "mine/good.yaml", lostUpdate+"expect: {data: refuted}")
	write(t, dir, "mine/deeper/wrong.yml", lostUpdate+"expect: {data: upheld}")
	write(t, dir, "mine/no-token.yaml", "lock: redlock\nstore: fenced\nsteps: [run: a]")
	write(t, dir, "mine/dead.yaml", "driver: exit 1\nbackend: redis\nsteps: [run: a]")
	for _, shard := range []string{"1", "2", "3", "4"} {
		command(t, dir, "suite", "mine", "--shard", shard+"/5", "--out", "ran/"+shard).exits(exitPassed, exitFailed, exitOpen).says("ran/" + shard + "/report.html")
	}
	command(t, dir, "report", "ran", "--out", "ran/partial").exits(exitFailed).says("only 4 of 5 shards")
	command(t, dir, "suite", "mine", "--shard", "5/5", "--out", "ran/5", "--junit", "empty.xml").exits(exitPassed)
	assert.Contains(t, read(t, dir, "empty.xml"), `tests="0"`)
	artifacts := filepath.Join(dir, "artifacts")
	require.NoError(t, os.Rename(filepath.Join(dir, "ran"), artifacts))
	before := contentsOf(t, artifacts)

	merged := decode[results.Suite](command(t, dir, "report", "artifacts", "artifacts/1", "--out", "all", "--json", "--junit", "ci/junit.xml").exits(exitFailed))
	got := map[string]expect.Status{}
	for _, e := range merged.Scenarios {
		got[e.Name] = e.Status
	}
	assert.Equal(t, map[string]expect.Status{"good": expect.Passed, "wrong": expect.Failed, "no-token": expect.Skipped, "dead": expect.Errored}, got)
	assert.Len(t, merged.Scenarios, 4)
	assert.Empty(t, merged.Warnings)
	assert.Equal(t, before, contentsOf(t, artifacts))
	assert.Equal(t, 2, linksIn(t, dir, "all"))
	assert.Contains(t, read(t, dir, "all", "summary.md"), "| skipped | no-token |")

	assert.Contains(t, read(t, dir, "ci", "junit.xml"), `tests="4" failures="1" errors="1" skipped="1"`)
	var junit struct {
		Failures []struct{} `xml:"testsuite>testcase>failure"`
		Errors   []struct{} `xml:"testsuite>testcase>error"`
		Skipped  []struct{} `xml:"testsuite>testcase>skipped"`
	}
	require.NoError(t, xml.Unmarshal([]byte(read(t, dir, "ci", "junit.xml")), &junit))
	assert.Equal(t, []int{1, 1, 1}, []int{len(junit.Failures), len(junit.Errors), len(junit.Skipped)})

	require.NoError(t, os.Remove(filepath.Join(dir, "all", "good", "history.jsonl")))
	again := decode[results.Suite](command(t, dir, "report", "all", "--json").exits(exitFailed))
	assert.Equal(t, map[expect.Status]int{expect.Failed: 1, expect.Skipped: 1, expect.Errored: 2}, again.Counts)
}

func TestReportRebuildsOneRunInPlace(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", lostUpdate+"expect: {data: refuted}")
	command(t, dir, "run", "s.yaml", "--repeat", "2", "--out", "out").exits(exitPassed).says("out/report.html")
	assert.Equal(t, 2, linksIn(t, dir, "out"))
	assert.Contains(t, read(t, dir, "out", "report.html"), "refuted in 2 of 2")

	before := contentsOf(t, filepath.Join(dir, "out"))
	require.NoError(t, os.Remove(filepath.Join(dir, "out", "1", "report.html")))
	command(t, dir, "report", "out/1").exits(exitPassed)
	command(t, dir, "report", "out/1", "--out", "out/2").exits(exitUsage).says("already holds a run")
	command(t, dir, "report", "out/1", "--junit", "out/1/history.jsonl").exits(exitUsage)
	assert.Equal(t, before, contentsOf(t, filepath.Join(dir, "out")))

	command(t, dir, "check", "out/1/history.jsonl", "--out", "checked").exits(exitFailed)
	command(t, dir, "report", "checked").exits(exitFailed)
}

func TestReportRefusesWhatHoldsNoRuns(t *testing.T) {
	dir := t.TempDir()
	command(t, dir, "report", ".").exits(exitUsage).says("holds no runs")
	command(t, dir, "report", "absent").exits(exitUsage).says("absent")
	assert.NoDirExists(t, filepath.Join(dir, "runs"))
}

func TestResultsThatCannotBeReadWholeAreRefused(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "result.json", "")
	require.NoError(t, os.Truncate(filepath.Join(dir, "result.json"), 64<<20+1))
	command(t, dir, "report", ".").exits(exitUsage).says("over the limit of 64 MiB")
	require.NoError(t, os.Symlink(os.DevNull, filepath.Join(dir, "history.jsonl")))
	command(t, dir, "report", ".").exits(exitUsage).says("history.jsonl is not a regular file")
}

func TestReportAddsUpOnlyTheShardsOfOneHunt(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", lostUpdate)
	command(t, dir, "run", "s.yaml", "--out", "b/findings/1-data").exits(exitFailed)
	save := func(folder, shard string, status expect.Status, verdict checker.Verdict, findings ...*survey.Finding) {
		s := &survey.Survey{
			Lock: "none", Shard: shard, Status: status, Findings: findings,
			Plays:      []*survey.Play{{Name: "try", Placements: 5, Clean: 5}},
			Properties: map[checker.Property]checker.Result{checker.Data: {Verdict: verdict}},
		}
		s.Conclude(checker.Data, 5)
		require.NoError(t, (&reports.Hunt{Survey: s}).Save(filepath.Join(dir, folder)))
	}
	save("a", "1/3", expect.Passed, checker.Upheld)
	save("again", "1/3", expect.Passed, checker.Upheld)
	save("b", "2/3", expect.Failed, checker.Refuted, &survey.Finding{Property: checker.Data, Scenario: "/elsewhere/findings/1-data/scenario.yaml"})
	save("c", "3/3", expect.Passed, checker.Upheld)

	command(t, dir, "report", "a", "c").exits(exitOpen).says("No bug found: data upheld at 10 of 10 placements", "only 2 of 3 shards. Missing: 2/3.")
	hunt := decode[results.Hunt](command(t, dir, "report", "a", "b", "c", "--out", "all", "--json").exits(exitFailed))
	assert.Equal(t, "Found a bug.", hunt.Conclusion)
	assert.Equal(t, checker.Refuted, hunt.Properties[checker.Data].Verdict)
	assert.Equal(t, 15, hunt.Plays[0].Placements)
	assert.Equal(t, 2, linksIn(t, dir, "all"))
	assert.Len(t, decode[results.Suite](command(t, dir, "report", "all", "a", "--json").exits(exitFailed)).Scenarios, 2)
	assert.Len(t, decode[results.Suite](command(t, dir, "report", "a", "again", "--json").exits(exitOpen).says("Shard 1/3 was given 2 times")).Scenarios, 2)
}
