package reports

import (
	"fmt"
	"io"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
)

// Repeat is the report on one scenario run many times: its worst run, and how
// often each verdict came.
type Repeat struct {
	*Run
	expect.Outcome                                              // the worst run's, unless that would pass with runs not made
	NotRun         int                                          `json:"runs_not_run,omitempty"`
	Runs           int                                          `json:"runs"`
	Statuses       map[expect.Status]int                        `json:"statuses"`
	Verdicts       map[checker.Property]map[checker.Verdict]int `json:"verdicts"`
	Index          string                                       `json:"index,omitempty"` // the page that lists the runs, once saved

	entries []Entry
}

// Add counts one more run, after which some are left to make.
func (r *Repeat) Add(run *Run, took time.Duration, left int) {
	if r.Run == nil {
		r.Run, r.Statuses, r.Verdicts = run, map[expect.Status]int{}, map[checker.Property]map[checker.Verdict]int{}
	}
	if run.Status.Worse(r.Run.Status) {
		r.Run = run
	}
	r.Outcome, r.NotRun = r.Run.Outcome, left
	r.Runs++
	if left > 0 && r.Status == expect.Passed {
		r.Outcome = expect.Outcome{Status: expect.Inconclusive, Reasons: r.warnings()}
	}
	r.entries = append(r.entries, NewEntry(run, took))
	r.Statuses[run.Status]++
	for property, result := range run.Properties {
		if r.Verdicts[property] == nil {
			r.Verdicts[property] = map[checker.Verdict]int{}
		}
		r.Verdicts[property][result.Verdict]++
	}
}

// warnings says what the rates do not cover.
func (r *Repeat) warnings() []string {
	if r.NotRun == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Interrupted: %d of %d runs %s not run.", r.NotRun, r.Runs+r.NotRun, were(r.NotRun))}
}

// Save writes report.html and result.json into dir, and sets Index.
func (r *Repeat) Save(dir string) error {
	r.Index = indexPath(dir)
	return saveIndex(dir, r, r.indexPage(), "")
}

// Print writes the worst run, then the rates.
func (r *Repeat) Print(w io.Writer, color bool) {
	r.Run.Print(w, color)
	t := &terminal{color: color}
	t.section(fmt.Sprintf("Over %d runs, of which the worst is shown above", r.Runs), 1)
	for _, property := range checker.Properties() {
		for _, verdict := range []checker.Verdict{checker.Refuted, checker.Upheld} {
			if n := r.Verdicts[property][verdict]; n > 0 {
				t.row(fmt.Sprintf("%s %d of %d", verdict, n, r.Runs), plain, cell{fmt.Sprintf("  %-15s", property), bold})
			}
		}
	}
	for _, warning := range r.warnings() {
		t.row(warning, yellow)
	}
	t.row(fmt.Sprintf("%d of %d passed", r.Statuses[expect.Passed], r.Runs+r.NotRun), plain, statusCell(r.Status))
	t.verbatim("Report  ", r.Index)
	t.writeTo(w)
}
