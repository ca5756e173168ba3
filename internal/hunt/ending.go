package hunt

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"sort"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/scenarios"
)

// story returns the trial's scenario, up to where it refuted a property.
func (t *trial) story(p checker.Property) *scenarios.Scenario {
	return withSteps(t.scenario, t.scenario.Steps[:t.stepsUntil(p)])
}

// stepsUntil returns how many of the trial's steps it took to refute a property.
// What came later cannot be the cause, so cutting it needs no further trial.
func (t *trial) stepsUntil(p checker.Property) int {
	// The checker has just read the file whole, so there are no errors to come.
	text, _ := os.ReadFile(filepath.Join(t.dir, folder.HistoryFile))
	lines := bytes.SplitAfter(text, []byte("\n"))
	ends, _ := folder.ReadHistory(t.dir, stepEnds)
	first := sort.Search(len(ends), func(i int) bool {
		reader, err := history.NewReader(bytes.NewReader(slices.Concat(lines[:ends[i]]...)))
		if err != nil {
			return false
		}
		report, err := checker.Check(reader)
		return err == nil && report.Properties[p].Verdict == checker.Refuted
	})
	return min(first+1, len(ends)) // a trial gives up on a lock that is stuck, so there may be more steps
}

// stepEnds returns the line at which each step ended.
func stepEnds(reader *history.Reader) (lines []int64, err error) {
	err = timeline.New().Read(reader, func(e timeline.Event) {
		if step, ok := e.(timeline.Step); ok && step.Number > len(lines) {
			lines = append(lines, step.Line)
		}
	})
	return lines, err
}
