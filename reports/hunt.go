package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
)

// Hunt is the report on a hunt.
type Hunt struct {
	*survey.Survey
	Merged bool   `json:"merged,omitempty"` // its runs are copies
	Path   string `json:"report,omitempty"` // of report.html, once saved
}

// Save writes report.html, summary.md and result.json into dir, and sets Path.
func (h *Hunt) Save(dir string) error {
	h.Path = indexPath(dir)
	return saveIndex(dir, h, h.page(), h.markdown())
}

// Entry is the hunt as one line among other results.
func (h *Hunt) Entry() Entry {
	return Entry{
		Name: "hunt in " + h.Lock, Backend: h.Backend, Outcome: h.Outcome, Seconds: h.Seconds,
		Servers: h.Servers, Properties: h.Properties, Conclusion: h.Conclusion, Path: h.Path,
	}
}

// fencingAdvice goes with every limit.
const fencingAdvice = "This is no bug in the lock: no lease can stop a client that stalls after its check. " +
	"Have the store check a fencing token or a version."

// weaknessAdvice goes with every weakness.
const weaknessAdvice = "This is no bug, and does not fail the hunt: the lock kept its promises, but gave up more than it had to."

// rerun returns the command that runs a saved scenario on the same kind of servers.
func (h *Hunt) rerun(scenario string) string {
	return CommandLine(append([]string{"run", scenario}, h.RunFlags...)...)
}

// Print writes the bugs, the weaknesses, the limits and what was covered.
func (h *Hunt) Print(w io.Writer, color bool) {
	t := &terminal{color: color}
	t.row("Hunt in "+h.Lock, bold)
	t.row(strings.Join(h.setup(), "; "), faint)
	if warning := (&Run{Servers: h.Servers}).standIns(); warning != "" {
		t.row(warning, yellow)
	}
	for i, f := range h.Findings {
		t.section(fmt.Sprintf("Bug %d: %s", i+1, refutedText(f)), 1)
		printFinding(t, f)
		t.verbatim("  Rerun   ", h.rerun(f.Scenario))
	}
	for i, f := range h.Weaknesses {
		t.section(fmt.Sprintf("Weakness %d: %s", i+1, refutedText(f)), 1)
		t.row(weaknessAdvice, plain, cell{"  ", plain})
		printFinding(t, f)
		t.verbatim("  Rerun   ", h.rerun(f.Scenario))
	}
	for _, f := range h.Limits {
		t.section("Limit: a write that comes late", 1)
		t.row(fencingAdvice, plain, cell{"  ", plain})
		printFinding(t, f)
	}
	t.section("Verdicts", 1)
	for _, p := range checker.Properties() {
		if r := h.Properties[p]; r.Verdict == checker.Refuted || r.Verdict == checker.Upheld {
			t.row(groundsOf(r), plain, cell{fmt.Sprintf("  %-15s", p), bold}, cell{fmt.Sprintf("%-9s", r.Verdict), verdictStyles[toneOf(p, r)]})
		}
	}
	t.bullets("Notes", h.Notes)
	if h.Status != expect.Passed && h.Status != expect.Failed {
		t.bullets("Why it did not pass", h.Reasons)
	}
	t.out.WriteByte('\n')
	t.row(h.Conclusion+" "+h.pace(), plain, statusCell(h.Status))
	t.verbatim("Report  ", h.Path)
	t.writeTo(w)
}

func (h *Hunt) setup() []string {
	parts := append((&Run{Servers: h.Servers}).setup(), "ttl "+h.TTL, "faults "+strings.Join(h.Classes, ", "), fmt.Sprintf("seed %d", h.Seed))
	if h.Shard != "" {
		parts = append(parts, "shard "+h.Shard)
	}
	return parts
}

// toneOf returns the verdict whose colour a result takes, so that a weakness does not look like a bug.
func toneOf(p checker.Property, r checker.Result) checker.Verdict {
	if p == checker.Resilience && r.Verdict == checker.Refuted {
		return checker.Inconclusive
	}
	return r.Verdict
}

func groundsOf(r checker.Result) string {
	if r.Witness != nil {
		return r.Witness.Summary
	}
	return r.Coverage + r.Reason
}

func rateOf(f *survey.Finding) string {
	return fmt.Sprintf("%d of %d runs of its %d-step scenario; seen in %s of the search", f.Reproduced, f.Runs, len(f.Steps), count(f.Seen, "trial"))
}

func (h *Hunt) pace() string {
	return fmt.Sprintf("%s in %.0f s.", count(h.Trials, "trial"), h.Seconds)
}

func refutedText(f *survey.Finding) string {
	names := []string{string(f.Property)}
	for _, p := range f.Also {
		names = append(names, string(p))
	}
	return list(names) + " refuted"
}

func printFinding(t *terminal, f *survey.Finding) {
	t.row(sentence(f.Summary), plain, cell{"  What    ", faint})
	t.row(f.Cause, plain, cell{"  When    ", faint})
	t.row(rateOf(f), plain, cell{"  Rate    ", faint})
	t.verbatim("  Report  ", f.Report)
}
