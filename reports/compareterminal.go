package reports

import (
	"io"
	"strings"
)

// Print writes the conclusion, the advice, a table for each store and the main figures.
func (c *Comparison) Print(w io.Writer, color bool) {
	t, s := &terminal{color: color}, c.sheet()
	t.row(c.Conclusion, bold)
	var advice []string
	for _, a := range c.Advice {
		advice = append(advice, a.Need+": "+a.Text)
	}
	t.bullets("Advice", advice)
	for _, grid := range s.Grids {
		t.section(grid.Title, len(grid.Rows))
		t.table(s.wordsOf(grid))
	}
	var key []string
	for _, look := range s.Legend {
		key = append(key, look.Word+": "+look.Meaning)
	}
	t.bullets("What the words mean", key)
	t.section("Speed", len(s.Offers))
	if len(s.Offers) > 0 {
		t.table(s.figures())
	}
	t.bullets("Notes", c.Notes)
	t.out.WriteByte('\n')
	t.row(s.Pace, plain)
	t.verbatim("Report  ", c.Path)
	t.writeTo(w)
}

// wordsOf gives each story's title two lines, so that the table fits a terminal.
func (s *compareSheet) wordsOf(grid faultGrid) [][]cell {
	rows := [][]cell{{{}}, {{"lock", faint}}}
	for _, f := range s.Faults {
		first, rest, _ := strings.Cut(strings.ToLower(f.Title), " ")
		rows[0], rows[1] = append(rows[0], cell{first, faint}), append(rows[1], cell{rest, faint})
	}
	for _, row := range grid.Rows {
		line := []cell{{row.Label, plain}}
		for _, square := range row.Squares {
			line = append(line, cell{square.Word, lookStyles[square.Tone]})
		}
		rows = append(rows, line)
	}
	return rows
}

func (s *compareSheet) figures() [][]cell {
	rows := [][]cell{{{"lock", faint}, {"sections a second", faint}, {"takeover after a crash", faint}, {"uptime with a node dead", faint}}}
	for _, o := range s.Offers {
		rows = append(rows, []cell{{o.Label, plain}, {contendedRate.text(o.Lock), plain}, {takeoverTime.text(o.Lock), plain}, {uptime.text(o.Lock), plain}})
	}
	return rows
}

// table pads each column to its widest cell. A tabwriter would count the colour codes.
func (t *terminal) table(rows [][]cell) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], cells(c.text))
		}
	}
	for _, row := range rows {
		line := ""
		for i, c := range row {
			line += t.paint(clean(c.text), c.look) + strings.Repeat(" ", widths[i]-cells(c.text)+2)
		}
		t.out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}
