package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/checker/expect"
)

// compareSheet is what the page, the Markdown and the terminal show of a comparison.
type compareSheet struct {
	*Comparison
	Pace, Method string
	Grids        []faultGrid
	Legend       []stateLook
	Caps         []string
	Offers       []lockOffer
	Charts       []barChart
}

type faultGrid struct {
	Store          comparison.Store
	Title, Caption string
	Rows           []faultRow
}

type faultRow struct {
	*comparison.Lock
	Label, About string
	Squares      []faultSquare
}

type faultSquare struct {
	stateLook
	Detail, Report string
}

type lockOffer struct {
	*comparison.Lock
	Label, About, Setup string
	Has                 []bool
}

var (
	comparedCaps  = []string{"token", "reentrant", "fair", "try", "renews"}
	storeCaptions = map[comparison.Store]string{
		comparison.Plain:     "The store accepts every write, so the lock alone protects the data.",
		comparison.Fenced:    "The store rejects a token below the highest that it has seen. Only a lock with a token can use it, so it has no control.",
		comparison.Versioned: "The store rejects a write unless the version is still the one that was read. It needs no token.",
	}
)

func (c *Comparison) sheet() *compareSheet {
	s := &compareSheet{Comparison: c, Caps: comparedCaps, Charts: c.charts(), Pace: c.pace(), Method: c.method()}
	for _, store := range comparison.Stores {
		if grid := s.grid(store); len(grid.Rows) > 0 {
			s.Grids = append(s.Grids, grid)
		}
	}
	for _, l := range c.timed() {
		offer := lockOffer{Lock: l, Label: lockLabel(l), About: clean(l.Summary), Setup: cmp.Or(strings.Join(runOn(l.Servers).setup(), ", "), l.Backend+", not run")}
		for _, name := range comparedCaps {
			offer.Has = append(offer.Has, l.Can(name))
		}
		s.Offers = append(s.Offers, offer)
	}
	return s
}

func (s *compareSheet) grid(store comparison.Store) faultGrid {
	grid := faultGrid{Store: store, Title: fmt.Sprintf("On a %s store", store), Caption: storeCaptions[store]}
	for _, l := range s.Locks {
		if l.On(store) == nil {
			continue
		}
		grid.Rows = append(grid.Rows, s.row(l, l.On(store)))
		if l.Control {
			grid.Caption += " The control takes no lock and uses no server, so its stories leave out faults of the network and the servers."
		}
	}
	return grid
}

// row also adds its looks to the legend.
func (s *compareSheet) row(l *comparison.Lock, runs comparison.Row) faultRow {
	row, look := faultRow{Lock: l, Label: lockLabel(l), About: clean(l.Summary)}, lookOf
	if l.Control {
		row.Label, look = row.Label+" (control)", controlLookOf
	}
	for _, f := range s.Faults {
		run := runs[f.Name]
		square := faultSquare{look(run), shorten(cmp.Or(run.Detail, l.NotRun), 2*maxText), run.Report}
		if run.Weakness != "" {
			square.Detail += "; a weakness: " + shorten(run.Weakness, maxText)
		}
		if !slices.Contains(s.Legend, square.stateLook) {
			s.Legend = append(s.Legend, square.stateLook)
		}
		row.Squares = append(row.Squares, square)
	}
	return row
}

func (c *Comparison) runs() (n int) {
	for _, l := range c.Locks {
		if l.NotRun == "" {
			for _, row := range rowsOf(l) {
				n += len(row)
			}
		}
	}
	return n
}

func (c *Comparison) pace() string {
	text := fmt.Sprintf("%s in %.0f s on %s.", count(c.runs(), "run"), c.Seconds, c.Machine)
	if c.Status == expect.Errored {
		text += fmt.Sprintf(" Incomplete: %d ended in an error.", len(c.Reasons))
	}
	return text
}

func (c *Comparison) method() string {
	text := "Each figure is one short run, with no other run under way, on newly started servers that sync every write to disk. " +
		"The TTL, the work and the clients are the same for every lock. Everything shares one machine, and the figures include " +
		"the harness's proxies and its checks of the lock, so compare them only with each other."
	if own := c.ran().where(ownsStore); len(own) > 0 {
		text += fmt.Sprintf(" With %s the lock does its own store operations, in its database; the others write to a store in memory.", own)
	}
	return text
}
