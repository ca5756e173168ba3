package reports

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// standInsOf names the products that stood in for real servers.
func standInsOf(e results.Entry) []string {
	var products []string
	for _, s := range e.Servers {
		if s.StandIn {
			products = append(products, strings.TrimSuffix(s.Product, " (stand-in)"))
		}
	}
	return slices.Compact(products)
}

// refutedIn lists the properties that an entry's run refuted.
func refutedIn(e results.Entry) []string {
	var names []string
	for _, p := range checker.Properties() {
		if e.Properties[p].Verdict == checker.Refuted {
			names = append(names, string(p))
		}
	}
	return names
}

// foreseen reports whether the scenario expected each refutation that it got.
func foreseen(e results.Entry) bool {
	return !slices.ContainsFunc(refutedIn(e), func(p string) bool { return !expect.Met(e.Expect[p], checker.Result{Verdict: checker.Refuted}) })
}

// ProgressLine spells an entry as a line of progress.
func ProgressLine(e results.Entry) string {
	text := fmt.Sprintf("%-12s %-36s %5.1f s", e.Status, e.Name, e.Seconds)
	if refuted := refutedIn(e); len(refuted) > 0 && e.Status == expect.Passed {
		text += "  refuted, as expected: " + strings.Join(refuted, ", ")
	}
	if len(standInsOf(e)) > 0 {
		text += "  (on a stand-in)"
	}
	return text
}

// passRule goes with every total, since a pass is no praise of the lock.
const passRule = "A scenario passes when its verdicts are those expected, refutations included."

// Suite is the report on many scenarios.
type Suite struct{ *results.Suite }

// Save writes report.html, summary.md and result.json into dir, and sets Path.
func (s Suite) Save(dir string) error {
	s.Path = filepath.Join(dir, folder.PageFile)
	return save(dir, resultFile(s), file{folder.SummaryFile, s.writeSummary}, s.page().file(dir))
}

// warnings says what the totals do not cover.
func (s Suite) warnings() []string {
	warnings := slices.Clone(s.Warnings)
	standIns, notRun := 0, 0
	var products []string
	for _, e := range s.Scenarios {
		if e.NotRun {
			notRun++
		}
		if own := standInsOf(e); len(own) > 0 {
			standIns++
			products = append(products, own...)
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
func (s Suite) conclusion() string {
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
func (s Suite) Print(w io.Writer, color bool) {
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

func (s Suite) totals() string {
	var parts []string
	for _, status := range expect.Statuses {
		if n := s.Counts[status]; n > 0 || status == expect.Passed {
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.Join(parts, ", ")
}
