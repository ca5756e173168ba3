package reports

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// entryKind is also the class of an entry's row.
type entryKind string

const (
	requestKind entryKind = "request"
	replyKind   entryKind = "reply"
	pushKind    entryKind = "push"
	routineKind entryKind = "routine"
	callKind    entryKind = "call"
	faultKind   entryKind = "fault"
	witnessKind entryKind = "violation"
	gapKind     entryKind = "gap"
)

// entry is one row of the message diagram.
type entry struct {
	timeline.Moment
	kind     entryKind
	client   string
	exchange exchange
	request  *entry // of a reply
	call     *call
	text     string // of all but a message
	vital    bool   // The diagram keeps the rows around it.

	pattern string   // Entries that share one may be folded.
	repeats []*entry // those that were folded into it
}

func entriesByMoment(a, b *entry) int { return a.Compare(b.Moment) }

// times gives " × 37" for an entry that stands for so many.
func (e *entry) times() string {
	if len(e.repeats) == 0 {
		return ""
	}
	return " × " + humanize.Comma(int64(len(e.repeats)+1))
}

// requestEntry may be folded with others of the same lane.
func requestEntry(x exchange, lane string) *entry {
	c := x[0]
	e := &entry{Moment: c.Sent, kind: requestKind, client: c.sender(), exchange: x}
	e.vital = slices.ContainsFunc(x, func(c *command) bool { return c.telling })
	if c.routine() {
		e.kind, e.pattern = routineKind, lane
		return e
	}
	if c.Push {
		e.kind = pushKind
	}
	if x.struck() {
		return e
	}
	e.pattern = lane + "\n" + x.pattern()
	// Commands of different calls are repeats only if those calls were in vain.
	if call := c.during; call != nil && call.Outcome == history.OK && lane != othersLane.name {
		e.pattern += fmt.Sprint("\n", call.Sent.Line)
	}
	return e
}

// fold counts polls and heartbeats into their first, even when those of several clients interleave.
// Whatever does not recur ends the count, so that nothing seems to come before what caused it.
func fold(entries []*entry) (folded []*entry) {
	const recurring = 3
	for len(entries) > 0 {
		n, counts := 0, map[string]int{}
		for ; n < len(entries) && entries[n].pattern != ""; n++ {
			counts[entries[n].pattern]++
		}
		n = min(n+1, len(entries))
		first := map[string]*entry{}
		for _, e := range entries[:n] {
			if into := first[e.pattern]; into != nil {
				into.repeats, into.vital = append(into.repeats, e), into.vital || e.vital
				continue
			}
			if folded = append(folded, e); counts[e.pattern] >= recurring || e.kind == routineKind || e.kind == gapKind {
				first[e.pattern] = e
			} else {
				maps.DeleteFunc(first, func(_ string, e *entry) bool { return e.kind != routineKind })
			}
		}
		entries = entries[n:]
	}
	return folded
}

// entries gives the rows of the whole diagram, in order.
func (d *digest) entries(laneOf func(client string) string) []*entry {
	entries := slices.Concat(d.callEntries(laneOf), d.faultEntries(), d.witnessEntries(), d.app.entries())
	var breaks []timeline.Moment
	for _, e := range entries {
		if e.pattern == "" {
			breaks = append(breaks, e.Moment)
		}
	}
	slices.SortFunc(breaks, timeline.Moment.Compare)
	apart := func(a, b timeline.Moment) bool {
		i, _ := slices.BinarySearchFunc(breaks, a, timeline.Moment.Compare)
		return i < len(breaks) && breaks[i].Compare(b) < 0
	}
	for _, c := range d.commands.kept {
		if c.afterGap {
			entries = append(entries, &entry{Moment: c.Sent, kind: gapKind, text: "some commands are left out", pattern: string(gapKind) + "\n"})
		}
	}
	for _, x := range exchangesOf(d.commands.kept, apart) {
		e := requestEntry(x, laneOf(x[0].sender()))
		if e.kind == requestKind && slices.ContainsFunc(x, func(c *command) bool { return c.replied() && apart(c.Sent, c.Ended) }) {
			e.pattern += "\nlate" // Its reply belongs after what happened meanwhile.
		}
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, entriesByMoment)
	return withReplies(fold(entries), apart)
}

// withReplies adds the replies where they came. Those of a fan-out that came together share a row.
func withReplies(entries []*entry, apart func(a, b timeline.Moment) bool) []*entry {
	var replies []*entry
	for i, e := range entries {
		if e.kind != requestKind {
			continue
		}
		// Only another client's command, or something that happened, parts a reply from its request.
		following := entries[i+1 : min(i+1+maxFanOut, len(entries))]
		next := slices.IndexFunc(following, func(o *entry) bool {
			return o.kind != routineKind && (o.kind != requestKind || o.client != e.client)
		})
		replied := e.exchange.where((*command).replied)
		slices.SortFunc(replied, func(a, b *command) int { return a.Ended.Compare(b.Ended) })
		var row *entry
		for _, c := range replied {
			if row == nil || len(e.repeats) == 0 && (apart(row.exchange[0].Ended, c.Ended) || c.delay()-row.exchange[0].delay() >= noticeable) {
				prompt := c.Ended.Time-e.Time < noticeable && !apart(e.Moment, c.Ended) && (next < 0 || c.Ended.Compare(following[next].Moment) < 0)
				row = &entry{Moment: c.arrival(), kind: replyKind, client: e.client, request: e, vital: e.vital}
				if prompt || len(e.repeats) > 0 {
					row.Moment = e.Moment
				}
				replies = append(replies, row)
			}
			row.exchange = append(row.exchange, c)
		}
	}
	return slices.SortedStableFunc(slices.Values(slices.Concat(entries, replies)), entriesByMoment)
}
