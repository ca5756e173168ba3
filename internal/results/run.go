// Package results holds the types whose JSON is a result.json, reads them back, and guards the folders
// that they are written into. It shows nothing: reports does that.
package results

import (
	"errors"
	"fmt"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
)

// Run is the result of one run.
type Run struct {
	history.Scenario
	Seed    int64             `json:"seed"`
	Params  map[string]string `json:"params,omitempty"`
	Servers []history.Server  `json:"servers"`
	*checker.Report
	expect.Outcome
	Conclusion string   `json:"conclusion"`
	Story      []string `json:"story"`
	Path       string   `json:"report,omitempty"` // of report.html, once saved
}

// Entry keeps what a suite needs of a run.
func (r *Run) Entry(took time.Duration) Entry {
	return Entry{
		Name: r.Name, Title: r.Title, Backend: r.Backend, Seed: r.Seed, Outcome: r.Outcome, Seconds: took.Seconds(),
		Servers: r.Servers, Expect: r.Expect, Properties: r.Properties, Conclusion: r.Conclusion, Path: r.Path, Command: r.Command,
	}
}

// Failure is the outcome of a run that gave no verdict.
func Failure(err error) expect.Outcome {
	if errors.Is(err, backend.ErrUnsupported) {
		return expect.Outcome{Status: expect.Skipped, Reasons: []string{err.Error()}}
	}
	return expect.Outcome{Status: expect.Errored, Reasons: []string{err.Error()}}
}

// ModelCheck is the verdict on a Jepsen history.
type ModelCheck struct {
	Model string `json:"model"`
	*checker.Report
	expect.Outcome
}

// Repeat is the result of one scenario run many times: its worst run, and how often each verdict came.
type Repeat struct {
	*Run
	expect.Outcome                                              // It is the worst run's, unless that would pass with runs not made.
	NotRun         int                                          `json:"runs_not_run,omitempty"`
	Runs           int                                          `json:"runs"`
	Statuses       map[expect.Status]int                        `json:"statuses"`
	Verdicts       map[checker.Property]map[checker.Verdict]int `json:"verdicts"`
	Index          string                                       `json:"index,omitempty"` // the page that lists the runs, once saved
}

// Add counts one more run, after which some are left to make.
func (r *Repeat) Add(run *Run, left int) {
	if r.Run == nil {
		r.Run, r.Statuses, r.Verdicts = run, map[expect.Status]int{}, map[checker.Property]map[checker.Verdict]int{}
	}
	if run.Status.Worse(r.Run.Status) {
		r.Run = run
	}
	r.Outcome, r.NotRun = r.Run.Outcome, left
	r.Runs++
	if left > 0 && r.Status == expect.Passed {
		r.Outcome = expect.Outcome{Status: expect.Inconclusive, Reasons: r.Warnings()}
	}
	r.Statuses[run.Status]++
	for property, result := range run.Properties {
		if r.Verdicts[property] == nil {
			r.Verdicts[property] = map[checker.Verdict]int{}
		}
		r.Verdicts[property][result.Verdict]++
	}
}

// Warnings says what the counts do not cover.
func (r *Repeat) Warnings() []string {
	switch r.NotRun {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("Interrupted: 1 of %d runs was not run.", r.Runs+1)}
	}
	return []string{fmt.Sprintf("Interrupted: %d of %d runs were not run.", r.NotRun, r.Runs+r.NotRun)}
}
