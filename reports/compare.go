package reports

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/comparison"
)

// Comparison is the report on several locks. Its JSON form is result.json.
type Comparison struct {
	Conclusion string `json:"conclusion"`
	*comparison.Comparison
	Advice []Advice `json:"advice"`
	Notes  []string `json:"notes,omitempty"`
	Path   string   `json:"report,omitempty"` // of report.html, once saved
}

// NewComparison draws the conclusion and the advice from the results.
func NewComparison(results *comparison.Comparison) *Comparison {
	c := &Comparison{Comparison: results}
	c.Conclusion, c.Advice, c.Notes = c.conclude(), c.advise(), c.notes()
	return c
}

// Save writes report.html, report.md and result.json into dir, and sets Path.
func (c *Comparison) Save(dir string) error {
	page := filepath.Join(dir, "report.html")
	err := save(page, func(w io.Writer) error { return templates().ExecuteTemplate(w, "compare.html", c.sheet()) })
	if err != nil {
		return err
	}
	c.Path = page
	if err := save(filepath.Join(dir, "report.md"), c.sheet().writeMarkdown); err != nil {
		return err
	}
	return save(filepath.Join(dir, "result.json"), jsonOf(c))
}

// notes says what was not run, not decided or not real.
func (c *Comparison) notes() (notes []string) {
	for _, l := range c.Locks {
		if l.NotRun != "" {
			notes = append(notes, sentence(l.Name+" was not run: "+l.NotRun))
			continue
		}
		if len(l.Servers) > 0 && l.Servers[0].StandIn {
			notes = append(notes, fmt.Sprintf("%s ran on %s, which says nothing of the real server's speed or durability.", l.Name, l.Servers[0].Product))
		}
		for _, s := range slices.Concat(c.Faults, c.Benchmarks) {
			for _, run := range []*comparison.Cell{l.Plain[s.Name], l.Guarded[s.Name], l.Benchmarks[s.Name]} {
				if run != nil && !decisive(run) {
					notes = append(notes, sentence(fmt.Sprintf("%s, %s: %s", l.Name, strings.ToLower(s.Title), shorten(run.Detail, 2*maxText))))
				}
			}
		}
	}
	return slices.Compact(notes)
}

func decisive(run *comparison.Cell) bool {
	return run.State == comparison.Upheld || len(run.Refuted) > 0
}

// stateLook is how a cell is shown. Its sign carries the meaning without colour.
type stateLook struct {
	Sign, Word, Tone, Meaning string
}

var (
	blockedLook = stateLook{"■", "blocked", "upheld", "upheld, and a rival was kept waiting"}
	stuckLook   = stateLook{"!", "stuck", "broke", "nobody got the lock within the recovery bound"}
	stateLooks  = map[comparison.State]stateLook{
		comparison.Upheld:       {"✓", "upheld", "upheld", "nothing refuted in this run"},
		comparison.LockRefuted:  {"▲", "lock broke", "broke", "two holders or another broken promise, with no data seen lost"},
		comparison.DataRefuted:  {"✗", "data lost", "refuted", "a lost or conflicting update"},
		comparison.Inconclusive: {"?", "unclear", "inconclusive", "inconclusive: the run can't tell"},
		comparison.Unsupported:  {"–", "n/a", "unsupported", "this server or machine can't take the fault"},
		comparison.Errored:      {"E", "error", "inconclusive", "the run failed, and says nothing of the lock"},
		comparison.NotRun:       {"·", "not run", "skipped", "the backend can't run here"},
	}
	lookStyles = map[string]style{"upheld": green, "refuted": red, "broke": yellow}
)

func lookOf(run *comparison.Cell) stateLook {
	switch {
	case run.State == comparison.Upheld && run.Blocked:
		return blockedLook
	case slices.Equal(run.Refuted, []checker.Property{checker.Recovery}):
		return stuckLook
	}
	return stateLooks[run.State]
}

// Print writes the matrix in brief, the main figures and the conclusion.
func (c *Comparison) Print(w io.Writer, color bool) {
	t, s := &terminal{color: color}, c.sheet()
	width := len("lock")
	for _, l := range c.Locks {
		width = max(width, len(l.Name))
	}
	var numbers string
	var faults, signs []string
	for i, f := range c.Faults {
		numbers += fmt.Sprint(i+1, " ")
		faults = append(faults, fmt.Sprint(i+1, " ", strings.ToLower(f.Title)))
	}
	t.row(c.Conclusion, bold)
	heading := fmt.Sprintf("\n%-*s  %-*s %-*s %9s %9s %9s\n", width, "", len(numbers), "plain store", len(numbers), "fenced/versioned", "sections/s", "takeover", "node loss")
	t.out.WriteString(t.paint(heading+fmt.Sprintf("%-*s  %s %s", width, "lock", numbers, numbers), faint) + "\n")
	for i, l := range c.Locks {
		fmt.Fprintf(&t.out, "%-*s ", width, l.Name)
		for _, grid := range s.Grids {
			t.out.WriteByte(' ')
			for _, square := range grid.Rows[i].Squares {
				t.out.WriteString(t.paint(square.Sign, lookStyles[square.Tone]) + " ")
			}
		}
		fmt.Fprintf(&t.out, " %10s %9s %9s\n", contendedRate.text(l), takeoverTime.text(l), uptime.text(l))
	}
	for _, b := range s.Legend {
		signs = append(signs, b.Sign+" "+b.Word)
	}
	t.out.WriteByte('\n')
	t.row(strings.Join(faults, ", "), faint)
	t.row(strings.Join(signs, ", "), faint)
	t.bullets("Notes", c.Notes)
	t.out.WriteByte('\n')
	t.row(s.Pace, plain)
	t.verbatim("Report and advice  ", c.Path)
	t.writeTo(w)
}
