package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/checker/expect"
)

// compareSheet is what the page, the Markdown and the terminal show of a comparison.
type compareSheet struct {
	*Comparison
	Lead, Pace, Method string
	Grids              []faultGrid
	Legend             []stateLook
	Caps               []string
	Offers             []lockOffer
	Charts             []barChart
}

type faultGrid struct {
	Title, Caption string
	Rows           []faultRow
}

type faultRow struct {
	Lock, Store string
	Squares     []faultSquare
}

type faultSquare struct {
	stateLook
	Detail, Report string
}

type lockOffer struct {
	*comparison.Lock
	Setup string
	Has   []bool
}

var comparedCaps = []string{"token", "reentrant", "fair", "try", "renews"}

func (c *Comparison) sheet() *compareSheet {
	s := &compareSheet{Comparison: c, Caps: comparedCaps, Charts: c.charts(), Pace: c.pace(), Method: c.method()}
	if keepers := c.keepers(); len(keepers) > 0 {
		s.Lead = fmt.Sprintf("With the store checking each write, %s kept the data in all %d stories.", keepers, len(c.Faults)) + c.nearKeepers()
	}
	plain := faultGrid{Title: "On a plain store", Caption: "The store accepts every write, so the lock alone protects the data."}
	guarded := faultGrid{Title: "On a fenced or versioned store", Caption: "The store rejects an old token or, for a lock with no token, an old version."}
	for _, l := range c.Locks {
		plain.Rows = append(plain.Rows, s.row(l, "", l.Plain))
		guarded.Rows = append(guarded.Rows, s.row(l, l.Store, l.Guarded))
		offer := lockOffer{Lock: l, Setup: cmp.Or(strings.Join((&Run{Servers: l.Servers}).setup(), ", "), l.Backend+", not run")}
		for _, name := range comparedCaps {
			offer.Has = append(offer.Has, l.Can(name))
		}
		s.Offers = append(s.Offers, offer)
	}
	s.Grids = []faultGrid{plain, guarded}
	return s
}

// row also adds its looks to the legend.
func (s *compareSheet) row(l *comparison.Lock, store string, runs map[string]*comparison.Cell) faultRow {
	row := faultRow{Lock: l.Name, Store: store}
	for _, f := range s.Faults {
		run := runs[f.Name]
		square := faultSquare{lookOf(run), shorten(cmp.Or(run.Detail, l.NotRun), 2*maxText), run.Report}
		if !slices.Contains(s.Legend, square.stateLook) {
			s.Legend = append(s.Legend, square.stateLook)
		}
		row.Squares = append(row.Squares, square)
	}
	return row
}

func (c *Comparison) pace() string {
	runs := len(c.ran()) * (2*len(c.Faults) + len(c.Benchmarks))
	text := fmt.Sprintf("%s in %.0f s on %s.", count(runs, "run"), c.Seconds, c.Machine)
	if c.Status == expect.Errored {
		text += fmt.Sprintf(" Incomplete: %d ended in an error.", len(c.Reasons))
	}
	return text
}

func (c *Comparison) method() string {
	text := "Each figure is one short run, with no other run under way, on newly started servers that sync every write to disk. " +
		"The TTL, the work and the clients are the same for every lock. Everything shares one machine, and the figures include " +
		"the harness's proxies and its checks of the lock, so compare them only with each other."
	if own := c.ran().where(func(l *comparison.Lock) bool { return l.Can("store") }); len(own) > 0 {
		text += fmt.Sprintf(" With %s the lock does its own store operations, in its database; the others write to a store in memory.", own)
	}
	return text
}

var compareEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "&", "&amp;", "[", `\[`, "*", `\*`, "_", `\_`, "`", "\\`")

// compareDocument builds Markdown.
type compareDocument struct{ strings.Builder }

func (d *compareDocument) block(prefix, text string) {
	d.WriteString(prefix + compareEscapes.Replace(clean(text)) + "\n\n")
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

func (s *compareSheet) writeMarkdown(w io.Writer) error {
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
	d.block("Rerun: ", s.Command)
	_, err := io.WriteString(w, d.String())
	return err
}

func (s *compareSheet) gridTable(grid faultGrid) [][]string {
	rows := [][]string{{"Lock"}}
	for _, f := range s.Faults {
		rows[0] = append(rows[0], f.Title)
	}
	for _, r := range grid.Rows {
		row := []string{r.Lock + aside(r.Store)}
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
		row := []string{offer.Name}
		for _, has := range offer.Has {
			row = append(row, map[bool]string{true: "yes", false: "no"}[has])
		}
		rows = append(rows, append(row, compareEscapes.Replace(offer.Setup), compareEscapes.Replace(offer.Durability)))
	}
	return rows
}

func (s *compareSheet) figureTable() [][]string {
	rows := [][]string{{"Lock"}}
	for _, l := range s.Locks {
		rows = append(rows, []string{l.Name})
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
