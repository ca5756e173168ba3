// Package reports tells people what a run showed: on the terminal, as one
// self-contained HTML page, and as an SVG timeline. It saves them beside the result.
//
// A history is read once, as a stream, into a digest of bounded size. Every
// output is made from that digest and from the checker's verdicts.
package reports

import (
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// Run is the report on one run.
type Run struct {
	results.Run

	digest   *digest
	story    story
	timeline func() *drawing // draws it only once for the page and the SVG file
	diagrams func() (page, sheet *diagram)
}

// NewRun reads the events that the checker judged, from a fresh reader. It adds their commands to the witnesses.
func NewRun(r *history.Reader, report *checker.Report, outcome expect.Outcome) (*Run, error) {
	d, err := digestOf(r, report)
	if err != nil {
		return nil, err
	}
	header := r.Header()
	d.explain(report)
	run := &Run{digest: d}
	run.timeline = sync.OnceValue(run.drawTimeline)
	run.diagrams = sync.OnceValues(run.drawDiagrams)
	run.Run = results.Run{
		Scenario: header.Scenario,
		Seed:     header.Seed,
		Params:   header.Params,
		Servers:  append([]history.Server{}, header.Servers...),
		Report:   report,
		Outcome:  outcome,
	}
	if report.Application {
		run.story, run.Conclusion = tellApp(d), concludeApp(report.Properties[checker.Data], &d.tally)
	} else {
		run.story, run.Conclusion = tell(d, report), conclude(report, &d.tally)
	}
	if w := d.lead; w != nil && report.Application {
		w.Commands = run.story.texts()
	}
	run.Story = run.story.texts()
	return run, nil
}

// Save writes report.html, timeline.svg and result.json into dir, and sets Path.
func (r *Run) Save(dir string) error {
	r.Path = filepath.Join(dir, folder.PageFile)
	return save(dir, file{folder.PageFile, r.writeHTML}, file{folder.TimelineFile, r.writeSVG}, resultFile(r))
}

// runOn returns a report that can describe some servers, and nothing else.
func runOn(servers []history.Server) *Run { return &Run{Run: results.Run{Servers: servers}} }

// ModelCheck is the report on a Jepsen history.
type ModelCheck results.ModelCheck

// Save writes result.json into dir.
func (r *ModelCheck) Save(dir string) error { return save(dir, resultFile(r)) }

// Print writes the verdict and its grounds.
func (r *ModelCheck) Print(w io.Writer, _ bool) {
	result := r.Properties[checker.Linearizable]
	text := fmt.Sprintf("%s  %s as a %s\n\n", checker.Linearizable, result.Verdict, r.Model)
	if result.Witness == nil {
		text += result.Coverage + result.Reason + "\n"
	} else {
		text += result.Witness.Summary + "\n\n"
		for _, e := range result.Witness.Events {
			text += fmt.Sprintf("  line %d: %s\n", e.Line, e.Text)
		}
	}
	for _, note := range r.Notes {
		text += "\nNote: " + note + "\n"
	}
	_, _ = io.WriteString(w, Printable(text)) // a closed pipe must not change the outcome
}
