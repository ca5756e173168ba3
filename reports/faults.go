package reports

import (
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// fault is one injected fault, or a stall of the machine, from start to end.
type fault struct {
	interval
	firstLine, lastLine int64 // the last is 0 while the fault is not healed
	number              int
	kind                string
	text, evidence      string
	healed              string
	instant             bool
	pause               bool
	missed              bool // it was not seen to bite
	clients, nodes      []string
}

// faultLog keeps the first faults of a run, and those around a witness.
type faultLog struct {
	kept     []*fault
	byNumber map[int]*fault
	latest   []*fault // not kept, unless a witness follows soon
}

func (l *faultLog) add(e *history.Event, inDetail bool) {
	known := l.byNumber[e.Value.Fault]
	text := shorten(e.Value.Text, maxText)
	switch {
	case e.F == history.Stall:
		l.keep(stallOf(e), inDetail)
	case e.F == history.Fault && e.Type == history.Invoke:
		l.begin(e, inDetail)
	case known == nil:
	case e.F == history.Heal:
		known.to, known.lastLine, known.healed = e.Time, e.Line, text
		known.instant = text == ""
	case e.Type == history.OK:
		known.evidence = text
	default:
		known.missed, known.evidence = true, shorten(e.Error, maxText)
	}
}

func stallOf(e *history.Event) *fault {
	return &fault{
		interval: interval{e.Time - e.Value.Duration, e.Time}, firstLine: e.Line, lastLine: e.Line,
		kind: "stall", text: "the machine itself stood still for " + span(e.Value.Duration),
	}
}

func (l *faultLog) begin(e *history.Event, inDetail bool) {
	f := &fault{
		interval: interval{e.Time, e.Time}, firstLine: e.Line, number: e.Value.Fault,
		kind: shorten(e.Value.Kind, maxName), text: shorten(e.Value.Text, maxText),
		pause:   e.Value.Class == "pause",
		clients: slices.Clone(e.Value.Clients), nodes: slices.Clone(e.Value.Nodes),
	}
	if f.text == "" {
		f.text = "a fault came" + aside(f.kind)
	}
	if l.byNumber == nil {
		l.byNumber = map[int]*fault{}
	}
	l.byNumber[e.Value.Fault] = f
	l.keep(f, inDetail)
}

// keep also notes a fault beyond the limit as one of the latest few, since the
// cause of a witness may lie many lines before it.
func (l *faultLog) keep(f *fault, inDetail bool) {
	const few = 8
	if len(l.kept) < maxFaults || inDetail && len(l.kept) < 2*maxFaults {
		l.kept = append(l.kept, f)
		return
	}
	l.latest = append(l.latest, f)
	if len(l.latest) > few {
		oldest := l.latest[0]
		l.latest = l.latest[1:]
		delete(l.byNumber, oldest.number)
	}
}

// recall keeps the latest faults, as the history comes near a witness.
func (l *faultLog) recall() {
	l.kept, l.latest = append(l.kept, l.latest...), nil
}

// finish lets the faults that never healed last to the end of the run.
func (l *faultLog) finish(end time.Duration) {
	for _, f := range l.kept {
		if f.lastLine == 0 {
			f.to = end
		}
	}
}

// wake ends a pause at its client's first answer. A heal is recorded once it is
// done, and by then the client may have written: it would seem to write while
// stopped. An answer early in the pause was already on its way, and is no sign.
func (f *fault) wake(calls []*call) {
	if !f.pause {
		return
	}
	middle := f.from + (f.to-f.from)/2
	for _, c := range calls {
		answered := c.f != granted && c.f != history.Exit && (c.outcome == history.OK || c.outcome == history.Fail)
		if answered && c.to > middle && c.lastLine < f.lastLine && slices.Contains(f.clients, c.client) {
			f.to, f.lastLine = c.to-1, c.lastLine
			return
		}
	}
}
