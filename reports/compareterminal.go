package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/comparison"
)

// figureColumns lays out the throughput, the takeover and the availability.
const figureColumns = "%10s %9s %9s"

// Print writes the conclusion, the matrix in brief, the main figures and the advice.
func (c *Comparison) Print(w io.Writer, color bool) {
	t, s := &terminal{color: color}, c.sheet()
	t.row(c.Conclusion, bold)
	s.printMatrix(t)
	s.printKey(t)
	t.bullets("Notes", c.Notes)
	var advice []string
	for _, a := range c.Advice {
		advice = append(advice, a.Need+": "+a.Text)
	}
	t.bullets("Advice", advice)
	t.out.WriteByte('\n')
	t.row(s.Pace, plain)
	t.verbatim("Report  ", c.Path)
	t.writeTo(w)
}

// printMatrix puts the stores side by side. Every lock has a row on the first, which is the plain one.
func (s *compareSheet) printMatrix(t *terminal) {
	if len(s.Grids) == 0 {
		return
	}
	names := len("lock")
	for _, row := range s.Grids[0].Rows {
		names = max(names, cells(row.Label))
	}
	var numbers, stores string
	for i := range s.Faults {
		numbers += fmt.Sprint(i+1, " ")
	}
	for _, grid := range s.Grids {
		stores += fmt.Sprintf("%-*s ", len(numbers), grid.Store+" store")
	}
	heading := fmt.Sprintf("\n%*s  %s"+figureColumns+"\n%-*s  %s", names, "", stores, "sections/s", "takeover", "node loss",
		names, "lock", strings.TrimSpace(strings.Repeat(numbers+" ", len(s.Grids))))
	t.out.WriteString(t.paint(heading, faint) + "\n")
	for _, row := range s.Grids[0].Rows {
		line := row.Label + strings.Repeat(" ", names-cells(row.Label)+2)
		for _, grid := range s.Grids {
			line += grid.signs(t, row.Lock, len(numbers)) + " "
		}
		if len(row.Benchmarks) > 0 {
			line += fmt.Sprintf(figureColumns, contendedRate.text(row.Lock), takeoverTime.text(row.Lock), uptime.text(row.Lock))
		}
		t.out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// signs returns a lock's row in brief, or why it has none.
func (g faultGrid) signs(t *terminal, l *comparison.Lock, width int) (text string) {
	i := slices.IndexFunc(g.Rows, func(row faultRow) bool { return row.Lock == l })
	if i < 0 {
		why := "not run"
		if g.Store == comparison.Fenced {
			why = "no token"
		}
		return t.paint(fmt.Sprintf("%-*s", width, why), faint)
	}
	for _, square := range g.Rows[i].Squares {
		text += t.paint(square.Sign, lookStyles[square.Tone]) + " "
	}
	return text
}

func (s *compareSheet) printKey(t *terminal) {
	var faults, signs []string
	for i, f := range s.Faults {
		faults = append(faults, fmt.Sprint(i+1, " ", strings.ToLower(f.Title)))
	}
	for _, look := range s.Legend {
		signs = append(signs, look.Sign+" "+look.Word)
	}
	t.out.WriteByte('\n')
	t.row(strings.Join(faults, ", "), faint)
	t.row(strings.Join(signs, ", "), faint)
}
