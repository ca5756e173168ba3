package reports

import (
	"slices"
	"strings"
)

var compareEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "&", "&amp;", "[", `\[`, "*", `\*`, "_", `\_`, "`", "\\`")

// compareDocument builds Markdown.
type compareDocument struct{ strings.Builder }

func (d *compareDocument) block(prefix, text string) {
	d.WriteString(prefix + compareEscapes.Replace(clean(text)) + "\n\n")
}

// code writes text that must be copied as it is, so nothing in it is escaped.
func (d *compareDocument) code(text string) {
	for line := range strings.Lines(Printable(text)) {
		d.WriteString("    " + line)
	}
	d.WriteString("\n")
}

// table takes cells that are Markdown already. The first row is the heading.
func (d *compareDocument) table(rows [][]string) {
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		d.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}
	d.WriteString("\n")
}

func compareLink(text, report string) string {
	if report == "" {
		return text
	}
	return "[" + text + "](" + report + ")"
}

func (s *compareSheet) markdown() string {
	var d compareDocument
	d.block("# ", s.Conclusion)
	d.block("", strings.TrimSpace(s.Lead+" "+s.Pace))
	for _, grid := range s.Grids {
		d.block("## ", grid.Title)
		d.block("", grid.Caption)
		d.table(s.gridTable(grid))
	}
	for _, b := range s.Legend {
		d.block("- ", b.Sign+" "+b.Word+": "+b.Meaning)
	}
	d.block("## ", "The stories")
	for _, f := range slices.Concat(s.Faults, s.Benchmarks) {
		d.block("- **"+f.Title+".** ", f.Description)
	}
	d.block("## ", "What each lock offers")
	d.table(s.offerTable())
	d.block("## ", "Performance")
	d.block("", s.Method+" Throughput is in critical sections a second, and acquire times are p50 – p99.")
	d.table(s.figureTable())
	if len(s.Notes) > 0 {
		d.block("## ", "Not run or not decided")
	}
	for _, note := range s.Notes {
		d.block("- ", note)
	}
	d.block("## ", "Advice")
	for _, a := range s.Advice {
		d.block("- **"+a.Need+".** ", a.Text)
	}
	d.block("", "Rerun:")
	d.code(s.Command)
	return d.String()
}

func (s *compareSheet) gridTable(grid faultGrid) [][]string {
	rows := [][]string{{"Lock"}}
	for _, f := range s.Faults {
		rows[0] = append(rows[0], f.Title)
	}
	for _, r := range grid.Rows {
		row := []string{compareEscapes.Replace(r.Label)}
		for _, square := range r.Squares {
			row = append(row, compareLink(square.Sign+" "+square.Word, square.Report))
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *compareSheet) offerTable() [][]string {
	rows := [][]string{slices.Concat([]string{"Lock"}, s.Caps, []string{"Servers", "Durability when timed"})}
	for _, offer := range s.Offers {
		row := []string{compareEscapes.Replace(offer.Label)}
		for _, has := range offer.Has {
			row = append(row, map[bool]string{true: "yes", false: "no"}[has])
		}
		rows = append(rows, append(row, compareEscapes.Replace(offer.Setup), compareEscapes.Replace(offer.Durability)))
	}
	return rows
}

func (s *compareSheet) figureTable() [][]string {
	rows := [][]string{{"Lock"}}
	for _, l := range s.timed() {
		rows = append(rows, []string{compareEscapes.Replace(lockLabel(l))})
	}
	for _, chart := range s.Charts {
		rows[0] = append(rows[0], chart.Title)
		for i, row := range chart.Rows {
			if row.Flag != nil {
				row.Text += aside(row.Flag.Word)
			}
			rows[i+1] = append(rows[i+1], compareLink(row.Text, row.Report))
		}
	}
	return rows
}
