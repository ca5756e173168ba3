package reports

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
)

// Entry is one scenario's line in a suite.
type Entry struct {
	Name    string `json:"name"`
	Title   string `json:"title,omitempty"`
	Backend string `json:"backend"`
	expect.Outcome
	Seconds    float64                             `json:"seconds"`
	Servers    []history.Server                    `json:"servers,omitempty"`
	Expect     map[string]string                   `json:"expect,omitempty"`
	Properties map[checker.Property]checker.Result `json:"properties,omitempty"`
	Conclusion string                              `json:"conclusion,omitempty"`
	Path       string                              `json:"report,omitempty"`
}

// NewEntry keeps what a suite needs of a run.
func NewEntry(r *Run, took time.Duration) Entry {
	return Entry{
		Name: r.Name, Title: r.Title, Backend: r.Backend, Outcome: r.Outcome, Seconds: took.Seconds(),
		Servers: r.Servers, Expect: r.Expect, Properties: r.Properties, Conclusion: r.Conclusion, Path: r.Path,
	}
}

func (e Entry) standIn() bool {
	return slices.ContainsFunc(e.Servers, func(s history.Server) bool { return s.StandIn })
}

// String is the entry as a line of progress.
func (e Entry) String() string {
	text := fmt.Sprintf("%-12s %-36s %5.1f s", e.Status, e.Name, e.Seconds)
	var refuted []string
	for _, p := range checker.Properties() {
		if e.Properties[p].Verdict == checker.Refuted {
			refuted = append(refuted, string(p))
		}
	}
	if len(refuted) > 0 && e.Status == expect.Passed {
		text += "  refuted, as expected: " + strings.Join(refuted, ", ")
	}
	if e.standIn() {
		text += "  (on a stand-in)"
	}
	return text
}

// Suite is the report on many scenarios. Its JSON form is the suite's result.json.
type Suite struct {
	Status    expect.Status         `json:"status"` // the worst
	Counts    map[expect.Status]int `json:"counts"`
	Seconds   float64               `json:"seconds"`
	Scenarios []Entry               `json:"scenarios"`

	dir string
}

// NewSuite sums up its entries.
func NewSuite(entries []Entry, took time.Duration) *Suite {
	s := &Suite{Status: expect.Passed, Counts: map[expect.Status]int{}, Seconds: took.Seconds(), Scenarios: entries}
	for _, e := range entries {
		s.Counts[e.Status]++
		if e.Status.Worse(s.Status) {
			s.Status = e.Status
		}
	}
	return s
}

// Save writes result.json into dir.
func (s *Suite) Save(dir string) error {
	s.dir = dir
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return save(filepath.Join(dir, "result.json"), jsonOf(s))
}

// Print writes whatever did not pass, and the totals.
func (s *Suite) Print(w io.Writer, color bool) {
	t := &terminal{color: color}
	standIns := 0
	for _, e := range s.Scenarios {
		if e.standIn() {
			standIns++
		}
		if e.Status != expect.Passed {
			t.out.WriteByte('\n')
			t.row(e.Name, bold, statusCell(e.Status))
			for _, reason := range e.Reasons {
				t.row(reason, plain, cell{"  ", plain})
			}
			t.path("  ", e.Path)
		}
	}
	t.out.WriteByte('\n')
	if standIns > 0 {
		t.row(count(standIns, "scenario")+" ran on a stand-in, not on the real server.", yellow)
	}
	t.row(fmt.Sprintf("%s in %.1f s. A scenario passes when its verdicts are those expected, refutations included.", s.totals(), s.Seconds), plain, statusCell(s.Status))
	t.path("Reports  ", s.dir)
	t.writeTo(w)
}

func (s *Suite) totals() string {
	var parts []string
	for _, status := range expect.Statuses {
		if n := s.Counts[status]; n > 0 || status == expect.Passed {
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.Join(parts, ", ")
}
