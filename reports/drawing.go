package reports

import (
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/lockpick/lockpick/checker/history"
)

const (
	plotWidth    = 960 // in pixels, where no script can measure it
	charWidth    = 6.6
	labelPad     = 8
	pixelsPerDot = 6 // with less, the small marks would bury the holds
)

// drawing is a chart at a scale, ready for the template.
type drawing struct {
	*chart
	Marks   []placed
	Crowded bool
	// The times in nanoseconds, for a drawing that zooms.
	Zooms            bool
	View, Everything [2]int64
}

// placed is a mark with its place, in percent of the width. It repeats the mark's
// fields, since a template is slow to find those of an embedded struct.
type placed struct {
	Shape            shape
	Class, Text, Tip string
	Y, Height        int
	X, Width         string
	Hidden           bool
	Fitted           string // as much of a label's text as there is room for
	Times            string // in nanoseconds: its start, its end, and where its box ends
}

// drawTimeline draws everything in focus against real time, opened at the witness.
func (r *Run) drawTimeline() *drawing {
	d := r.digest
	rows := min(len(d.faults.kept), maxFaultRows)
	c := newChart(d, r.allLanes(), rows)
	view := padded(d.whole)
	if d.lead != nil {
		view = padded(extent(d.lead, callsOf(d.lead, d.calls)))
	}
	if !d.short {
		c.drawActivity()
		c.clear(d.detailed)
	}
	c.drawAxis(view)
	c.drawFaults(d.faults.kept, rows)
	c.drawCalls(d.calls)
	if d.lead != nil {
		c.drawWitness(d.refutes, d.lead)
	}
	all := padded(d.whole)
	drawn := c.at(view)
	drawn.Zooms = true
	drawn.View, drawn.Everything = [2]int64{int64(view[0]), int64(view[1])}, [2]int64{int64(all[0]), int64(all[1])}
	return drawn
}

func (r *Run) allLanes() []laneID {
	d := r.digest
	lanes := lanesFor(d, d.calls, d.faults.kept)
	for _, client := range d.clients {
		lanes = append(lanes, laneID{clientGroup, client})
	}
	for _, server := range r.Servers {
		lanes = append(lanes, laneID{nodeGroup, server.Name})
	}
	for id := range d.activity {
		lanes = append(lanes, id)
	}
	return lanes
}

// picture draws the story, step by step. Races are decided in microseconds and
// leases last seconds, so real time would hide the very order that matters.
func (r *Run) picture() *drawing {
	d, s := r.digest, r.story
	rows := min(len(s.faults), maxFaultRows)
	c := newChart(d, lanesFor(d, s.calls, s.faults), rows)
	var knots scale
	for i, l := range s.lines {
		if len(l.moments) > 0 {
			at := interval{l.moments[0], l.moments[0]}
			c.add(mark{at, stem, "tick", axisHeight - 6, c.Bottom() - axisHeight + 6, "", ""},
				mark{at, badge, l.Tone, axisHeight / 2, 0, strconv.Itoa(i + 1), l.Text})
			knots = append(knots, l.moments...)
		}
	}
	c.drawFaults(s.faults, rows)
	c.drawCalls(slices.DeleteFunc(slices.Clone(s.calls), func(c *call) bool { return c.probe && c.outcome == history.OK }))
	if d.lead != nil {
		c.drawWitness(d.refutes, d.lead)
		knots = append(knots, d.lead.From, d.lead.To)
	}
	if len(knots) == 0 {
		knots = scale{d.whole.from}
	}
	slices.Sort(knots)
	knots = slices.Compact(knots)
	last := knots[len(knots)-1] // two steps after it leave room for its label
	return c.at(slices.Concat(scale{knots[0] - 1}, knots, scale{last + 1, last + 2})).still()
}

// overview draws a whole run that has no story to picture.
func (r *Run) overview() *drawing {
	d := r.digest
	rows := min(len(d.faults.kept), maxFaultRows)
	c := newChart(d, r.allLanes(), rows)
	view := padded(d.whole)
	c.drawAxis(view)
	c.drawFaults(d.faults.kept, rows)
	c.drawActivity()
	return c.at(view).still()
}

func (c *chart) at(s scale) *drawing {
	d := &drawing{chart: c}
	shown := 0
	for _, m := range c.marks {
		p := s.put(m, m.to)
		if !p.Hidden && (m.Shape == dot || m.Shape == cross) {
			shown++
		}
		d.Marks = append(d.Marks, p)
	}
	for _, l := range c.labels {
		d.Marks = append(d.Marks, s.put(l.mark, l.room))
	}
	d.Crowded = shown > plotWidth/pixelsPerDot
	return d
}

func (s scale) put(m mark, until time.Duration) placed {
	x := s.place(m.from)
	width := s.place(until) - x
	p := placed{
		Shape: m.Shape, Class: m.Class, Text: m.Text, Tip: m.Tip, Y: m.Y, Height: m.Height,
		X: percent(x), Width: percent(max(width, 0.001)), Hidden: !m.meets(s.extent()),
	}
	p.Times = fmt.Sprintf("%d %d %d", m.from, m.to, until)
	if m.Shape == label {
		p.Fitted = fit(m.Text, width*plotWidth)
	}
	return p
}

// still returns a drawing that will not move, without what is out of sight.
func (d *drawing) still() *drawing {
	shown := slices.DeleteFunc(slices.Clone(d.Marks), func(p placed) bool { return p.Hidden })
	return &drawing{chart: d.chart, Marks: shown, Crowded: d.Crowded}
}

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) + "%" }

// fit cuts a label to its room. A few letters would say nothing, or mislead:
// "wrote 1…" for "wrote 19".
func fit(text string, pixels float64) string {
	room := int((pixels - labelPad) / charWidth)
	if room < min(utf8.RuneCountInString(text), 14) {
		return ""
	}
	return shorten(text, max(room, 1))
}
