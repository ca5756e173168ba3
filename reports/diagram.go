package reports

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// Limits, and lengths in pixels.
const (
	pageRows, sheetRows          = 400, 48
	maxClientLanes, maxNodeLanes = 5, 7 // Any more share one lane.

	diagramWidth = 1000
	timeGutter   = 58
	laneWidth    = 46
	headHeight   = 30
)

// diagram shows the messages between clients, on the left, and nodes, on the right. Time runs
// down, a row for each entry, and the words stand in the gap between the two sides.
type diagram struct {
	Width, Height int
	Lanes         []diagramLane
	Bands         []band
	Rows          []*row
	Partial       bool // Some commands or rows are left out.

	clients, nodes side
	left, right    int // the ends of the gap
}

type diagramLane struct {
	Name, Tip, Class string
	X                int
}

// band is a hold, a fault or a witness, drawn behind the rows for as long as it lasted.
type band struct {
	Class               string
	X, Y, Width, Height int
}

// side is the lanes of the clients, or of the nodes.
type side struct {
	names []string
	x     int // of the first
}

// sideOf gives lanes to the first few of some names, which may repeat.
func sideOf(names []string, limit int) side {
	var s side
	for _, name := range names {
		if !slices.Contains(s.names, name) {
			if s.names = append(s.names, name); len(s.names) > limit+1 {
				return side{names: append(slices.SortedFunc(slices.Values(s.names[:limit]), byName), othersLane.name)}
			}
		}
	}
	slices.SortFunc(s.names, byName)
	return s
}

func (s side) lane(name string) string {
	if slices.Contains(s.names, name) {
		return name
	}
	return othersLane.name
}

func (s side) place(name string) int {
	if i := slices.Index(s.names, name); i >= 0 {
		return s.x + i*laneWidth
	}
	return s.x + (len(s.names)-1)*laneWidth
}

func (s side) head(name, class string) diagramLane {
	fits := 5
	if name == othersLane.name {
		fits = len(name)
	}
	return diagramLane{shorten(name, fits), shorten(name, maxText), class, s.place(name)}
}

// parties names the clients and the nodes, those nearest to the witness first.
func (d *digest) parties() (clients, nodes []string) {
	var at time.Duration
	if d.lead != nil {
		at, clients = d.lead.From, slices.Clone(d.lead.Clients)
	}
	for _, c := range slices.SortedStableFunc(slices.Values(d.commands.kept), func(a, b *command) int {
		return cmp.Compare((a.Sent.Time - at).Abs(), (b.Sent.Time - at).Abs())
	}) {
		clients, nodes = append(clients, c.sender()), append(nodes, c.Node)
	}
	for _, c := range slices.Concat(d.calls, d.operations) {
		clients = append(clients, c.client)
	}
	for _, op := range d.app.operations {
		clients = append(clients, op.Client)
	}
	for _, f := range d.faults.kept {
		nodes = append(nodes, f.Nodes...)
	}
	return clients, nodes
}

// drawDiagrams draws one for the page and a shorter one for the SVG file, unless the history has no commands.
func (r *Run) drawDiagrams() (page, sheet *diagram) {
	d := r.digest
	if len(d.commands.kept) == 0 {
		return nil, nil
	}
	clients, nodes := d.parties()
	blank := diagram{Width: diagramWidth, clients: sideOf(clients, maxClientLanes), nodes: sideOf(nodes, maxNodeLanes)}
	blank.placeLanes()
	entries := d.entries(blank.clients.lane)
	return blank.with(d, entries, pageRows), blank.with(d, entries, sheetRows)
}

func (g *diagram) placeLanes() {
	const margin = 22
	g.clients.x, g.nodes.x = timeGutter+laneWidth/2, diagramWidth-len(g.nodes.names)*laneWidth+laneWidth/2-4
	g.left, g.right = g.clients.x+(len(g.clients.names)-1)*laneWidth+margin, g.nodes.x-margin-8
	for _, name := range g.clients.names {
		g.Lanes = append(g.Lanes, g.clients.head(name, "client"))
	}
	for _, name := range g.nodes.names {
		g.Lanes = append(g.Lanes, g.nodes.head(name, "node"))
	}
}

// with returns a copy of a blank diagram that has up to so many of the entries.
func (g *diagram) with(d *digest, entries []*entry, limit int) *diagram {
	g = new(*g)
	g.Height, g.Partial = 6, d.commands.gaps || !d.short || len(entries) > limit
	var before *entry
	for _, e := range around(entries, limit) {
		r := g.rowOf(e, before)
		g.Rows, g.Height, before = append(g.Rows, r), g.Height+r.Height, e
	}
	g.Height += 6
	g.drawBands(d)
	return g
}

// at returns how far down a moment lies: at its own row, or else just above the next.
func (g *diagram) at(m timeline.Moment) int {
	i, found := slices.BinarySearchFunc(g.Rows, m, func(r *row, m timeline.Moment) int { return r.moment.Compare(m) })
	switch {
	case i == len(g.Rows):
		return g.Height - 6
	case found && g.Rows[i].Opening:
		return g.Rows[i].Y + 3
	case found:
		return g.Rows[i].Y + g.Rows[i].Height/2
	}
	return g.Rows[i].Y
}

func (g *diagram) band(class string, x, width int, from, to timeline.Moment) {
	if top, bottom := g.at(from), g.at(to); bottom > top {
		g.Bands = append(g.Bands, band{class, x - width/2, top, width, bottom - top})
	}
}

// after is the moment that follows all events of one time.
func after(t time.Duration) timeline.Moment { return timeline.Moment{Line: math.MaxInt64, Time: t} }

func (g *diagram) drawBands(d *digest) {
	const holdWidth, faultWidth = 10, 24
	for _, f := range d.faults.kept {
		end := f.Healed
		if f.to != end.Time {
			end = after(f.to)
		}
		for s, names := range map[*side][]string{&g.clients: f.Clients, &g.nodes: f.Nodes} {
			for _, name := range s.names {
				if !f.instant && slices.Contains(names, name) {
					g.band("touched", s.place(name), faultWidth, f.Began, end)
				}
			}
		}
	}
	slices.SortStableFunc(g.Bands, func(a, b band) int { return a.X - b.X })
	if w := d.lead; w != nil && len(d.app.invariants) == 0 { // An invariant is about the whole run.
		_, class := witnessLabel(d.refutes, w)
		width := len(g.clients.names)*laneWidth - laneWidth/3
		g.band(class, timeGutter+len(g.clients.names)*laneWidth/2, width, after(w.From), after(w.To))
	}
	for _, c := range d.calls {
		if c.f == granted && !d.tally.lockless && slices.Contains(g.clients.names, c.client) && (d.witnessed(c) || d.amongCommands(c)) {
			g.band("granted", g.clients.place(c.client), holdWidth, c.sent(), c.answered())
			g.band("hold", g.clients.place(c.client), holdWidth, c.sent(), after(c.heldUntil))
		}
	}
}

// Caption says how to read the diagram.
func (g *diagram) Caption() string {
	text := "Time runs down, in order but not to scale. Solid arrows are commands and dashed ones replies; a red cross is a lost message, and amber a fault's work. " +
		"“×\u00a037” counts repeats from that row on."
	if slices.ContainsFunc(g.Bands, func(b band) bool { return b.Class == "granted" }) {
		text += " A blue bar is a grant, solid while the hold is certain."
	}
	if slices.ContainsFunc(g.Rows, func(r *row) bool { return r.Opening }) {
		text += " The commands in bold explain the witness."
	}
	if g.Partial {
		text += " Only part of the run is shown."
	}
	return text
}
