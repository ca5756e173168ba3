package reports

import (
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
	heal    bool
	check   bool // being told the same again is no news
}

func callBeats(calls []*call, operation history.Func) []beat {
	var beats []beat
	keys := map[string]bool{}
	for _, c := range calls {
		if c.f == history.Acquire {
			keys[c.key] = true
		}
	}
	for i, c := range calls {
		if !worthTelling(c, calls[i+1:]) {
			continue
		}
		b := beat{at: c.lastLine, time: c.to, client: c.client, text: phrase(c, operation), check: c.f == history.Check}
		if c.f == history.Acquire && len(keys) > 1 {
			b.text += " on " + shorten(c.key, maxName)
		}
		if c.f == history.Acquire && c.outcome == history.OK && c.to-c.from >= 50*time.Millisecond {
			b.text += " after waiting " + span(c.to-c.from)
		}
		beats = append(beats, b)
	}
	return beats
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
		beats = append(beats, beat{at: f.firstLine, time: f.from, text: f.told()})
		if f.healed != "" {
			beats = append(beats, beat{at: f.lastLine, time: f.to, text: f.healed, heal: true})
		}
	}
	return beats
}

// trimCleanUp drops the healing that comes after the last thing any client did.
func trimCleanUp(beats []beat) []beat {
	for len(beats) > 0 && beats[len(beats)-1].heal {
		beats = beats[:len(beats)-1]
	}
	return beats
}

// foldRepeats counts a client's retries into their first, until a fault comes or goes.
func foldRepeats(beats []beat) []beat {
	var folded []beat
	last := map[string]int{}
	for _, b := range beats {
		if i, ok := last[b.client]; ok && folded[i].text == b.text {
			if !b.check {
				folded[i].repeats++
			}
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
