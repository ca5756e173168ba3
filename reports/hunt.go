package reports

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// Hunt is the report on a hunt.
type Hunt struct{ results.Hunt }

// Save writes report.html, summary.md and result.json into dir, and sets Path.
func (h *Hunt) Save(dir string) error {
	h.Path = filepath.Join(dir, folder.PageFile)
	return save(dir, resultFile(h), file{folder.SummaryFile, h.writeSummary}, h.page().file(dir))
}

// fencingAdvice goes with every limit.
const fencingAdvice = "This is no bug in the lock: no lease can stop a client that stalls after its check. " +
	"Have the store check a fencing token or a version."

// weaknessAdvice goes with every weakness.
const weaknessAdvice = "This is no bug, and does not fail the hunt: the lock kept its promises, but gave up more than it had to."

// Print writes the bugs, the weaknesses, the limits and what was covered.
func (h *Hunt) Print(w io.Writer, color bool) {
	t := &terminal{color: color}
	t.row("Hunt in "+h.Lock, bold)
	t.row(strings.Join(h.setup(), "; "), faint)
	if warning := runOn(h.Servers).standIns(); warning != "" {
		t.row(warning, yellow)
	}
	for _, section := range h.Sections() {
		for _, f := range section.Findings {
			section.print(t, f)
		}
	}
	t.section("Verdicts", 1)
	for _, p := range checker.Properties() {
		if v := h.verdict(p); v.Verdict == checker.Refuted || v.Verdict == checker.Upheld {
			t.row(v.Grounds, plain, cell{fmt.Sprintf("  %-15s", p), bold}, cell{fmt.Sprintf("%-9s", v.Verdict), verdictStyles[v.Tone]})
		}
	}
	t.section("Covered", 1)
	t.row(h.Covered(), plain, cell{"  ", plain})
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
	parts := append(runOn(h.Servers).setup(), "ttl "+h.TTL, "faults "+strings.Join(h.Classes, ", "), fmt.Sprintf("seed %d", h.Seed))
	if h.Shard != "" {
		parts = append(parts, "shard "+h.Shard)
	}
	return parts
}

// Covered says what the sweep tried, and what no hunt with these flags does.
func (h *Hunt) Covered() string {
	placements, sweep := h.Totals()
	text := fmt.Sprintf("%d of %s had a conclusive trial: each fault of the classes %s, at each command", sweep.Conclusive(), count(placements, "placement"), list(h.Classes))
	if h.Application {
		text += " of one operation, and a race with a second operation at each"
	} else {
		text += " and rest of the plays"
	}
	if h.Sweep.Seconds > 0 {
		text += fmt.Sprintf(", in %.0f s", h.Sweep.Seconds)
	}
	missed := []string{"bugs that need more than two faults or many clients"}
	for _, class := range faultClasses {
		if !slices.Contains(h.Classes, class) {
			missed = append(missed, "--faults "+class)
		}
	}
	return text + ". Not covered: " + strings.Join(missed, "; ") + "."
}

func (h *Hunt) pace() string {
	return fmt.Sprintf("%s in %.0f s.", count(h.Trials, "trial"), h.Seconds)
}

func (s huntSection) print(t *terminal, f huntFinding) {
	t.section(f.Heading, 1)
	if s.Advice != "" {
		t.row(s.Advice, plain, cell{"  ", plain})
	}
	t.row(sentence(f.Summary), plain, cell{"  What    ", faint})
	t.row(f.Cause, plain, cell{"  When    ", faint})
	label := "  Sent    "
	for _, command := range f.Commands {
		t.command(command, cell{label, faint})
		label = strings.Repeat(" ", len(label))
	}
	if f.Remedy != "" && s.kind != survey.Limit {
		t.row(f.Remedy, plain, cell{"  Mend    ", faint})
	}
	t.row(f.Rate, plain, cell{"  Rate    ", faint})
	t.verbatim("  Report  ", f.Report)
	if s.kind != survey.Limit {
		t.verbatim("  Rerun   ", f.Rerun(f.Scenario))
	}
}
