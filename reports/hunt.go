package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/lockpick/lockpick/checker"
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

// Print writes the findings, the limits and what was covered.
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
		t.verbatim("  Rerun   ", CommandLine("run", f.Scenario))
	}
	for _, f := range h.Limits {
		t.section("Limit: a write that comes late", 1)
		t.row(fencingAdvice, plain, cell{"  ", plain})
		printFinding(t, f)
	}
	t.section("Verdicts", 1)
	for _, p := range checker.Properties() {
		if r := h.Properties[p]; r.Verdict == checker.Refuted || r.Verdict == checker.Upheld {
			t.row(groundsOf(r), plain, cell{fmt.Sprintf("  %-15s", p), bold}, cell{fmt.Sprintf("%-9s", r.Verdict), verdictStyles[r.Verdict]})
		}
	}
	t.bullets("Notes", h.Notes)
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
