package checker

import "github.com/lockpick/lockpick/checker/history"

// judge decides one property, in one pass over the history.
type judge interface {
	// observe is given each event, with the world as it was just before.
	observe(e *event)
	result() Result
}

// measurer is a judge that has figures to show as well.
type measurer interface {
	figures() []Figure
}

// demand is a condition that several properties put on their verdict.
type demand uint8

const (
	needsLock       demand = 1 << iota // unsupported for a lock that claims no exclusion
	needsContention                    // not upheld unless clients competed for a key
)

var properties = []struct {
	name    Property
	meaning string
	demands demand
	cap     string // that the lock must declare
	start   func(*world) judge
}{
	{Exclusion, "never two holders at once", needsLock | needsContention, "", newExclusion},
	{Isolation, "nobody else writes between a holder's read and its write", needsContention, "", newIsolation},
	{Data, "nothing oversold, lost or done twice", needsContention, "", newData},
	{Linearizable, "whole operations look as if they ran one at a time", needsContention, "", newLinearizable},
	{TokenOrder, "fencing tokens only go up", needsLock | needsContention, capToken, newTokenOrder},
	{OwnerRelease, "a former holder cannot free its successor's lock", needsLock | needsContention, "", newOwnerRelease},
	{Truthful, "a free lock never answers busy", needsLock | needsContention, "", newTruthful},
	{Recovery, "the lock can be had again in time", needsLock, "", newRecovery},
	{Retention, "a healthy holder keeps the lock for its lease", needsLock | needsContention, "", newRetention},
	{Resilience, "a mild fault costs no lease, and no client stays broken", needsLock, "", newResilience},
	{Reentrancy, "a holder can enter again, and its last release frees the lock", needsLock | needsContention, capReentrant, newReentrancy},
	{Fairness, "waiters are served in the order they came", needsLock | needsContention, capFair, newFairness},
	{Try, "a try answers without waiting for the holder", needsLock | needsContention, capTry, newTry},
}

// Properties returns every property, in the order in which reports show them.
func Properties() []Property {
	names := make([]Property, len(properties))
	for i, p := range properties {
		names[i] = p.name
	}
	return names
}

// Meaning says in a few plain words what the property promises.
func (p Property) Meaning() string {
	for _, row := range properties {
		if row.name == p {
			return row.meaning
		}
	}
	return ""
}

// Check reads a history to its end and judges every property. The only errors
// are the reader's.
func Check(r *history.Reader) (*Report, error) {
	w := newWorld()
	judges := make([]judge, len(properties))
	for i, p := range properties {
		judges[i] = p.start(w)
	}
	conduct, tally := newConduct(w), &tally{w: w}
	t := newTracker(w, func(e *event) {
		conduct.observe(e)
		tally.observe(e)
		w.stranded.observe(e)
		for _, j := range judges {
			j.observe(e)
		}
	})

	report := &Report{Properties: map[Property]Result{}}
	err := r.Each(func(e *history.Event) {
		report.Events++
		t.feed(e)
	})
	if err != nil {
		return nil, err
	}
	t.finish()

	report.Doubts, report.Notes = conduct.doubts(), conduct.notes(r)
	report.Figures = tally.figures()
	for i, p := range properties {
		report.Properties[p.name] = qualify(judges[i].result(), w, p.demands, p.cap, report.Doubts)
		if m, ok := judges[i].(measurer); ok {
			report.Figures = append(report.Figures, m.figures()...)
		}
	}
	return report, nil
}

// qualify applies the rules that all properties share to one judge's result.
func qualify(r Result, w *world, demands demand, cap string, doubts []string) Result {
	switch {
	case demands&needsLock != 0 && w.caps[capLockless]:
		return Result{Verdict: Unsupported, Reason: "the lock claims no exclusion, and is judged on the data"}
	case cap != "" && !w.caps[cap]:
		return Result{Verdict: Unsupported, Reason: "the lock does not declare `" + cap + "`"}
	case r.Verdict != Upheld:
		return r
	case len(doubts) > 0:
		return inconclusive("%s", doubts[0])
	case demands&needsContention != 0 && !w.contended:
		return unexercised(noContention)
	}
	return r
}
