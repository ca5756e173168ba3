package reports

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// Repeat is the report on one scenario run many times.
type Repeat struct {
	results.Repeat

	worst   *Run
	entries []results.Entry
}

// Add counts one more run, after which some are left to make.
func (r *Repeat) Add(run *Run, took time.Duration, left int) {
	if r.Repeat.Add(&run.Run, left); r.Run == &run.Run {
		r.worst = run
	}
	entry := run.Entry(took)
	entry.Name, entry.Title = fmt.Sprintf("run %d, seed %d", r.Runs, run.Seed), ""
	r.entries = append(r.entries, entry)
}

// Save writes report.html and result.json into dir, and sets Index.
func (r *Repeat) Save(dir string) error {
	r.Index = filepath.Join(dir, folder.PageFile)
	return save(dir, resultFile(r), r.page().file(dir))
}

// Print writes the worst run, then the rates.
func (r *Repeat) Print(w io.Writer, color bool) {
	r.worst.Print(w, color)
	t := &terminal{color: color}
	t.section(fmt.Sprintf("Over %d runs, of which the worst is shown above", r.Runs), 1)
	for _, property := range checker.Properties() {
		for _, verdict := range []checker.Verdict{checker.Refuted, checker.Upheld} {
			if n := r.Verdicts[property][verdict]; n > 0 {
				t.row(fmt.Sprintf("%s %d of %d", verdict, n, r.Runs), plain, cell{fmt.Sprintf("  %-15s", property), bold})
			}
		}
	}
	for _, warning := range r.Warnings() {
		t.row(warning, yellow)
	}
	t.row(fmt.Sprintf("%d of %d passed", r.Statuses[expect.Passed], r.Runs+r.NotRun), plain, statusCell(r.Status))
	t.verbatim("Report  ", r.Index)
	t.writeTo(w)
}
