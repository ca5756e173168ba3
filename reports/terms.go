package reports

import (
	"fmt"
	"time"

	"github.com/lockpick/lockpick/checker"
)

// termRow is one leader's term, as a row of a table with a bar across the run.
type termRow struct {
	Client, When, Text string
	Left, Width        float64 // in percent of the run
	Beside             bool    // Another client took itself for the leader meanwhile.
}

var termEnds = map[string]string{"lost": "learnt that it had lost", "resigned": "resigned", "killed": "was killed", "open": "still led at the end"}

// termRows tells who led when.
func (r *Run) termRows() (rows []termRow) {
	whole := r.digest.whole
	percent := func(d time.Duration) float64 { return 100 * float64(d) / float64(max(whole.to-whole.from, 1)) }
	for _, t := range r.Terms {
		row := termRow{
			Client: shorten(t.Client, maxName), When: instant(t.From) + " to " + instant(t.To),
			Text: fmt.Sprintf("%s, and %s", duties(t.Duties), termEnds[t.End]),
			Left: percent(t.From - whole.from), Width: percent(t.To - t.From),
		}
		for _, other := range r.Terms {
			row.Beside = row.Beside || other != t && meet(t, other)
		}
		rows = append(rows, row)
	}
	return rows
}

func meet(a, b *checker.Term) bool { return a.Key == b.Key && a.From < b.To && b.From < a.To }

func duties(n int64) string {
	if n == 1 {
		return "did 1 duty"
	}
	return "did " + number(float64(n)) + " duties"
}

func (r *Run) printTerms(t *terminal) {
	const most = 12
	rows := r.termRows()
	t.section("Who led when", len(rows))
	for _, row := range rows[:min(len(rows), most)] {
		look := plain
		if row.Beside {
			look, row.Text = yellow, row.Text+"; another led too"
		}
		t.row(row.Client+" "+row.Text, look, cell{"  " + row.When + "  ", faint})
	}
	if len(rows) > most {
		t.row("The report has the later terms.", faint, cell{"  ", plain})
	}
}
