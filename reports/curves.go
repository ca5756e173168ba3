package reports

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/checker/history"
)

var (
	stockLane   = laneID{curveGroup, "stock"}
	latencyLane = laneID{curveGroup, "acquire"}
)

// curves draws the stock and the time to acquire over the whole run, on top of
// its faults. It is nil for a run that has neither.
func (r *Run) curves() *drawing {
	d := r.digest
	var lanes []laneID
	if d.hasStock() {
		lanes = append(lanes, stockLane)
	}
	if d.tally.grants > 0 {
		lanes = append(lanes, latencyLane)
	}
	if len(lanes) == 0 {
		return nil
	}
	c := newChart(d, lanes, 0)
	view := padded(d.whole)
	c.drawAxis(view)
	for _, f := range d.faults.kept {
		band := mark{f.interval, bar, "touched", axisHeight, c.Bottom() - axisHeight, "", f.tip()}
		if f.instant {
			band.to = band.from
		}
		c.add(band)
	}
	if d.hasStock() {
		c.drawStock()
	}
	if d.tally.grants > 0 {
		c.drawLatency()
	}
	return c.at(view).still()
}

func (d *digest) hasStock() bool {
	return d.tally.operation == history.Purchase && len(d.trends.records) > 0
}

// rangeOf names the ends of a lane's vertical axis, and gives the height of a value on it.
func (c *chart) rangeOf(id laneID, low, high float64, lowText, highText string) func(float64) int {
	l := c.byID[id]
	i := slices.Index(c.Lanes, l)
	c.Lanes[i].Low, c.Lanes[i].High = lowText, highText
	return func(v float64) int {
		share := (v - low) / max(high-low, 1e-9)
		return l.Y + l.Height - curveInset - int(share*float64(l.Height-2*curveInset))
	}
}

// drawStock draws what the store held over what the confirmed sales leave. The
// two part where an update is lost.
func (c *chart) drawStock() {
	t := &c.digest.trends
	steps := []sample{{changed: c.digest.whole.from, stock: t.opening}}
	low, high := t.opening, t.opening
	for _, s := range t.samples {
		if s.changed > 0 {
			steps = append(steps, s)
			low, high = min(low, s.stock, t.opening-s.sold), max(high, s.stock)
		}
	}
	high = max(high, low+1)
	y := c.rangeOf(stockLane, float64(low), float64(high), humanize.Comma(low), humanize.Comma(high))
	c.drawSteps(steps, "owed", func(s sample) int { return y(float64(t.opening - s.sold)) })
	c.drawSteps(steps, "stock", func(s sample) int { return y(float64(s.stock)) })
}

func (c *chart) drawSteps(steps []sample, class string, y func(sample) int) {
	for i, s := range steps {
		until := c.digest.whole.to
		if i+1 < len(steps) {
			next := steps[i+1]
			until = next.changed
			if top, bottom := min(y(s), y(next)), max(y(s), y(next)); top < bottom {
				c.add(mark{interval{until, until}, stem, class, top, bottom - top, "", ""})
			}
		}
		tip := fmt.Sprintf("stock %s, with %s confirmed\nat %s", humanize.Comma(s.stock), count(s.sold, "sale"), instant(s.changed))
		c.add(mark{interval{s.changed, until}, bar, class, y(s) - 1, 2, "", tip})
	}
}

// drawLatency uses a logarithmic axis: a fault makes a wait a thousand times longer.
func (c *chart) drawLatency() {
	samples := slices.DeleteFunc(slices.Clone(c.digest.trends.samples[:]), func(s sample) bool { return s.grants == 0 })
	log := func(d time.Duration) float64 { return math.Log10(float64(max(d, time.Microsecond))) }
	low, high := math.Inf(1), 0.0
	for _, s := range samples {
		low, high = min(low, math.Floor(log(s.mean()))), max(high, math.Floor(log(s.slowest))+1)
	}
	y := c.rangeOf(latencyLane, low, high, duration(time.Duration(math.Pow10(int(low)))), duration(time.Duration(math.Pow10(int(high)))))
	for _, s := range samples {
		at, top, mean := interval{s.granted, s.granted}, y(log(s.slowest)), y(log(s.mean()))
		tip := "granted after " + duration(s.slowest)
		if s.grants > 1 {
			tip = fmt.Sprintf("%s: slowest %s, mean %s", count(s.grants, "grant"), duration(s.slowest), duration(s.mean()))
			c.add(mark{at, stem, "latency", top, mean - top, "", ""})
		}
		c.add(mark{at, dot, "latency", top, 0, "", tip + "\nat " + instant(s.granted)})
	}
}

func (s sample) mean() time.Duration { return s.total / time.Duration(s.grants) }
