package reports

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// fault is one injected fault, or a stall of the machine.
type fault struct {
	*timeline.Fault
	interval       // for which it had its effect
	instant, stall bool
	command        *command // the one that set it off, if that was kept
}

// faultLog keeps the first faults of a run, and those around a witness.
type faultLog struct {
	kept   []*fault
	latest []*fault // not kept, unless a witness follows soon
}

func stallOf(s timeline.Stall) *fault {
	text := "the machine itself, or a server on it, stood still for " + duration(s.Length)
	began := timeline.Moment{Line: s.Line, Time: s.Time - s.Length}
	return &fault{Fault: &timeline.Fault{Text: text, Began: began, Healed: s.Moment}, stall: true}
}

// keep also notes a fault beyond the limit as one of the latest few, since the
// cause of a witness may lie many lines before it.
func (l *faultLog) keep(f *fault, inDetail bool) {
	const few = 8
	if len(l.kept) < maxFaults || inDetail && len(l.kept) < 2*maxFaults {
		l.kept = append(l.kept, f)
		return
	}
	l.latest = append(l.latest[max(len(l.latest)+1-few, 0):], f)
}

// recall keeps the latest faults, as the history comes near a witness.
func (l *faultLog) recall() {
	l.kept, l.latest = append(l.kept, l.latest...), nil
}

// finish settles a fault's words and interval once the history has been read.
// One that was never healed, or never undone, lasts to the end of the run.
func (f *fault) finish(end time.Duration) {
	f.Text = cmp.Or(shorten(f.Text, maxText), "there was a fault"+aside(shorten(f.Kind, maxName)))
	f.Evidence, f.HealText = shorten(f.Evidence, maxText), shorten(f.HealText, maxText)
	if f.Undoes {
		f.Text += ", which put the time right again"
	}
	skewsStill := f.Skews && !f.Undone.Happened()
	outlastsHeal := skewsStill || f.Undone.Line > f.Healed.Line
	f.instant = !f.Struck() || f.Healed.Happened() && f.HealText == "" && !outlastsHeal && !f.stall
	f.interval = interval{f.Began.Time, max(f.Began.Time, f.Healed.Time, f.Undone.Time)}
	if skewsStill || !f.Healed.Happened() && !f.instant {
		f.to = end
	}
}

// wake ends a pause at its client's first answer. A heal is recorded once it is
// done, and by then the client may have written: it would seem to write while
// stopped. An answer early in the pause was already on its way, and is no sign.
func (f *fault) wake(calls []*call) {
	if f.Class != "pause" {
		return
	}
	middle := f.from + (f.to-f.from)/2
	for _, c := range calls {
		if c.f != granted && c.settled() && c.to > middle && c.lastLine < f.Healed.Line && slices.Contains(f.Clients, c.client) {
			f.to, f.Healed = c.to-1, timeline.Moment{Line: c.lastLine, Time: c.to - 1}
			return
		}
	}
}

// stopped reports whether the fault had a client's process paused at some moment.
func (f *fault) stopped(client string, at timeline.Moment) bool {
	woke := timeline.Moment{Line: f.Healed.Line, Time: f.to}
	return f.Class == "pause" && slices.Contains(f.Clients, client) && f.Began.Compare(at) < 0 && at.Compare(woke) < 0
}

func (f *fault) kills(client string) bool {
	return f.Class == "crash" && slices.Contains(f.Clients, client) && f.Struck()
}

// label says what the fault did, in as few words as are true.
func (f *fault) label() string {
	if !f.Struck() {
		return "a planned fault never struck"
	}
	return f.Text
}

// told says what the fault did, and what showed that it bit.
func (f *fault) told() string {
	switch {
	case !f.Struck():
		return f.label() + ", since " + f.Evidence + ". It would have read: “" + f.Text + "”"
	case f.Missed.Happened():
		return f.Text + ", but " + cmp.Or(f.Evidence, shorten(f.Error, maxText), "it was not seen to bite")
	case f.Evidence == "":
		return f.Text
	}
	return f.Text + ": " + f.Evidence
}
