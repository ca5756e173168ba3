package reports

import (
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// beat is one clause of a story: something that a client did, or a fault.
type beat struct {
	at      int64 // the line of the history
	time    time.Duration
	client  string // none for a fault
	text    string
	repeats int64
	fault   *fault
	heal    bool
	turn    bool   // an acquire, or a call that went wrong: a heal may explain it
	detail  string // follows the text, and may differ between repeats
}

func callBeats(calls []*call, operation history.Func) []beat {
	var beats []beat
	keys, lost := map[string]bool{}, map[string]bool{}
	for _, c := range calls {
		if c.f == history.Acquire {
			keys[c.key] = true
		}
		if c.f == history.Release && c.outcome == history.Fail {
			lost[c.grant] = true // its release will tell, so no probe need
		}
	}
	for i, c := range calls {
		if !worthTelling(c, calls[i+1:]) || c.probe && lost[c.grant] {
			continue
		}
		if c.f == history.Check && c.outcome == history.Fail {
			lost[c.grant] = true
		}
		b := beat{at: c.lastLine, time: c.to, client: c.client, text: phrase(c, operation), detail: detail(c)}
		b.turn = c.f == history.Acquire || c.outcome != history.OK && c.f != history.Release
		if c.f == history.Acquire && len(keys) > 1 {
			b.text += " on " + shorten(c.key, maxName)
		}
		beats = append(beats, b)
	}
	return beats
}

// detail gives a long wait, or the gist of an error. The timeline has the rest.
func detail(c *call) string {
	if took := c.to - c.from; c.f == history.Acquire && c.err == "" && took >= 50*time.Millisecond {
		return " after waiting " + span(took)
	}
	if c.f == history.Release {
		return ""
	}
	gist, _, _ := strings.Cut(strings.TrimPrefix(c.err, "rejected: "), " (")
	return aside(shorten(gist, maxText/2))
}

// worthTelling leaves out what the timeline shows better: probes that found
// nothing new, and the guards that merely passed. A guard matters when someone
// else acts between it and the write that it guards.
func worthTelling(c *call, later []*call) bool {
	switch {
	case c.f == granted, c.f == history.Exit:
		return false
	case c.f != history.Check:
		return true
	case c.outcome != history.OK:
		return c.outcome == history.Fail
	case c.probe:
		return false
	}
	for _, next := range later {
		if next.client == c.client && !next.probe {
			return false
		}
		if next.f == history.Acquire && next.outcome == history.OK {
			return true
		}
	}
	return false
}

func faultBeats(faults []*fault) []beat {
	var beats []beat
	for _, f := range faults {
		beats = append(beats, beat{at: f.firstLine, time: f.from, text: f.told(), fault: f})
		if f.healed != "" {
			beats = append(beats, beat{at: f.lastLine, time: f.to, text: f.healed, fault: f, heal: true})
		}
	}
	return beats
}

// dropIdleHeals keeps the heals that explain what follows: a client that wakes
// and acts, or a turn of events. The timeline has them all.
func dropIdleHeals(beats []beat) []beat {
	var kept []beat
	acts, turns := false, false
	for _, b := range slices.Backward(beats) {
		acts, turns = acts || b.client != "", turns || b.turn
		if !b.heal || turns || acts && b.fault.pause {
			kept = append(kept, b)
		}
	}
	slices.Reverse(kept)
	return kept
}

// continues reports whether b belongs in the line that first began.
func (b beat) continues(first beat) bool {
	return b.heal && first.heal || b.client != "" && b.client == first.client
}

// foldRepeats counts a client's retries into their first, until a fault comes or goes.
func foldRepeats(beats []beat) []beat {
	var folded []beat
	last := map[string]int{}
	for _, b := range beats {
		if i, ok := last[b.client]; ok && folded[i].text == b.text {
			folded[i].repeats++
			continue
		}
		if b.client == "" {
			clear(last)
		} else {
			last[b.client] = len(folded)
		}
		folded = append(folded, b)
	}
	return folded
}
