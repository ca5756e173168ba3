package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
)

// longLease outlasts the stalls of a harness under the race detector, which would leave a hunt's trials inconclusive.
const longLease = "--set=ttl=1200ms"

func TestAHuntsFindingIsARegressionTest(t *testing.T) {
	dir := t.TempDir()
	found := decode[survey.Survey](command(t, dir, "hunt", "--lock", "redis-blind-del", longLease, "--budget", "20s", "--json").exits(exitFailed))
	i := slices.IndexFunc(found.Findings, func(f *survey.Finding) bool { return f.Property == checker.OwnerRelease })
	if i < 0 || found.Properties[checker.OwnerRelease].Verdict != checker.Refuted {
		t.Fatalf("it found %+v", found.Findings)
	}
	// The file is edited, since a flag would drop its expectation.
	broken := strings.Replace(read(t, dir, found.Findings[i].Scenario), "1200ms", "3s", 1)
	command(t, dir, "run", write(t, dir, "broken.yaml", broken), "--json").exits(exitFailed).verdicts(want{checker.OwnerRelease: checker.Refuted})
	mended := strings.Replace(broken, "redis-blind-del", "redis", 1)
	command(t, dir, "run", write(t, dir, "mended.yaml", mended)).exits(exitPassed).says("Every expectation was met")
}

func TestACleanHuntSaysWhatItLeftUntried(t *testing.T) {
	dir := t.TempDir()
	watched := "tee requests.$$ | " + served("redis")
	in := command(t, dir, "hunt", "--driver", watched, "--backend", "redis", "--budget", "8s", "--json")
	in.limited("-n 256").exits(exitPassed).says("untried") // it must make do with few files
	grantsAreNamedOnce(t, dir)
	found := decode[survey.Survey](in)
	if placements, sweep := found.Totals(); len(found.Findings) > 0 || placements <= sweep.Tried() || found.Trials < len(found.Plays) {
		t.Errorf("it reports %+v", found)
	}
	for _, property := range []checker.Property{checker.Exclusion, checker.Data} {
		if got := found.Properties[property]; got.Verdict != checker.Upheld {
			t.Errorf("%s is %+v; a late write belongs under limits", property, got)
		}
	}
}

// grantsAreNamedOnce reads what each process was sent, in however many trials it served.
func grantsAreNamedOnce(t *testing.T, dir string) {
	files, _ := filepath.Glob(filepath.Join(dir, "requests.*"))
	acquires := 0
	for _, file := range files {
		names := regexp.MustCompile(`"acquire","grant":"\w+"`).FindAllString(read(t, file), -1)
		slices.Sort(names)
		if acquires += len(names); len(slices.Compact(names)) != len(names) {
			t.Errorf("a process was given a grant's name twice:\n%s", read(t, file))
		}
	}
	if acquires == 0 {
		t.Error("no acquire was seen")
	}
}

func TestHuntRefusesBadUsage(t *testing.T) {
	dir := t.TempDir()
	command(t, dir, "hunt").exits(exitUsage).says("--lock")
	command(t, dir, "hunt", "--driver", "true").exits(exitUsage).says("--backend")
	command(t, dir, "hunt", "--lock", "redis", "--faults", "clok").exits(exitUsage).says(`"clock"`)
	command(t, dir, "hunt", "--driver", "exit 1", "--backend", "redis").exits(exitOpen).says("exited")
}

// Those with a driver need its library, and are left to `make findings`.
func TestDocumentedFindingsReproduce(t *testing.T) {
	folder, err := filepath.Abs("../../docs/findings")
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.yaml"))
	eachEntry(t, t.TempDir(), slices.DeleteFunc(files, func(file string) bool { return strings.Contains(read(t, file), "\ndriver:") }), expectationsHold)
}
