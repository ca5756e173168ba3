package reports

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// forever is the end of a label that may run on to the edge of its chart.
const forever time.Duration = math.MaxInt64

// ticks is how many the axis has. The page moves them but makes no more.
const ticks = 11

// scale is a rising list of two or more times, which lie evenly across a chart.
// With two it is linear; with more it gives a microsecond between two steps as
// much room as a second.
type scale []time.Duration

// place gives the share of the chart's width that lies before t.
func (s scale) place(t time.Duration) float64 {
	i, _ := slices.BinarySearch(s, t)
	switch i {
	case 0:
		return 0
	case len(s):
		return 1
	}
	within := float64(t-s[i-1]) / float64(s[i]-s[i-1])
	return (float64(i-1) + within) / float64(len(s)-1)
}

func (s scale) extent() interval { return interval{s[0], s[len(s)-1]} }

// padded widens a stretch so that nothing lies on the edge of the chart.
func padded(i interval) scale {
	margin := max((i.to-i.from)/20, 10*time.Microsecond)
	return scale{i.from - margin, i.to + 2*margin}
}

// drawAxis marks round times across a linear scale.
func (c *chart) drawAxis(s scale) {
	exponent := math.Ceil(math.Log10(float64(s[1]-s[0]) / (ticks - 1)))
	step := time.Duration(math.Pow(10, exponent))
	decimals := 9 - int(exponent)
	for _, parts := range []time.Duration{5, 2} {
		if step/parts*(ticks-1) >= s[1]-s[0] {
			step, decimals = step/parts, decimals+1
			break
		}
	}
	first := max(0, (s[0]+step-1)/step*step)
	for i := range time.Duration(ticks) {
		t := first + i*step
		text := strconv.FormatFloat(t.Seconds(), 'f', max(decimals, 0), 64) + "s"
		c.add(mark{interval{t, t}, stem, "tick", 8, c.Bottom() - 8, "", ""})
		c.label(interval{t, t}, t+step, "tick", 6, rowHeight, text)
	}
}
