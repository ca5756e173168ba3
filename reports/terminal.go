package reports

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/width"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
)

const columns = 100

// style is the parameter of an ANSI colour sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

var (
	toneStyles    = map[string]style{"fault": yellow, "violation": bold, "weakness": bold}
	verdictStyles = map[checker.Verdict]style{checker.Refuted: red, checker.Upheld: green, checker.Inconclusive: yellow}
	statusStyles  = map[expect.Status]style{expect.Passed: green, expect.Failed: red, expect.Errored: red} // The others are yellow.
)

// Print writes the story, the verdicts, the figures and the status for a terminal.
func (r *Run) Print(w io.Writer, color bool) {
	t := &terminal{color: color}
	r.printHeading(t)
	t.section("What happened", len(r.story.lines))
	for i, l := range r.story.lines {
		t.row(l.Text, toneStyles[l.Tone], cell{fmt.Sprintf("%4d. ", i+1), faint})
	}
	if !r.Application { // Its story is in commands already.
		t.section("Commands behind it", len(r.Commands()))
		for _, command := range r.Commands() {
			t.command(command, cell{"  ", plain})
		}
	}
	r.printTerms(t)
	r.printVerdicts(t)
	r.printFigures(t)
	t.bullets("Doubts", r.Doubts)
	t.bullets("Notes", r.Notes)
	r.printStatus(t)
	t.writeTo(w)
}

func (r *Run) printHeading(t *terminal) {
	if r.Name != "" && r.Title != "" {
		t.row(r.Name+": "+r.Title, bold)
	} else {
		t.row(r.heading(), bold)
	}
	if setup := r.setup(); len(setup) > 0 {
		t.row(fmt.Sprintf("%s, seed %d", strings.Join(setup, ", "), r.Seed), faint)
	}
	if warning := r.standIns(); warning != "" {
		t.row(warning, yellow)
	}
}

func (r *Run) printVerdicts(t *terminal) {
	tested, untested := r.findings()
	t.section("Verdicts", len(tested)+len(untested))
	var names, verdicts int
	said := func(f finding) string { return strings.TrimSuffix(string(f.Verdict)+", "+f.Expected, ", ") }
	for _, f := range tested {
		names, verdicts = max(names, len(f.Property)), max(verdicts, len(said(f)))
	}
	for _, f := range tested {
		look := verdictStyles[f.Verdict]
		if f.Unmet {
			look = red
		} else if f.Weakness {
			look = yellow
		}
		t.row(f.Grounds, plain,
			cell{fmt.Sprintf("  %-*s  ", names, f.Property), bold},
			cell{fmt.Sprintf("%-*s  ", verdicts, said(f)), look})
	}
	if len(untested) > 0 {
		t.row(foldUntested(untested), faint, cell{"  ", plain})
	}
}

func (r *Run) printFigures(t *terminal) {
	figures := r.tellingFigures()
	t.section("Figures", len(figures))
	labels := 0
	for _, f := range figures {
		labels = max(labels, len(f.Label))
	}
	for _, f := range figures {
		t.row(strings.TrimSuffix(figureValue(f)+"; "+r.Compare[f.Name], "; "), bold, cell{fmt.Sprintf("  %-*s  ", labels, f.Label), plain})
	}
}

func (r *Run) printStatus(t *terminal) {
	t.out.WriteByte('\n')
	outcome, look := r.outcome(), statusCell(r.Status).look
	if r.statusTone() != r.Status {
		look = faint
	}
	t.row(r.Conclusion, bold, cell{strings.ToUpper(outcome.Words) + "  ", bold + ";" + verdictStyles[outcome.Verdict]})
	t.row(r.explainStatus(), plain, cell{strings.ToUpper(r.badge()) + "  ", look})
	if r.Twin != "" {
		t.verbatim("Remedy  ", r.TwinCommand())
	}
	t.verbatim("Report  ", r.Path)
}

// terminal lays out text. All of it passes through clean on its way.
type terminal struct {
	out   strings.Builder
	color bool
}

type cell struct {
	text string
	look style
}

func (t *terminal) paint(s string, look style) string {
	if !t.color || look == plain {
		return s
	}
	return "\x1b[" + string(look) + "m" + s + "\x1b[0m"
}

func (t *terminal) section(title string, rows int) {
	if rows > 0 {
		t.out.WriteByte('\n')
		t.row(title, bold)
	}
}

func (t *terminal) bullets(title string, items []string) {
	t.section(title, len(items))
	for _, item := range items {
		t.row(item, plain, cell{"  - ", faint})
	}
}

// command writes one of a witness's commands, which wraps clear of its client and node.
func (t *terminal) command(words string, leading cell) {
	const longest = 30
	if parties, text, _ := strings.Cut(words, ": "); text != "" && cells(parties) <= longest {
		t.row(text, plain, leading, cell{parties + ": ", bold})
	} else {
		t.row(words, plain, leading)
	}
}

// row writes the leading cells and then text, which wraps under its own start.
func (t *terminal) row(text string, look style, leading ...cell) {
	indent := 0
	for _, c := range leading {
		t.out.WriteString(t.paint(clean(c.text), c.look))
		indent += cells(c.text)
	}
	for i, part := range wrap(clean(text), max(columns-indent, 20)) {
		if i > 0 {
			t.out.WriteString(strings.Repeat(" ", indent))
		}
		t.out.WriteString(t.paint(part, look) + "\n")
	}
}

// wrap breaks s at spaces, and inside any word that is longer than a line.
func wrap(s string, limit int) []string {
	var lines []string
	current := ""
	for word := range strings.FieldsSeq(s) {
		if current != "" && cells(current)+1+cells(word) <= limit {
			current += " " + word
			continue
		}
		if current != "" {
			lines, current = append(lines, current), ""
		}
		for _, r := range word {
			if cells(current+string(r)) > limit {
				lines, current = append(lines, current), ""
			}
			current += string(r)
		}
	}
	return append(lines, current)
}

// cells is the number of columns that s takes.
func cells(s string) int {
	n := 0
	for _, r := range s {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
