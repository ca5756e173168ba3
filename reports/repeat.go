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
	Runs     int                                          `json:"runs"`
	Statuses map[expect.Status]int                        `json:"statuses"`
	Verdicts map[checker.Property]map[checker.Verdict]int `json:"verdicts"`
	Index    string                                       `json:"index,omitempty"` // the page that lists the runs, once saved

	entries []Entry
}

// Add counts one more run.
func (r *Repeat) Add(run *Run, took time.Duration) {
	if r.Run == nil {
		r.Run, r.Statuses, r.Verdicts = run, map[expect.Status]int{}, map[checker.Property]map[checker.Verdict]int{}
	}
	if run.Status.Worse(r.Status) {
		r.Run = run
	}
	r.Runs++
	r.entries = append(r.entries, NewEntry(run, took))
	r.Statuses[run.Status]++
	for property, result := range run.Properties {
		if r.Verdicts[property] == nil {
			r.Verdicts[property] = map[checker.Verdict]int{}
		}
		r.Verdicts[property][result.Verdict]++
	}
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
	t.row(fmt.Sprintf("%d of %d passed", r.Statuses[expect.Passed], r.Runs), plain, statusCell(r.Status))
	t.verbatim("Report  ", r.Index)
	t.writeTo(w)
}
