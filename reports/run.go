// Package reports tells people what a run showed: on the terminal, as one
// self-contained HTML page, as an SVG timeline, and for programs as JSON.
//
// A history is read once, as a stream, into a digest of bounded size. Every
// output is made from that digest and from the checker's verdicts.
package reports

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
)

// Run is the report on one run. Its JSON form is result.json.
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

	digest *digest
	story  story
}

// NewRun reads the events that the checker judged, from a fresh reader.
func NewRun(r *history.Reader, report *checker.Report, outcome expect.Outcome) (*Run, error) {
	d, err := digestOf(r, report)
	if err != nil {
		return nil, err
	}
	header := r.Header()
	run := &Run{
		Scenario: header.Scenario,
		Seed:     header.Seed,
		Params:   header.Params,
		Servers:  append([]history.Server{}, header.Servers...),
		Report:   report,
		Outcome:  outcome,
		Story:    []string{},
		digest:   d,
		story:    tell(d, report),
	}
	run.Conclusion = conclude(report, &d.tally)
	for _, line := range run.story.lines {
		run.Story = append(run.Story, line.Text)
	}
	return run, nil
}

// Save writes report.html, timeline.svg and result.json into dir, and sets Path.
func (r *Run) Save(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	page := filepath.Join(dir, "report.html")
	if err := save(page, r.writeHTML); err != nil {
		return err
	}
	r.Path = page
	if err := save(filepath.Join(dir, "timeline.svg"), r.writeSVG); err != nil {
		return err
	}
	return save(filepath.Join(dir, "result.json"), jsonOf(r))
}

func save(path string, write func(io.Writer) error) error {
	var buf bytes.Buffer
	if err := write(&buf); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, buf.Bytes(), 0o644)
}
