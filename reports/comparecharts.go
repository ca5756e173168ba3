package reports

import (
	"math"
	"time"

	"github.com/lockpick/lockpick/checker/comparison"
)

// metric is one figure of one performance run.
type metric struct {
	story, figure string
	format        func(float64) string
	ofLock        bool // it means nothing where no lock is taken
}

var (
	contendedRate = sectionRate(comparison.High)
	takeoverTime  = metric{comparison.Takeover, "takeover", millisText, true}
	uptime        = metric{comparison.NodeLoss, comparison.Availability, func(v float64) string { return number(math.Round(v)) + "%" }, false}
)

func sectionRate(story string) metric {
	return metric{story, "sections-per-second", func(v float64) string { return number(math.Round(v)) }, false}
}

func acquireTime(story, quantile string) metric {
	return metric{story, "acquire-" + quantile, millisText, true}
}

func millisText(ms float64) string { return duration(time.Duration(ms * float64(time.Millisecond))) }

func (m metric) of(l *comparison.Lock) (float64, bool) {
	v, ok := l.Benchmarks[m.story].Figures[m.figure]
	return v, ok && (!m.ofLock || !l.Can("lockless"))
}

func (m metric) value(l *comparison.Lock) float64 {
	v, _ := m.of(l)
	return v
}

// text gives the figure, or why there is none.
func (m metric) text(l *comparison.Lock) string {
	v, ok := m.of(l)
	switch run := l.Benchmarks[m.story]; {
	case ok:
		return m.format(v)
	case run.State == comparison.Upheld && l.Can("lockless"):
		return "no lock"
	case run.State == comparison.Upheld:
		return "none"
	default:
		return lookOf(run).Word
	}
}

// barChart has a row for each lock. Places are percentages of its width.
type barChart struct {
	Title, Caption string
	Ticks          []barTick // only on a chart of ranges
	Rows           []barRow
}

type barTick struct {
	At    float64
	Label string
}

type barRow struct {
	Lock, Text, Report string
	Flag               *stateLook // if the run did not uphold everything
	Measured           bool
	From, To           float64
}

func newBarRow(l *comparison.Lock, m metric) barRow {
	run := l.Benchmarks[m.story]
	row := barRow{Lock: lockLabel(l), Text: m.text(l), Report: run.Report}
	if _, row.Measured = m.of(l); row.Measured && run.State != comparison.Upheld {
		row.Flag = new(lookOf(run))
	}
	return row
}

// bars draws a figure from zero. The scale reaches at least as far as full.
func (c *Comparison) bars(title, caption string, m metric, full float64) barChart {
	chart := barChart{Title: title, Caption: caption}
	for _, l := range c.timed() {
		if v, ok := m.of(l); ok {
			full = max(full, v)
		}
	}
	for _, l := range c.timed() {
		row := newBarRow(l, m)
		row.To = 100 * m.value(l) / full
		chart.Rows = append(chart.Rows, row)
	}
	return chart
}

// waits draws the median and the 99th percentile of a run's acquire time, on a log scale that both runs share.
func (c *Comparison) waits(title, story string) barChart {
	least, most := 0.0, 1.0 // powers of ten, in ms
	for _, l := range c.timed() {
		for _, m := range []metric{
			acquireTime(comparison.Low, "p50"), acquireTime(comparison.Low, "p99"), acquireTime(comparison.High, "p50"), acquireTime(comparison.High, "p99"),
		} {
			if v, ok := m.of(l); ok && v > 0 {
				least, most = min(least, math.Floor(math.Log10(v))), max(most, math.Log10(v))
			}
		}
	}
	place := func(power float64) float64 { return 100 * (max(power, least) - least) / (most - least) }
	chart := barChart{Title: title, Caption: "● p50 to ○ p99, on a log scale. Lower is better."}
	for power := least; power <= most; power++ {
		tick := barTick{At: place(power)}
		if int(power)%2 == 0 { // every other one leaves room on a phone
			tick.Label = millisText(math.Pow(10, power))
		}
		chart.Ticks = append(chart.Ticks, tick)
	}
	p50, p99 := acquireTime(story, "p50"), acquireTime(story, "p99")
	for _, l := range c.timed() {
		row := newBarRow(l, p50)
		if row.Measured {
			row.From, row.To = place(math.Log10(p50.value(l))), place(math.Log10(p99.value(l)))
			row.Text += " – " + p99.text(l)
		}
		chart.Rows = append(chart.Rows, row)
	}
	return chart
}

func (c *Comparison) charts() []barChart {
	about := map[string]string{}
	for _, b := range c.Benchmarks {
		about[b.Name] = b.Description
	}
	const rate = "Critical sections a second. "
	return []barChart{
		c.bars("Throughput, low contention", rate+about[comparison.Low], sectionRate(comparison.Low), 1),
		c.bars("Throughput, high contention", rate+about[comparison.High], contendedRate, 1),
		c.waits("Acquire time, low contention", comparison.Low),
		c.waits("Acquire time, high contention", comparison.High),
		c.bars("Takeover after a holder's crash", about[comparison.Takeover]+" Lower is better.", takeoverTime, 1),
		c.bars("Availability under node loss", about[comparison.NodeLoss], uptime, 100),
	}
}
