package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
)

// withBrokenDriver returns a folder that holds known-bugs/broken, built as ./broken.
func withBrokenDriver(t *testing.T) string {
	t.Helper()
	needCommand(t, "go", "version")
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../../known-bugs/broken", "-o", filepath.Join(dir, "broken"), ".")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return dir
}

// huntUntil starts a long hunt, and signals it once its progress has said something.
func huntUntil(t *testing.T, dir, said string, signal syscall.Signal, args ...string) *invocation {
	t.Helper()
	in := command(t, dir, append([]string{"hunt", "--budget", "10m", "--json"}, args...)...)
	log, err := os.CreateTemp(dir, "progress")
	require.NoError(t, err)
	in.Stderr = log
	require.NoError(t, in.Start())
	require.NoError(t, log.Close())
	eventually(t, "the hunt says "+said, func() bool { return strings.Contains(read(t, log.Name()), said) })
	require.NoError(t, in.Process.Signal(signal))
	return in
}

func TestAWeaknessIsSavedButFailsNoHunt(t *testing.T) {
	dir := withBrokenDriver(t)
	command(t, dir, "hunt", "--backend", "redis", "--driver", "./broken watchdog-quits", longLease, "--budget", "30s", "--out", "out").
		exits(exitPassed).says("Weakness 1: ", "(resilience refuted)", "No bug found", "lockpick run out/weaknesses/1-resilience/scenario.yaml")
	assert.Contains(t, read(t, dir, "out", "summary.md"), "### Weakness 1")
	assert.Contains(t, read(t, dir, "out", "report.html"), "Weaknesses of the lock")
	assert.NotContains(t, read(t, dir, "out", "report.html"), "Bugs in the lock")

	merged := decode[survey.Survey](command(t, dir, "report", "out", "--out", "reports/again", "--json").exits(exitPassed))
	assert.Empty(t, merged.Findings)
	require.NotEmpty(t, merged.Weaknesses)
	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(dir, moved))
	scenario := filepath.Join(moved, "out", "weaknesses", "1-resilience", "scenario.yaml")
	assert.Contains(t, read(t, scenario), "resilience: not-refuted")
	command(t, t.TempDir(), "run", scenario, "--json").exits(exitFailed).verdicts(want{checker.Resilience: checker.Refuted})
}

func TestAHuntReachesEachKindOfWeakness(t *testing.T) {
	dir := withBrokenDriver(t)
	for _, flaw := range []string{"watchdog-hurries", "dials-once"} {
		t.Run(flaw, func(t *testing.T) {
			in := huntUntil(t, dir, "a weakness", syscall.SIGINT, "--backend", "redis", "--driver", "./broken "+flaw, longLease)
			found := decode[survey.Survey](in.exits(exitOpen))
			assert.Empty(t, found.Findings)
			require.NotEmpty(t, found.Weaknesses)
			assert.FileExists(t, filepath.Join(dir, found.Weaknesses[0].Scenario))
		})
	}
}

// A hunt has one placement for this, which a busy machine's stalls may leave inconclusive,
// so `make known-bugs` checks that it is reached. A long lease outlasts those stalls here.
func TestRenewalsThatFallBehindUnderASteadyLatencyAreAWeakness(t *testing.T) {
	t.Parallel()
	dir := withBrokenDriver(t)
	write(t, dir, "s.yaml", `
driver: ./broken watchdog-drifts
backend: redis
params: {ttl: 3s}
steps: [acquire: a, latency: {target: a, delay: ttl/20}, keep: {client: a, for: 10*ttl}]
expect: {resilience: refuted}`)
	command(t, dir, "run", "s.yaml").exits(exitPassed)
}

func TestAHuntOutlastsAClientsTimeout(t *testing.T) {
	in := huntUntil(t, withBrokenDriver(t), "refuted", syscall.SIGINT, "--backend", "redis", "--driver", "./broken timeout-grants", longLease)
	assert.Equal(t, checker.Exclusion, decode[survey.Survey](in.exits(exitFailed)).Findings[0].Property)
}

func TestLostDataWithNoFaultIsABug(t *testing.T) {
	in := huntUntil(t, t.TempDir(), "refuted", syscall.SIGINT, "--lock", "redis", "--set", "guard=none", "--set", "work=1.2*ttl")
	found := decode[survey.Survey](in.exits(exitFailed))
	assert.Equal(t, checker.Data, found.Findings[0].Property)
	assert.Equal(t, "with no fault", found.Findings[0].Cause)
}

func TestASignalEndsAHuntWithItsFindingsSaved(t *testing.T) {
	dir := t.TempDir()
	in := huntUntil(t, dir, "refuted", syscall.SIGTERM, "--lock", "none", "--out", "out")
	signalled := time.Now()
	found := decode[survey.Survey](in.exits(exitFailed))
	assert.Less(t, time.Since(signalled), 10*time.Second)
	assert.True(t, found.Interrupted)
	assert.Equal(t, checker.Refuted, found.Properties[checker.Exclusion].Verdict)
	assert.FileExists(t, filepath.Join(dir, found.Findings[0].Report))
	assert.Contains(t, read(t, dir, "out", "summary.md"), "interrupted")
}

func TestAnInterruptedHuntNeverPasses(t *testing.T) {
	dir := t.TempDir()
	for shard, said := range map[string]string{"1/2": "Hunting for", "2/2": "no bug so far"} {
		in := huntUntil(t, dir, said, syscall.SIGTERM, "--lock", "redis", "--shard", shard, "--out", "shards/"+shard[:1])
		assert.True(t, decode[survey.Survey](in.exits(exitOpen)).Interrupted, said)
	}
	command(t, dir, "report", "shards").exits(exitOpen).says("interrupted")
}

func TestAHuntOfADriverThatIgnoresTheServersTestsNothing(t *testing.T) {
	command(t, t.TempDir(), "hunt", "--backend", "redis", "--driver", served("local-mutex"), "--budget", "1h").exits(exitOpen).says("nothing was tested")
}

func TestTwoBrokenClientsAreNoStuckLock(t *testing.T) {
	t.Parallel()
	dir := withBrokenDriver(t)
	write(t, dir, "s.yaml", `
driver: ./broken dials-once
backend: redis
steps: [run: a, run: b, reset: clients, run: b, run: a]
expect: {resilience: refuted, recovery: upheld}`)
	command(t, dir, "run", "s.yaml").exits(exitPassed)
}

func TestAHuntMixesReadersAndWriters(t *testing.T) {
	in := huntUntil(t, t.TempDir(), "exclusion", syscall.SIGINT, "--lock", "redis-rwlock-first-out", longLease)
	assert.Equal(t, checker.Refuted, decode[survey.Survey](in.exits(exitFailed)).Properties[checker.Exclusion].Verdict)
}
