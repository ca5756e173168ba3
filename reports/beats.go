package reports

import (
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// beat is one clause of a story: something that a client did, or a fault.
type beat struct {
	timeline.Moment
	client  string // none for a fault
	text    string
	detail  string // follows the text, and may differ between repeats
	repeats int64
	call    *call
	fault   *fault
	heal    bool
}

// beatsOf gives what a story tells of some calls and faults, in the order in which it happened.
func beatsOf(calls []*call, faults []*fault, t *tally) []beat {
	calls = worthTelling(calls, t)
	w := wording{operation: t.operation, keys: severalKeys(calls)}
	outline := faultBeats(faults)
	for _, c := range calls {
		outline = append(outline, w.answer(c))
		if c.f == history.Release { // it takes effect when sent, which matters to those who wait
			outline = append(outline, beat{Moment: c.sent(), client: c.client, call: c})
		}
	}
	slices.SortStableFunc(outline, byMoment)
	var beats []beat
	for i, b := range outline {
		if b.text == "" {
			continue
		}
		// A stopped process sends nothing until it wakes, whenever the runner asked it to.
		if b.call == nil || slices.ContainsFunc(faults, func(f *fault) bool { return f.stopped(b.client, b.call.sent()) }) {
			beats = append(beats, b)
			continue
		}
		first, _ := slices.BinarySearchFunc(outline[:i], beat{Moment: b.call.sent()}, byMoment)
		beats = append(beats, w.callBeats(b, outline[first:i])...)
	}
	slices.SortStableFunc(beats, byMoment)
	return foldRepeats(dropLastHeals(addEvidence(beats)))
}

func byMoment(a, b beat) int { return a.Compare(b.Moment) }

func severalKeys(calls []*call) bool {
	keys := map[string]bool{}
	for _, c := range calls {
		if c.f == history.Acquire {
			keys[c.key] = true
		}
	}
	return len(keys) > 1
}

func (w wording) answer(c *call) beat {
	return beat{Moment: c.answered(), client: c.client, text: w.phrase(c) + c.means(), detail: detail(c), call: c}
}

// callBeats tells a call when it was answered. If that would put it behind something
// which happened while it was under way, its sending is told too.
func (w wording) callBeats(answer beat, meanwhile []beat) []beat {
	c := answer.call
	text := w.sending(c)
	if text == "" {
		return []beat{answer}
	}
	sent := beat{Moment: c.sent(), client: c.client, text: text}
	var struck, overtaken, killed bool
	for _, b := range meanwhile {
		switch {
		case b.fault != nil:
			struck = struck || !b.fault.stall
			killed = killed || !b.heal && b.fault.kills(c.client)
		case b.client != c.client:
			overtaken = overtaken || overtakes(b.call, c)
		}
	}
	switch {
	case killed && !c.settled():
		return []beat{sent}
	case c.outcome == history.Invoke:
		sent.detail = " (no answer came)"
		return []beat{sent}
	case c.f == history.Release && c.outcome == history.OK && !struck:
		// The lock is free from the call on, so the next grant may well precede the answer.
		answer.Moment = c.sent()
		return []beat{answer}
	case struck || overtaken:
		if c.f == history.Release && c.outcome == history.OK {
			answer.text = "had its release" + w.of(c) + " confirmed" + c.means()
		}
		return []beat{sent, answer}
	}
	return []beat{answer}
}

// overtakes reports whether it matters that another client's call ended during c.
func overtakes(other, c *call) bool {
	if c.f == history.Acquire {
		return !other.vain() || other.firstLine > c.firstLine && !c.vain()
	}
	return c.f != history.Read && other.f == history.Acquire && other.outcome == history.OK
}

// detail gives a long wait, or the gist of an error. The timeline has the rest.
func detail(c *call) string {
	if took := c.to - c.from; c.f == history.Acquire && c.err == "" && took >= 50*time.Millisecond {
		return " after waiting " + duration(took)
	}
	if c.f == history.Release {
		return ""
	}
	gist, _, _ := strings.Cut(strings.TrimPrefix(c.err, "rejected: "), " (")
	return aside(shorten(gist, 3*maxText/4))
}

// worthTelling leaves out what the timeline shows better: probes that found nothing
// new, and the guards that merely passed. With no lock, it leaves out the calls on one.
func worthTelling(calls []*call, t *tally) []*call {
	var told []*call
	lost := map[string]bool{}
	for i, c := range calls {
		switch {
		case c.f == granted, c.f == history.Exit, t.lockless && !onStore(c) && c.f != history.Init:
			continue
		case c.f != history.Check:
		case c.outcome == history.OK && !c.probe && outrun(c, calls[i+1:]):
		case c.outcome != history.Fail, c.probe && (lost[c.grant] || soonKnown(c, calls[i+1:])):
			continue
		}
		if c.outcome == history.Fail && !onStore(c) && c.f != history.Acquire {
			lost[c.grant] = true
		}
		told = append(told, c)
	}
	return told
}

// outrun reports whether someone else was granted the lock between a guard and the write that it guards.
func outrun(guard *call, later []*call) bool {
	for _, next := range later {
		if next.client == guard.client && !next.probe {
			return false
		}
		if next.f == history.Acquire && next.outcome == history.OK {
			return true
		}
	}
	return false
}

// soonKnown reports whether the loss that a probe found comes out in the client's
// own next call, before anyone else acts.
func soonKnown(probe *call, later []*call) bool {
	for _, next := range later {
		if !next.probe && next.f != granted {
			return next.client == probe.client && next.grant == probe.grant && next.outcome == history.Fail && !onStore(next)
		}
	}
	return false
}

func faultBeats(faults []*fault) []beat {
	var beats []beat
	for _, f := range faults {
		beats = append(beats, beat{Moment: f.Began, text: f.told(), fault: f})
		if f.HealText != "" {
			beats = append(beats, beat{Moment: f.Healed, text: f.HealText, fault: f, heal: true})
		}
	}
	return beats
}

// addEvidence says so when a fault was seen to bite only after the story has moved on.
func addEvidence(beats []beat) []beat {
	for i, b := range beats[:max(len(beats)-1, 0)] {
		if f := b.fault; f != nil && !b.heal && !f.Missed.Happened() && f.Evidence != "" && f.Bit.Compare(beats[i+1].Moment) > 0 {
			beats[i].text = f.Text + "; later, " + f.Evidence
		}
	}
	return beats
}

// dropLastHeals leaves out the heals that no client's act follows. Any other is told,
// or the client would seem to act under a fault that was over.
func dropLastHeals(beats []beat) []beat {
	end := len(beats)
	for end > 0 && beats[end-1].client == "" {
		end--
	}
	last := slices.DeleteFunc(beats[end:], func(b beat) bool { return b.heal })
	return beats[:end+len(last)]
}

// continues reports whether b belongs in the line that first began.
func (b beat) continues(first beat) bool {
	return b.heal && first.heal || b.client != "" && b.client == first.client
}

// foldRepeats counts a client's retries into their first. Only other clients' vain
// acquires may lie between them, since anything else would be told out of order.
func foldRepeats(beats []beat) []beat {
	var folded []beat
	last := map[string]int{}
	for _, b := range beats {
		if i, ok := last[b.client]; ok && folded[i].text == b.text && (b.vain() || i == len(folded)-1) {
			if folded[i].repeats++; folded[i].detail != b.detail {
				folded[i].detail = lastError(b.detail)
			}
			continue
		}
		if !b.vain() {
			clear(last)
		}
		if b.client != "" {
			last[b.client] = len(folded)
		}
		folded = append(folded, b)
	}
	return folded
}

// lastError keeps the detail of the last of some repeats that differ, if it is an error and not a wait.
func lastError(detail string) string {
	if gist, isError := strings.CutPrefix(detail, " ("); isError {
		return " (last: " + gist
	}
	return ""
}

func (b beat) vain() bool { return b.call != nil && b.call.vain() }
