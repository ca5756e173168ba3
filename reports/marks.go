package reports

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

// drawFaults puts each fault on a row, with its words running on to the next
// fault of that row, and shades the lanes that it touches.
func (c *chart) drawFaults(faults []*fault, rows int) {
	for i, f := range faults {
		y := c.byID[faultLane].Y + 4 + i%rows*rowHeight
		room := forever
		if i+rows < len(faults) {
			room = faults[i+rows].from
		}
		c.add(f.markOn(lane{Y: y + 1, Height: rowHeight - 2}, "fault", f.tip()))
		c.label(f.interval, room, "fault", y, rowHeight, f.label())
		for _, l := range c.touchedBy(f) {
			c.add(f.markOn(l, "touched", f.label()))
		}
	}
}

func (f *fault) tip() string { return sentence(f.told()) + "\n" + when(f.interval) }

// markOn gives a fault's band on a lane, or a dot for a fault that took no time.
func (f *fault) markOn(l lane, class, tip string) mark {
	if f.instant {
		return mark{interval{f.from, f.from}, dot, "fault", l.Y + l.Height/2, 0, "", tip}
	}
	return mark{f.interval, bar, class, l.Y + 1, l.Height - 2, "", tip}
}

func (c *chart) touchedBy(f *fault) []lane {
	var lanes []lane
	for group, names := range [][]string{nodeGroup: f.Nodes, clientGroup: f.Clients} {
		for _, name := range names {
			if l, ok := c.byID[laneID{group, name}]; ok {
				lanes = append(lanes, l)
			}
		}
	}
	return lanes
}

// drawActivity summarises each lane as a histogram over the whole run.
func (c *chart) drawActivity() {
	d := c.digest
	for _, id := range slices.SortedFunc(maps.Keys(d.activity), byLane) {
		l, counts, width, noun := c.byID[id], d.activity[id].samples, d.activity[id].width, "grant"
		if id == storeLane {
			noun = "write"
		}
		most := slices.Max(counts[:])
		for i, n := range counts {
			if n == 0 {
				continue
			}
			from := d.whole.from + time.Duration(i)*width
			height := max(2, (l.Height-barInset)*int(n)/int(most))
			tip := count(int(n), noun) + " in " + duration(width)
			bucket := interval{from, min(from+width, d.whole.to)}
			c.add(mark{bucket, bar, "activity " + noun + "s", l.Y + l.Height - 1 - height, height, "", tip})
		}
	}
}

// clear paints over the summary where the calls themselves will be drawn.
func (c *chart) clear(stretches []interval) {
	for _, stretch := range stretches {
		for _, l := range c.Lanes {
			c.add(mark{stretch, bar, "detailed", l.Y + 1, l.Height - 2, "", ""})
		}
	}
}

// drawCalls draws bars first, so that none hides a small mark.
func (c *chart) drawCalls(calls []*call) {
	var stored []*call
	for _, call := range calls {
		switch {
		case call.f == granted:
			c.drawGrant(call)
		case call.f == history.Acquire:
			c.drawWait(call)
		case onStore(call):
			stored = append(stored, call)
		}
	}
	for i, call := range stored {
		room := forever
		if i+storeRows < len(stored) {
			room = stored[i+storeRows].to
		}
		c.drawStoreCall(call, i%storeRows, room)
	}
	for _, call := range calls {
		if call.f != granted && !onStore(call) {
			c.drawAnswer(call)
		}
	}
}

func (c *chart) laneOf(call *call) lane { return c.byID[c.digest.laneOf(call.client)] }

func (c *chart) drawGrant(g *call) {
	l := c.laneOf(g)
	y, height := l.Y+barInset, l.Height-2*barInset
	hold := interval{g.from, g.heldUntil}
	who := shorten(g.client, maxName)
	c.add(mark{g.interval, bar, "granted", y, height, "",
		fmt.Sprintf("%s had been granted the lock and had not called release\n%s", who, where(g))})
	if hold.to > hold.from {
		c.add(mark{hold, bar, "hold", y, height, "",
			fmt.Sprintf("%s claimed the lock without a break for %s\n%s", who, duration(hold.to-hold.from), where(g))})
	}
	if g.token != "" {
		c.label(g.interval, g.to, "hold", y, height, "token "+g.token+g.purpose)
	} else {
		c.label(hold, hold.to, "hold", y, height, "holds"+g.purpose)
	}
}

func (c *chart) drawWait(call *call) {
	l := c.laneOf(call)
	c.add(mark{call.interval, bar, "wait", l.Y + l.Height/2 - 2, 4, "", c.tip(call)})
}

// drawAnswer marks how a call on the lock came out, on the top edge of its bar.
func (c *chart) drawAnswer(call *call) {
	l := c.laneOf(call)
	m := mark{interval{call.to, call.to}, dot, "answer", l.Y + barInset, 0, "", c.tip(call)}
	switch {
	case call.f == history.Acquire && call.outcome == history.OK, call.f == history.Init:
		return
	case call.f == history.Acquire:
		m.Shape, m.Class, m.Y = cross, "refused", l.Y+l.Height/2
	case call.outcome != history.OK:
		m.Shape, m.Class = cross, "lost"
	}
	if call.f == history.Release {
		m.interval = interval{call.from, call.from} // calling it ends the claim
	}
	c.add(m)
}

func (c *chart) drawStoreCall(call *call, row int, room time.Duration) {
	at := interval{call.to, call.to}
	top := c.byID[storeLane].Y + 5 + row*rowHeight
	y, client := top+rowHeight/2, c.laneOf(call)
	glyph, class := dot, "write"
	switch {
	case call.outcome == history.Fail || call.duplicate:
		glyph, class = cross, "rejected"
	case call.outcome != history.OK:
		class = "unknown"
	case call.f == history.Read:
		class = "read"
	}
	from := client.Y + client.Height - barInset
	c.add(mark{at, stem, class, from, y - from, "", ""},
		mark{at, glyph, class, y, 0, "", c.tip(call)})
	c.label(at, room, class, top, rowHeight, storeLabel(call))
}

// drawWitness frames the violation across the clients' lanes and names it below.
func (c *chart) drawWitness(p checker.Property, w *checker.Witness) {
	top := c.Bottom()
	for id, l := range c.byID {
		if id.group >= clientGroup {
			top = min(top, l.Y)
		}
	}
	text, class := witnessLabel(p, w)
	during := interval{w.From, w.To}
	c.add(mark{during, bar, class, top, c.Bottom() - top, "", ""})
	c.label(during, forever, class, c.Bottom(), footHeight-2, text)
	if w.To > w.From {
		return
	}
	// A frame of no width is easy to miss, so an instant gets a line, and a mark on each of its clients.
	c.add(mark{during, stem, class, top, c.Bottom() - top + footHeight/2, "", ""})
	for _, client := range w.Clients {
		if l, ok := c.byID[laneID{clientGroup, client}]; ok {
			c.add(mark{during, badge, class, l.Y + l.Height/2, 0, "!", clean(w.Summary)})
		}
	}
}

func (c *chart) tip(call *call) string {
	text := wording{operation: c.digest.tally.operation}.phrase(call) + aside(call.err)
	if call.probe && call.outcome == history.OK {
		text += " (a probe by the runner)"
	}
	return fmt.Sprintf("%s %s\n%s", shorten(call.client, maxName), text, where(call))
}

// where places a call in time and in the history.
func where(c *call) string {
	s := fmt.Sprintf("%s, line %d", when(c.interval), c.firstLine)
	if c.key != "" {
		s += ", key " + shorten(c.key, maxName)
	}
	if c.grant != "" {
		s += ", grant " + shorten(c.grant, maxName)
	}
	return s
}

func when(i interval) string { return "at " + instant(i.from) + " for " + duration(i.to-i.from) }
