package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

const (
	monoWidth  = 7.0 // of a character in a message
	lineHeight = 15
)

// row is an entry, drawn. Its parts are placed from its own top.
type row struct {
	Class, Time, Tip string
	Y, Height        int
	Paths            []path
	Words            []words
	Opening          bool // The page scrolls to it.

	moment timeline.Moment
}

type path struct{ Class, D string }

type words struct {
	Class, Text string
	X, Y        int
}

func (r *row) draw(class, format string, args ...any) {
	r.Paths = append(r.Paths, path{class, fmt.Sprintf(format, args...)})
}

func (r *row) cross(class string, x, y int) { r.draw("cross "+class, "M%d %dl8 8m0-8l-8 8", x-4, y-4) }
func (r *row) dot(class string, x, y int) {
	r.draw("spot "+class, "M%d %da3.5 3.5 0 1 0 .01 0z", x, y-3)
}

// head draws the tip of an arrow that points right for a direction of 1, and left for -1.
func (r *row) head(class string, x, y, direction int) {
	r.draw("head "+class, "M%d %dl%d -3.5v7z", x, y, -8*direction)
}

// write adds a line of words to the row.
func (r *row) write(class, text string, x int) {
	r.Height += lineHeight
	r.Words = append(r.Words, words{class, text, x, r.Height - 2})
}

// room is how many characters of a message fit into the gap.
func (g *diagram) room() int { return int(float64(g.right-g.left) / monoWidth) }

func (g *diagram) rowOf(e, before *entry) *row {
	r := &row{Class: string(e.kind), Y: g.Height, Time: instant(e.Time), moment: e.Moment, Opening: e.kind == witnessKind}
	if e.vital && e.exchange != nil {
		r.Class += " telling"
	}
	switch e.kind {
	case requestKind:
		g.drawRequest(r, e)
	case replyKind:
		g.drawReply(r, e, before == e.request)
	case pushKind:
		g.writeMessage(r, e, "unasked")
		g.drawReturn(r, e)
	case routineKind:
		g.drawRoutine(r, e)
	case callKind:
		g.drawCall(r, e)
	default:
		g.drawBanner(r, e)
	}
	if n := len(e.repeats); n > 0 && e.kind != gapKind {
		r.Tip += fmt.Sprintf("\n%s in all, the last at %s", times(int64(n+1)), instant(e.repeats[n-1].Time))
	}
	return r
}

// who names the clients of an entry, where its lane does not.
func (g *diagram) who(e *entry) string {
	name := shorten(e.client, maxName/2)
	if slices.ContainsFunc(e.repeats, func(o *entry) bool { return o.client != e.client }) {
		name += " and others"
	}
	return name
}

// writeMessage writes a command's text in one or two lines, with a tag and its count at the right.
func (g *diagram) writeMessage(r *row, e *entry, tag string) {
	text := e.exchange[0].text()
	if g.clients.lane(e.client) != e.client {
		tag = strings.TrimSuffix(g.who(e)+", "+tag, ", ")
	}
	r.Height, r.Tip = 4, e.exchange.whole()
	room := max(g.room()-cells(tag+e.times())-2, 16)
	lines := wrap(text, room)
	for n := 2 * room; len(lines) > 2; n -= 4 {
		lines = wrap(abridge(text, n), room)
	}
	for _, line := range lines {
		r.write("message", line, g.left)
	}
	r.Words = append(r.Words, words{"end", tag, g.right - int(monoWidth*float64(cells(e.times()))), r.Height - 2})
	if len(e.repeats) > 0 {
		r.Words = append(r.Words, words{"end count", e.times(), g.right, r.Height - 2})
	}
	r.Height += 7
}

func (g *diagram) drawRequest(r *row, e *entry) {
	g.writeMessage(r, e, e.exchange[0].call())
	y, end := r.Height-4, 0
	for _, c := range e.exchange {
		x := g.nodes.place(c.Node)
		switch {
		case c.Error == history.RequestLost:
			x -= 12
			r.cross("lost", x, y)
		case c.Error == history.Injected:
			x -= 12
			r.dot("injected", x, y)
		case c.held && (c.struck == nil || !c.struck.AtReply):
			r.head("held", x, y, 1)
		default:
			r.head("", x, y, 1)
		}
		end = max(end, x)
	}
	class := ""
	if c := e.exchange[0]; len(e.exchange) == 1 && (c.Error == history.RequestLost || c.held && c.struck != nil && !c.struck.AtReply) {
		class = c.fate()
	}
	r.draw("arrow "+class, "M%d %dH%d", g.clients.place(e.client), y, end)
	r.dot("sender", g.clients.place(e.client), y)
	if silent := e.exchange.where(func(c *command) bool { return !c.replied() && c.Outcome != history.OK }); len(silent) > 0 {
		r.write("answer lost", shorten(g.answers(silent, e), g.room()), g.left)
		r.Height += 3
	}
}

// answers names the nodes unless they are all those that were asked.
func (g *diagram) answers(x exchange, request *entry) string {
	text := x.answers(g.room())
	if len(x) < len(request.exchange) && !strings.HasPrefix(text, shorten(x.byNode()[0].Node, maxName)) {
		text = x.nodes() + ": " + text
	}
	return text
}

func (g *diagram) drawReply(r *row, e *entry, prompt bool) {
	text := g.answers(e.exchange, e.request)
	if prompt && e.Moment == e.request.Moment {
		r.Time = ""
	}
	r.write("answer "+e.exchange.fate(), shorten(text, max(g.room()-16, 16)), g.left)
	if !prompt {
		r.Words = append(r.Words, words{"end", "reply to " + shorten(e.exchange[0].Name, 12), g.right, r.Height - 2})
	}
	for _, c := range e.exchange {
		if len(e.request.exchange) > 1 && g.nodes.lane(c.Node) == c.Node {
			r.Words = append(r.Words, words{"each " + c.fate(), shorten(c.Reply, 6), g.nodes.place(c.Node), r.Height - 4})
		}
	}
	r.Height, r.Tip = r.Height+7, e.exchange.whole()
	g.drawReturn(r, e)
}

// fate is that of the commands, if they share one.
func (x exchange) fate() string {
	if slices.ContainsFunc(x, func(c *command) bool { return c.fate() != x[0].fate() }) {
		return ""
	}
	return x[0].fate()
}

// drawReturn draws the arrow of a reply or a push, at the foot of its row.
func (g *diagram) drawReturn(r *row, e *entry) {
	y, start, end, fate := r.Height-4, 0, g.clients.place(e.client)+5, e.exchange.fate()
	for _, c := range e.exchange {
		x := g.nodes.place(c.Node)
		if c.Error == history.Injected {
			x -= 12
		}
		r.dot(c.fate(), x, y)
		start = max(start, x)
	}
	if fate == "lost" {
		end += 6
		r.cross(fate, end, y)
	} else {
		r.head(fate, end, y, -1)
	}
	r.draw("arrow "+fate, "M%d %dH%d", start, y, end)
}

// drawRoutine draws all of a client's handshakes and heartbeats since anything happened as one faint line.
func (g *diagram) drawRoutine(r *row, e *entry) {
	var names []string
	n, end := 0, 0
	for _, o := range append([]*entry{e}, e.repeats...) {
		for _, c := range o.exchange {
			if name := shorten(c.Name, maxName); len(names) < 5 && !slices.Contains(names, name) {
				names = append(names, name)
			}
			n, end = n+1, max(end, g.nodes.place(c.Node))
		}
	}
	r.write("", shorten("routine: "+strings.Join(names, ", "), g.room()), g.left)
	if n > 1 {
		r.Words = append(r.Words, words{"end", fmt.Sprint("× ", n), g.right, r.Height - 2})
	}
	r.Height, r.Tip = r.Height+5, "Handshakes and heartbeats. The first:\n"+e.exchange.whole()
	r.draw("arrow", "M%d %dH%d", g.clients.place(e.client), r.Height-3, end)
}

func (g *diagram) drawCall(r *row, e *entry) {
	c, x := e.call, g.clients.place(e.client)
	class := "lock"
	if onStore(c) {
		class = "store"
	}
	r.Height, r.Tip = 3, clean(g.who(e)+" "+e.text+aside(c.err))+"\n"+where(c)
	r.write(class, shorten(g.who(e)+" "+e.text+e.times(), (diagramWidth-g.left)*10/66), g.left)
	if r.Height += 4; c.outcome != history.OK && c.f != history.Init && e.Moment == c.answered() {
		r.cross("", x, r.Height/2)
	} else {
		r.dot(class, x, r.Height/2)
	}
}

// drawBanner writes a fault, a witness or a gap across the lanes.
func (g *diagram) drawBanner(r *row, e *entry) {
	const most = 3
	r.Height, r.Tip = 5, e.text
	if e.kind == gapKind {
		r.Time = ""
	}
	lines := wrap(e.text, (diagramWidth-g.left)*10/68)
	for _, line := range lines[:min(len(lines), most)] {
		r.write("", line, g.left)
	}
	r.Height += 7
	r.draw("banner", "M%d 3H%dV%dH%dz", timeGutter, diagramWidth, r.Height-3, timeGutter)
}
