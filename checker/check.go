package checker

import (
	"slices"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// judge decides one property, in one pass over the history.
type judge interface {
	// observe is given each call when it is sent and when it ends, with the world as it was just before.
	observe(e *timeline.Call)
	result() Result
}

// bystander is a judge that is also given the events that are not calls.
type bystander interface {
	notice(e timeline.Event)
}

// measurer is a judge that has figures to show as well.
type measurer interface {
	figures() []Figure
}

// world is what the judges share, and only read.
type world struct {
	*timeline.Timeline
	stranded *stranded
}

// perKey is a judge's own state for each key.
type perKey[T any] []*T

func (p *perKey[T]) of(k *timeline.Key) *T {
	for len(*p) <= k.Index {
		*p = append(*p, nil)
	}
	if (*p)[k.Index] == nil {
		(*p)[k.Index] = new(T)
	}
	return (*p)[k.Index]
}

// demand is a condition that several properties put on their verdict.
type demand uint8

const (
	needsLock       demand = 1 << iota // unsupported for a lock that claims no exclusion
	needsContention                    // not upheld unless clients competed for a key
	needsOneWriter                     // unsupported for a semaphore, unless its holders do write
)

type property struct {
	name    Property
	start   func(*world) judge
	rank    int // of several that are refuted, the lowest says most about the cause
	demands demand
	cap     string // that the lock must declare
	meaning string
	remedy  string
}

const guardTheStore = "Have the store refuse a stale writer: by a fencing token that reads raise too, " +
	"by a version that each write must match, or by applying each effect only once."

// properties is in the order in which reports show them.
var properties = []property{
	{Exclusion, newExclusion, 2, needsLock | needsContention, "", "never more holders at once than the lock allows",
		"Remove what let the second holder in, or stop relying on the lock alone. " + guardTheStore},
	{Isolation, newIsolation, 11, needsContention | needsOneWriter, "", "nobody else writes between a holder's read and its write",
		"The lock did not cover the whole read and write. Commit before releasing. " + guardTheStore},
	{Data, newData, 10, needsContention, "", "nothing oversold, lost or done twice",
		guardTheStore},
	{Linearizable, newLinearizable, 12, needsContention | needsOneWriter, "", "whole operations look as if they ran one at a time",
		guardTheStore},
	{TokenOrder, newTokenOrder, 4, needsLock | needsContention, timeline.CapToken, "fencing tokens only go up",
		"Draw the token in the same atomic step as the grant, from a counter that outlives a restart or a failover."},
	{OwnerRelease, newOwnerRelease, 1, needsLock | needsContention, "", "a former holder cannot free its successor's lock",
		"Compare the owner and release, or extend, in one atomic step."},
	{Truthful, newTruthful, 5, needsLock | needsContention, "", "a lock that has room never answers busy",
		"Answer busy only when another holder is certain, and clean up after an attempt that failed."},
	{Recovery, newRecovery, 6, needsLock, "", "the lock can be had again in time",
		"Give the lock its expiry, or tie it to a session, in the same atomic step that takes it."},
	{Retention, newRetention, 7, needsLock | needsContention, "", "a healthy holder keeps the lock for its lease",
		"Count the lease from when the request was sent, and confirm an extension only once it has taken effect."},
	{Resilience, newResilience, 13, needsLock, "", "a mild fault costs no lease, and no client stays broken",
		"After an error, reconnect and try again: renew until the lease really ends, and put a deadline on every call."},
	{Reentrancy, newReentrancy, 3, needsLock | needsContention, timeline.CapReentrant, "a holder can enter again, and its last release frees the lock",
		"Count an owner's holds, and free the lock only with the last release."},
	{Fairness, newFairness, 8, needsLock | needsContention, timeline.CapFair, "waiters are served in the order they came",
		"Grant the lock in the order of the queue, or do not declare it fair."},
	{Try, newTry, 9, needsLock | needsContention, timeline.CapTry, "a try answers without waiting for the holder",
		"Answer a try at once, without waiting for the holder."},
}

// Properties returns every property, in the order in which reports show them.
func Properties() []Property {
	names := make([]Property, len(properties))
	for i, p := range properties {
		names[i] = p.name
	}
	return names
}

// Promises returns the properties that a lock must keep, with the one first that says most about why it did not.
func Promises() []Property {
	promises := slices.DeleteFunc(Properties(), Property.IsWeakness)
	slices.SortStableFunc(promises, func(a, b Property) int { return a.row().rank - b.row().rank })
	return promises
}

func (p Property) row() property {
	if i := slices.IndexFunc(properties, func(row property) bool { return row.name == p }); i >= 0 {
		return properties[i]
	}
	return property{}
}

// Meaning says in a few plain words what the property promises.
func (p Property) Meaning() string { return p.row().meaning }

// Remedy gives the usual cure for a lock that does not keep the property.
func (p Property) Remedy() string { return p.row().remedy }

// OfTheStore reports whether the property is about the data, whatever the lock does.
func (p Property) OfTheStore() bool { return p.row().demands&needsLock == 0 }

// IsWeakness reports whether the property, when refuted, leaves the lock's promises unbroken.
func (p Property) IsWeakness() bool { return p == Resilience }

// Check reads a history to its end and judges every property. The only errors
// are the reader's.
func Check(r *history.Reader) (*Report, error) {
	w := &world{Timeline: timeline.New()}
	w.stranded = &stranded{w: w, failing: map[*timeline.Owner]*failures{}}
	app := &application{outcomes: map[history.Type]int64{}}
	conduct, tally, starvation, leadership := &conduct{w: w}, &tally{w: w}, &starvation{w: w}, newLeadership(w)
	judges, bystanders := make([]judge, len(properties)), []bystander{conduct, w.stranded, app, leadership}
	for i, p := range properties {
		judges[i] = p.start(w)
		if b, ok := judges[i].(bystander); ok {
			bystanders = append(bystanders, b)
		}
	}
	err := w.Read(r, func(e timeline.Event) {
		call, ok := e.(*timeline.Call)
		if !ok {
			for _, b := range bystanders {
				b.notice(e)
			}
			return
		}
		tally.observe(call)
		starvation.observe(call)
		leadership.observe(call)
		w.stranded.observe(call)
		for _, j := range judges {
			j.observe(call)
		}
	})
	if err != nil {
		return nil, err
	}

	report := &Report{Properties: map[Property]Result{}, Events: w.Lines, CommandEvents: w.Commands, Faults: conduct.anchors(), Misses: conduct.misses}
	report.Doubts, report.Notes = conduct.doubts(), conduct.notes(r)
	report.Figures, report.Terms, report.Room = slices.Concat(leadership.figures(), starvation.figures(), tally.figures()), leadership.terms, w.Room
	for i, p := range properties {
		report.Properties[p.name] = p.qualify(resultOf(judges[i]), w, report.Doubts)
		if m, ok := judges[i].(measurer); ok {
			report.Figures = append(report.Figures, m.figures()...)
		}
	}
	if w.Caps[history.Application] {
		app.judge(report)
	}
	return report, nil
}

// resultOf lets a judge's suspects, if it embeds them, come before its own result.
func resultOf(j judge) Result {
	if s, ok := j.(interface{ verdict() (Result, bool) }); ok {
		if r, found := s.verdict(); found {
			return r
		}
	}
	return j.result()
}

// qualify applies the rules that all properties share to one judge's result.
func (p property) qualify(r Result, w *world, doubts []string) Result {
	switch {
	case p.demands&needsLock != 0 && w.Caps[timeline.CapLockless]:
		return Result{Verdict: Unsupported, Reason: "the lock claims no exclusion, and is judged on the data"}
	case p.demands&needsOneWriter != 0 && w.Semaphore() && r.Unexercised:
		return Result{Verdict: Unsupported, Reason: "the holders of a semaphore work side by side"}
	case p.cap != "" && !w.Caps[p.cap]:
		return Result{Verdict: Unsupported, Reason: "the lock does not declare `" + p.cap + "`"}
	case r.Verdict != Upheld:
		return r
	case len(doubts) > 0:
		return inconclusive("%s", doubts[0])
	case p.demands&needsContention != 0 && !w.Contended:
		return unexercised(noContention)
	}
	return r
}
