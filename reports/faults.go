package reports

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// fault is one injected fault, or a stall of the machine. Its interval is the time for
// which it had its effect: a clock stays wrong after the heal of the fault that moved it.
type fault struct {
	interval
	began, bit, healed moment // each is zero until it happens
	number             int
	kind, class        string
	text, evidence     string
	healText           string
	missed             string // why it is not known to have bitten
	instant, stall     bool
	clients, nodes     []string
}

// faultLog keeps the first faults of a run, and those around a witness.
type faultLog struct {
	kept     []*fault
	byNumber map[int]*fault
	latest   []*fault // not kept, unless a witness follows soon
	clocks   history.Clocks
	skewing  []*fault // those that have left a clock wrong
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
		known.to, known.healed, known.healText = e.Time, moment{e.Time, e.Line}, text
		known.instant = text == "" && !slices.Contains(l.skewing, known)
	case e.Type == history.OK:
		known.bit, known.evidence = moment{e.Time, e.Line}, text
	default:
		known.missed = cmp.Or(text, shorten(e.Error, maxText), "it was not seen to bite")
		known.instant = known.instant || known.unstruck()
	}
}

func stallOf(e *history.Event) *fault {
	from := e.Time - e.Value.Duration
	return &fault{
		interval: interval{from, e.Time}, began: moment{from, e.Line}, healed: moment{e.Time, e.Line},
		stall: true, text: "the machine itself, or a server on it, stood still for " + span(e.Value.Duration),
	}
}

func (l *faultLog) begin(e *history.Event, inDetail bool) {
	f := &fault{
		interval: interval{e.Time, e.Time}, began: moment{e.Time, e.Line}, number: e.Value.Fault,
		kind: shorten(e.Value.Kind, maxName), class: e.Value.Class, text: shorten(e.Value.Text, maxText),
		clients: slices.Clone(e.Value.Clients), nodes: slices.Clone(e.Value.Nodes),
	}
	if f.text == "" {
		f.text = "there was a fault" + aside(f.kind)
	}
	if l.byNumber == nil {
		l.byNumber = map[int]*fault{}
	}
	l.byNumber[e.Value.Fault] = f
	l.keep(f, inDetail)
	if f.class == history.ClockClass {
		l.moveClocks(e, f)
	}
}

// moveClocks ends the faults whose clocks are right again, and starts f's if any of its own is wrong.
func (l *faultLog) moveClocks(e *history.Event, f *fault) {
	l.clocks.Observe(e)
	wrong := func(f *fault) bool { return slices.ContainsFunc(slices.Concat(f.clients, f.nodes), l.clocks.Wrong) }
	before := len(l.skewing)
	l.skewing = slices.DeleteFunc(l.skewing, func(earlier *fault) bool {
		earlier.to = e.Time
		return !wrong(earlier)
	})
	if !wrong(f) && len(l.skewing) < before {
		f.text += ", which put the time right again"
	} else if wrong(f) && len(l.skewing) < 2*maxFaults {
		l.skewing = append(l.skewing, f)
	}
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

// finish lets the faults that were never healed, or undone, last to the end of the run.
func (l *faultLog) finish(end time.Duration) {
	for _, f := range l.kept {
		if f.healed.line == 0 && !f.instant || slices.Contains(l.skewing, f) {
			f.to = end
		}
	}
}

// wake ends a pause at its client's first answer. A heal is recorded once it is
// done, and by then the client may have written: it would seem to write while
// stopped. An answer early in the pause was already on its way, and is no sign.
func (f *fault) wake(calls []*call) {
	if f.class != "pause" {
		return
	}
	middle := f.from + (f.to-f.from)/2
	for _, c := range calls {
		if c.f != granted && c.settled() && c.to > middle && c.lastLine < f.healed.line && slices.Contains(f.clients, c.client) {
			f.to, f.healed = c.to-1, moment{c.to - 1, c.lastLine}
			return
		}
	}
}

// unstruck reports whether the fault was only planned, and never applied.
func (f *fault) unstruck() bool { return f.missed == history.NeverTriggered }

// stopped reports whether the fault had a client's process paused at some moment.
func (f *fault) stopped(client string, at moment) bool {
	return f.class == "pause" && slices.Contains(f.clients, client) && at.between(f.began, moment{f.to, f.healed.line})
}

func (f *fault) kills(client string) bool {
	return f.class == "crash" && slices.Contains(f.clients, client) && !f.unstruck()
}

// label says what the fault did, in as few words as are true.
func (f *fault) label() string {
	if f.unstruck() {
		return "a planned fault never struck"
	}
	return f.text
}

// told says what the fault did, and what showed that it bit.
func (f *fault) told() string {
	switch {
	case f.unstruck():
		return f.label() + ", since " + f.missed + ". It would have read: “" + f.text + "”"
	case f.missed != "":
		return f.text + ", but " + f.missed
	case f.evidence == "":
		return f.text
	}
	return f.text + ": " + f.evidence
}
