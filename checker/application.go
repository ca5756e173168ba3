package checker

import (
	"cmp"
	"fmt"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// application judges the data of the user's own program, by the user's own invariants.
type application struct {
	open       int
	overlapped bool
	first      timeline.Moment
	outcomes   map[history.Type]int64
	ended      []timeline.Operation // the last few
	held       int64
	broken     []timeline.Invariant
}

// citedOperations is how many operations a witness has.
const citedOperations = 8

func (a *application) notice(e timeline.Event) {
	switch e := e.(type) {
	case timeline.Operation:
		if e.Outcome == history.Invoke {
			a.open, a.overlapped, a.first = a.open+1, a.overlapped || a.open > 0, cmp.Or(a.first, e.Moment)
			return
		}
		a.open--
		a.outcomes[e.Outcome]++
		// Refusals are the least likely to have done the harm.
		if e.Outcome != history.Fail || len(a.ended) < citedOperations {
			a.ended = append(a.ended[max(0, len(a.ended)+1-citedOperations):], e)
		}
	case timeline.Invariant:
		if e.Holds {
			a.held++
		} else {
			a.broken = append(a.broken, e)
		}
	}
}

func (a *application) tally() string {
	return fmt.Sprintf("%d ok, %d failed, %d unknown", a.outcomes[history.OK], a.outcomes[history.Fail], a.outcomes[history.Info])
}

func (a *application) result() Result {
	switch {
	case len(a.broken) > 0:
		return refuted(a.witness())
	case a.held == 0:
		return inconclusive("no invariant was asked")
	case a.outcomes[history.OK] == 0:
		return unexercised("no operation was ok (" + a.tally() + ")")
	case !a.overlapped:
		return unexercised("the invariants held, but no two operations overlapped")
	}
	return upheld("%s held after operations that overlapped (%s)", count(a.held, "invariant"), a.tally())
}

var endings = map[history.Type]string{history.OK: "is ok", history.Fail: "fails", history.Info: "has an unknown outcome"}

func (a *application) witness() *Witness {
	first := a.broken[0]
	w := &Witness{
		Key: first.Name, From: a.first.Time, To: first.Time,
		Summary: fmt.Sprintf("the invariant %q is false: %s gave %s (operations: %s)", first.Name, first.Query, first.Result, a.tally()),
	}
	for _, op := range a.ended {
		w.blame(op.Client, "").cite(op.Moment, "%s's operation %s: %s", op.Client, endings[op.Outcome], op.Text)
	}
	for _, invariant := range a.broken {
		w.cite(invariant.Moment, "%q is false: %s gives %s", invariant.Name, invariant.Query, invariant.Result)
	}
	return w
}

// judge replaces the verdicts that only a lock can earn.
func (a *application) judge(report *Report) {
	for p := range report.Properties {
		report.Properties[p] = Result{Verdict: Unsupported, Reason: "an application is judged by its invariants alone"}
	}
	result := a.result()
	if result.Verdict != Refuted && len(report.Doubts) > 0 {
		result = inconclusive("%s", report.Doubts[0])
	}
	report.Properties[Data], report.Application, report.Worked = result, true, a.outcomes[history.OK] > 0
	report.Figures = []Figure{
		number("operations-ok", "operations that were ok", a.outcomes[history.OK]),
		number("operations-failed", "that failed", a.outcomes[history.Fail]),
		number("operations-unknown", "with an unknown outcome", a.outcomes[history.Info]),
	}
}
