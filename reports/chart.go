package reports

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// laneID names a lane. Lanes are drawn in the order of their groups.
type laneID struct {
	group int
	name  string
}

func byLane(a, b laneID) int { return cmp.Or(a.group-b.group, byName(a.name, b.name)) }

const (
	faultGroup = iota
	nodeGroup
	clientGroup
	othersGroup
	storeGroup
	curveGroup
)

var (
	faultLane  = laneID{faultGroup, "faults"}
	othersLane = laneID{othersGroup, "others"}
	storeLane  = laneID{storeGroup, "store"}
)

// Heights, in pixels.
const (
	axisHeight   = 30
	rowHeight    = 20 // of a fault's or a store call's row, and of a node's lane
	clientHeight = 42
	curveHeight  = 130
	curveInset   = 14
	barInset     = 9
	footHeight   = 24
	storeRows    = 2
	maxFaultRows = 4
	maxNodes     = 16
)

// shape is one of the things that the template can draw.
type shape string

const (
	bar   shape = "bar"
	label shape = "label"
	dot   shape = "dot"
	cross shape = "cross"
	stem  shape = "stem"
	badge shape = "badge"
)

// mark is one shape. Across the chart it has only times, which a scale turns
// into places: so the page can zoom by moving marks, and never has to draw.
type mark struct {
	interval
	Shape     shape
	Class     string
	Y, Height int
	Text, Tip string
}

// caption is a label, which shows while the thing that it names is in view and
// may run on until the time that its room ends.
type caption struct {
	mark
	room time.Duration
}

type lane struct {
	Name, Tip string
	Low, High string // the ends of its vertical axis, if it has one
	Y, Height int
}

// chart is a set of lanes with marks on them, from the back to the front.
type chart struct {
	Lanes  []lane
	Height int
	marks  []mark
	labels []caption
	byID   map[laneID]lane
	digest *digest
}

func newChart(d *digest, lanes []laneID, faultRows int) *chart {
	c := &chart{Height: axisHeight, byID: map[laneID]lane{}, digest: d}
	slices.SortFunc(lanes, byLane)
	heights := map[int]int{
		faultGroup: faultRows*rowHeight + 8, nodeGroup: rowHeight,
		clientGroup: clientHeight, othersGroup: clientHeight, storeGroup: storeRows*rowHeight + 10,
		curveGroup: curveHeight,
	}
	nodes := 0
	for _, id := range slices.Compact(lanes) {
		if id.group == nodeGroup {
			if nodes++; nodes > maxNodes {
				continue
			}
		}
		l := lane{Name: shorten(id.name, 8), Tip: shorten(id.name, maxText), Y: c.Height, Height: heights[id.group]}
		c.Lanes, c.byID[id] = append(c.Lanes, l), l
		c.Height += l.Height
	}
	c.Height += footHeight
	return c
}

// lanesFor names the lanes that some calls and faults need.
func lanesFor(d *digest, calls []*call, faults []*fault) []laneID {
	var lanes []laneID
	for _, c := range calls {
		lanes = append(lanes, d.laneOf(c.client))
		if onStore(c) {
			lanes = append(lanes, storeLane)
		}
	}
	for _, f := range faults {
		lanes = append(lanes, faultLane)
		for _, node := range f.Nodes {
			lanes = append(lanes, laneID{nodeGroup, node})
		}
	}
	return lanes
}

func onStore(c *call) bool {
	return slices.Contains([]history.Func{history.Read, history.Write, history.Apply, history.Commit, history.Borrow, history.Return}, c.f)
}

func (c *chart) add(marks ...mark) { c.marks = append(c.marks, marks...) }

func (c *chart) label(of interval, room time.Duration, class string, y, height int, text string) {
	c.labels = append(c.labels, caption{mark{of, label, class, y, height, text, ""}, room})
}

// Bottom is where the last lane ends.
func (c *chart) Bottom() int { return c.Height - footHeight }
