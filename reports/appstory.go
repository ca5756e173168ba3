package reports

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// maxAppLines bounds an application's story, and its witness's commands.
const maxAppLines = 30

// appLog is what a report keeps of an application's run, beside its commands.
type appLog struct {
	operations []timeline.Operation // those in focus
	invariants []timeline.Invariant
}

func (a *appLog) add(e timeline.Event, inDetail bool) {
	switch e := e.(type) {
	case timeline.Operation:
		if inDetail && len(a.operations) < maxCalls {
			a.operations = append(a.operations, e)
		}
	case timeline.Invariant:
		a.invariants = append(a.invariants[:min(len(a.invariants), maxCited)], e)
	}
}

var operationWords = map[history.Type]string{history.Invoke: "begins", history.OK: "is ok:", history.Fail: "fails:", history.Info: "has no clear outcome:"}

// entries returns a row for each end of an operation, and for each invariant.
func (a *appLog) entries() (entries []*entry) {
	for _, op := range a.operations {
		c := between(op.Moment, op.Moment, call{client: op.Client, f: history.Operation, outcome: op.Outcome})
		if op.Outcome == history.Invoke { // Its beginning is drawn as a dot, and not as a call with no answer.
			c.outcome = history.OK
		}
		entries = append(entries, &entry{Moment: op.Moment, kind: callKind, client: op.Client, call: &c, text: operationWords[op.Outcome] + " " + shorten(op.Text, maxText)})
	}
	for _, invariant := range a.invariants {
		e, verb := &entry{Moment: invariant.Moment, kind: gapKind}, "holds"
		if !invariant.Holds {
			e.kind, e.vital, verb = witnessKind, true, "is false"
		}
		e.text = fmt.Sprintf("%q %s: %s → %s", shorten(invariant.Name, maxText), verb, shorten(invariant.Query, maxCommandText), shorten(invariant.Result, maxText))
		entries = append(entries, e)
	}
	return entries
}

// tellApp tells an application's run in its own commands, and ends with what its invariants gave.
func tellApp(d *digest) (s story) {
	entries := slices.Concat(d.app.entries(), d.faultEntries())
	for _, c := range d.commands.kept {
		if c.routine() {
			continue
		}
		e := requestEntry(exchange{c}, c.Client)
		if c.held && c.struck != nil && !c.struck.AtReply && c.replied() { // It took effect only once it was let through.
			e.Moment = c.Ended
		}
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, entriesByMoment)
	entries = fold(entries)
	if last := len(entries) - len(d.app.invariants); last > maxAppLines {
		s.lines = []line{{Text: fmt.Sprintf("There were %s in %s. The diagram has more than this start.", count(d.tally.begun, "operation"), duration(d.whole.to-d.whole.from))}}
		entries = slices.Delete(entries, maxAppLines, last)
	}
	for _, e := range entries {
		l := line{Text: e.text, moments: []time.Duration{e.Time}}
		switch {
		case e.exchange != nil:
			x := e.exchange
			l.Text = fmt.Sprintf("%s to %s: %s → %s%s", shorten(e.client, maxName), x.nodes(), x[0].text(), x.answers(maxText), e.times())
		case e.client != "":
			l.Text = shorten(e.client, maxName) + " " + e.text
		case e.kind != gapKind:
			l.Tone = string(e.kind)
		}
		s.lines = append(s.lines, l)
	}
	return s
}

func concludeApp(data checker.Result, t *tally) string {
	switch data.Verdict {
	case checker.Refuted:
		return fmt.Sprintf("The application broke its invariant %q.", shorten(data.Witness.Key, maxText))
	case checker.Upheld:
		return fmt.Sprintf("The invariants held through %s and %s.", count(t.begun, "operation"), count(t.faults, "fault"))
	}
	return sentence("This run decided nothing: " + data.Reason)
}
