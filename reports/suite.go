package reports

import (
	"fmt"
	"io"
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
	Seed    int64  `json:"seed,omitempty"`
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
		Name: r.Name, Title: r.Title, Backend: r.Backend, Seed: r.Seed, Outcome: r.Outcome, Seconds: took.Seconds(),
		Servers: r.Servers, Expect: r.Expect, Properties: r.Properties, Conclusion: r.Conclusion, Path: r.Path,
	}
}

func (e Entry) standIn() bool { return len(e.standIns()) > 0 }

// standIns names the products that stood in for real servers.
func (e Entry) standIns() []string {
	var products []string
	for _, s := range e.Servers {
		if s.StandIn {
			products = append(products, strings.TrimSuffix(s.Product, " (stand-in)"))
		}
	}
	return slices.Compact(products)
}

// judged lists the properties that got a verdict.
func (e Entry) judged(verdict checker.Verdict) []string {
	var names []string
	for _, p := range checker.Properties() {
		if e.Properties[p].Verdict == verdict {
			names = append(names, string(p))
		}
	}
	return names
}

// foreseen reports whether the scenario expected each refutation that it got.
func (e Entry) foreseen() bool {
	return !slices.ContainsFunc(e.judged(checker.Refuted), func(p string) bool { return !expect.Met(e.Expect[p], checker.Result{Verdict: checker.Refuted}) })
}

// String is the entry as a line of progress.
func (e Entry) String() string {
	text := fmt.Sprintf("%-12s %-36s %5.1f s", e.Status, e.Name, e.Seconds)
	if refuted := e.judged(checker.Refuted); len(refuted) > 0 && e.Status == expect.Passed {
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
	Shard     string                `json:"shard,omitempty"`
	Warnings  []string              `json:"warnings,omitempty"`
	Merged    bool                  `json:"merged,omitempty"` // its runs are copies
	Path      string                `json:"report,omitempty"` // of report.html, once saved
}

// passRule goes with every total, since a pass is no praise of the lock.
const passRule = "A scenario passes when its verdicts are those expected, refutations included."

// NewSuite sums up its entries.
func NewSuite(entries []Entry, took time.Duration) *Suite {
	s := &Suite{Status: expect.Passed, Counts: map[expect.Status]int{}, Seconds: took.Seconds(), Scenarios: append([]Entry{}, entries...)}
	for _, e := range entries {
		s.Counts[e.Status]++
		if e.Status.Worse(s.Status) {
			s.Status = e.Status
		}
	}
	return s
}

// Save writes report.html, summary.md and result.json into dir, and sets Path.
func (s *Suite) Save(dir string) error {
	s.Path = indexPath(dir)
	return saveIndex(dir, s, s.page(), s.markdown())
}

// warnings says what the totals do not cover.
func (s *Suite) warnings() []string {
	standIns := 0
	var products []string
	for _, e := range s.Scenarios {
		if e.standIn() {
			standIns++
			products = append(products, e.standIns()...)
		}
	}
	if standIns == 0 {
		return s.Warnings
	}
	names := list(slices.Compact(slices.Sorted(slices.Values(products))))
	return append(slices.Clip(s.Warnings), count(standIns, "scenario")+" ran on a stand-in, "+names+", and not on the real server.")
}

// conclusion is the suite in one sentence.
func (s *Suite) conclusion() string {
	switch all := len(s.Scenarios); {
	case all == 0:
		return "There was no scenario to run."
	case all > 1 && s.Counts[expect.Passed] == all:
		return "All " + count(all, "scenario") + " passed."
	default:
		return "Of " + count(all, "scenario") + ", " + list(statusCounts(s.Counts)) + "."
	}
}

// Print writes whatever did not pass, and the totals.
func (s *Suite) Print(w io.Writer, color bool) {
	t := &terminal{color: color}
	for _, e := range s.Scenarios {
		if e.Status != expect.Passed {
			t.out.WriteByte('\n')
			t.row(e.Name, bold, statusCell(e.Status))
			for _, reason := range e.Reasons {
				t.row(reason, plain, cell{"  ", plain})
			}
			t.verbatim("  ", e.Path)
		}
	}
	t.out.WriteByte('\n')
	for _, warning := range s.warnings() {
		t.row(warning, yellow)
	}
	t.row(fmt.Sprintf("%s in %.1f s. %s", s.totals(), s.Seconds, passRule), plain, statusCell(s.Status))
	t.verbatim("Report  ", s.Path)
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
