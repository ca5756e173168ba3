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
	Command    string                              `json:"command,omitempty"` // runs it again
	NotRun     bool                                `json:"not_run,omitempty"` // an interruption came before its end
}

// NotRun is the entry of a scenario that an interruption kept from starting, or from ending.
func NotRun(name string) Entry {
	return Entry{Name: name, NotRun: true, Outcome: expect.Outcome{Status: expect.Skipped, Reasons: []string{"not run: interrupted"}}}
}

// NewEntry keeps what a suite needs of a run.
func NewEntry(r *Run, took time.Duration) Entry {
	return Entry{
		Name: r.Name, Title: r.Title, Backend: r.Backend, Seed: r.Seed, Outcome: r.Outcome, Seconds: took.Seconds(),
		Servers: r.Servers, Expect: r.Expect, Properties: r.Properties, Conclusion: r.Conclusion, Path: r.Path, Command: r.Command,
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
	Shards    []Shard               `json:"shards,omitempty"`
	Warnings  []string              `json:"warnings,omitempty"` // why the entries are not the whole suite
	Merged    bool                  `json:"merged,omitempty"`   // its runs are copies
	Path      string                `json:"report,omitempty"`   // of report.html, once saved
}

// Shard is one share of a suite or a hunt.
type Shard struct {
	Name string `json:"name"` // such as 2/4
	Of   string `json:"of"`   // is equal for shares of the same work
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

// SetShards records which shards the entries come from.
func (s *Suite) SetShards(shards []Shard) {
	var names []string
	for _, shard := range shards {
		names = append(names, shard.Name)
	}
	s.Shards, s.Shard = shards, strings.Join(names, ", ")
}

// Incomplete records why the entries are not the whole suite, which then cannot pass.
func (s *Suite) Incomplete(reasons ...string) {
	s.Warnings = append(s.Warnings, reasons...)
	if len(reasons) > 0 && expect.Inconclusive.Worse(s.Status) {
		s.Status = expect.Inconclusive
	}
}

// Save writes report.html, summary.md and result.json into dir, and sets Path.
func (s *Suite) Save(dir string) error {
	s.Path = indexPath(dir)
	return saveIndex(dir, s, s.page(), s.markdown())
}

// warnings says what the totals do not cover.
func (s *Suite) warnings() []string {
	warnings := slices.Clone(s.Warnings)
	standIns, notRun := 0, 0
	var products []string
	for _, e := range s.Scenarios {
		if e.NotRun {
			notRun++
		}
		if e.standIn() {
			standIns++
			products = append(products, e.standIns()...)
		}
	}
	if notRun > 0 {
		warnings = append(warnings, fmt.Sprintf("Interrupted: %d of %d %s not run.", notRun, len(s.Scenarios), were(notRun)))
	}
	if standIns > 0 {
		names := list(slices.Compact(slices.Sorted(slices.Values(products))))
		warnings = append(warnings, count(standIns, "scenario")+" ran on a stand-in, "+names+", and not on the real server.")
	}
	return warnings
}

// conclusion is the suite in one sentence.
func (s *Suite) conclusion() string {
	switch all := len(s.Scenarios); {
	case all == 0:
		return "There was no scenario to run."
	case len(s.Warnings) > 0:
		return "This is not one whole suite. Of its " + count(all, "scenario") + ", " + list(statusCounts(s.Counts)) + "."
	case all > 1 && s.Counts[expect.Passed] == all:
		return "All " + count(all, "scenario") + " passed."
	default:
		return "Of " + count(all, "scenario") + ", " + list(statusCounts(s.Counts)) + "."
	}
}

// Print writes whatever did not pass, and the totals.
func (s *Suite) Print(w io.Writer, color bool) {
	t := &terminal{color: color}
	var notRun []string
	for _, e := range s.Scenarios {
		if e.NotRun {
			notRun = append(notRun, e.Name)
		} else if e.Status != expect.Passed {
			t.out.WriteByte('\n')
			t.row(e.Name, bold, statusCell(e.Status))
			for _, reason := range e.Reasons {
				t.row(reason, plain, cell{"  ", plain})
			}
			t.verbatim("  Report  ", e.Path)
			t.verbatim("  Rerun   ", e.Command)
		}
	}
	if len(notRun) > 0 {
		t.out.WriteByte('\n')
		t.row(strings.Join(notRun, ", "), plain, statusCell("not run"))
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
