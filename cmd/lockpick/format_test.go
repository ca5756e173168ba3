package main

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/results"
)

// testdata/format-1 is a run as version 1 of the formats saved it. It is never regenerated.
func TestARunSavedInFormatOneStillOpens(t *testing.T) {
	saved, err := filepath.Abs("testdata/format-1")
	if err != nil {
		t.Fatal(err)
	}
	var result results.Run
	if err := json.Unmarshal([]byte(read(t, saved, "result.json")), &result); err != nil {
		t.Fatal(err)
	}
	verdicts := want{}
	for property := range result.Expect {
		verdicts[checker.Property(property)] = result.Properties[checker.Property(property)].Verdict
	}
	if len(verdicts) != 4 {
		t.Fatalf("the saved result opens as %v", verdicts)
	}
	dir := t.TempDir()
	if got := command(t, dir, "check", filepath.Join(saved, "history.jsonl"), "--json").exits(exitFailed).verdicts(verdicts); got.Events != result.Events {
		t.Errorf("%d of %d events were read", got.Events, result.Events)
	}
	command(t, dir, "run", filepath.Join(saved, "scenario.yaml"), "--json").exits(exitPassed).verdicts(verdicts)
}
