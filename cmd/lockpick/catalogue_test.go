package main

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/reports/storytest"
	"github.com/lockpick/lockpick/scenarios"
)

// eachEntry runs a suite, and makes a subtest of each scenario that can run here.
func eachEntry(t *testing.T, dir string, args []string, check func(*testing.T, results.Entry)) {
	in := command(t, dir, append([]string{"suite", "--json"}, args...)...).exits(exitPassed, exitFailed, exitOpen)
	suite := decode[results.Suite](in)
	if len(suite.Scenarios) == 0 {
		t.Fatalf("no scenario ran:\n%s", &in.stderr)
	}
	for _, entry := range suite.Scenarios {
		t.Run(entry.Name, func(t *testing.T) {
			testenv.Need(t, "a server: "+strings.Join(entry.Reasons, "; "), entry.Status != expect.Skipped)
			if entry.Status == expect.Errored {
				t.Fatal(entry.Reasons)
			}
			for _, server := range entry.Servers {
				if server.StandIn {
					t.Log("ran on a stand-in")
				}
			}
			check(t, entry)
		})
	}
}

// expectationsHold also wants every refutation expected. A recorded stall may leave
// a time-bound property inconclusive; nothing excuses a wrong verdict.
func expectationsHold(t *testing.T, entry results.Entry) {
	stalled := false
	for property, got := range entry.Properties {
		stalled = stalled || got.Stalled
		want, pinned := entry.Expect[string(property)]
		if (pinned || got.Verdict == checker.Refuted) && !got.Stalled && !expect.Met(want, got) {
			t.Errorf("%s is %s, want %q: %s%s %+v", property, got.Verdict, want, got.Reason, got.Coverage, got.Witness)
		}
	}
	if entry.Status != expect.Passed && !stalled {
		t.Errorf("%s: %v", entry.Status, entry.Reasons)
	}
}

func TestCatalogueMeetsItsExpectations(t *testing.T) {
	dir := t.TempDir()
	eachEntry(t, dir, nil, func(t *testing.T, entry results.Entry) {
		expectationsHold(t, entry)
		storyIsTrue(t, dir, entry)
	})
}

// storyIsTrue holds each sentence of a run's saved story against its saved history.
func storyIsTrue(t *testing.T, dir string, entry results.Entry) {
	if folder := filepath.Dir(entry.Path); filepath.IsAbs(folder) {
		dir = folder
	} else {
		dir = filepath.Join(dir, folder)
	}
	var run results.Run
	require.NoError(t, json.Unmarshal([]byte(read(t, dir, "result.json")), &run))
	events, err := history.NewReader(strings.NewReader(read(t, dir, "history.jsonl")))
	require.NoError(t, err)
	untrue, err := storytest.Check(run.Story, run.Report, events)
	require.NoError(t, err)
	require.Empty(t, untrue, strings.Join(run.Story, "\n"))
}

// A refutation must come from its fault, and not from how the script moves the clients.
func TestNothingIsRefutedWithoutItsFault(t *testing.T) {
	all, err := scenarios.Catalogue()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, s := range all {
		if !slices.Contains(slices.Collect(maps.Values(s.Expect)), string(checker.Refuted)) {
			continue
		}
		if s.Steps = withoutLastFault(s.Steps); s.Steps != nil {
			s.Expect = nil
			text, err := s.YAML()
			if err != nil {
				t.Fatal(err)
			}
			write(t, dir, s.Name+".yaml", string(text))
		}
	}
	eachEntry(t, dir, []string{"."}, func(t *testing.T, entry results.Entry) {
		for property, result := range entry.Properties {
			if result.Verdict == checker.Refuted {
				t.Errorf("%s is refuted: %s", property, result.Witness.Summary)
			}
		}
		storyIsTrue(t, dir, entry)
	})
}

// withoutLastFault removes the last kind of fault that the steps inject, which is
// the decisive one, and keeps those that set the scene. With no fault, it returns nil.
func withoutLastFault(steps []scenarios.Step) []scenarios.Step {
	for _, last := range slices.Backward(steps) {
		if name := faultName(last); name != "" {
			return slices.DeleteFunc(steps, func(s scenarios.Step) bool {
				await, _ := s.(scenarios.Await)
				return faultName(s) == name || await.Event != ""
			})
		}
	}
	return nil
}

func faultName(step scenarios.Step) string {
	switch step := step.(type) {
	case scenarios.Inject:
		return step.Fault.Kind().Name
	case scenarios.Chaos:
		return "chaos"
	}
	return ""
}

func TestEveryTwinExists(t *testing.T) {
	listed := decode[[]listedScenario](command(t, t.TempDir(), "list", "--json").exits(exitPassed))
	for _, s := range listed {
		if s.Title == "" || s.Backend == "" || len(s.Expect) == 0 {
			t.Errorf("%s lacks a title, a backend or expectations", s.Name)
		}
		if s.Twin != "" && !slices.ContainsFunc(listed, func(other listedScenario) bool { return other.Name == s.Twin }) {
			t.Errorf("%s has the twin %s, which does not exist", s.Name, s.Twin)
		}
	}
}
