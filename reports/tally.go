package reports

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// tally holds the totals of a whole history.
type tally struct {
	grants, refusals        int64
	unanswered              int64 // acquires that timed out or failed
	faults, rejected        int64
	lockless                bool             // the clients take no lock, though their calls are recorded as if they did
	classes                 map[string]int64 // how many faults struck of each
	operation               history.Func     // the workload's: purchase, job or fetch
	begun                   int64            // an application's operations
	done, unknown           int64            // operations
	stockBefore, stockAfter int64
	records, effects        int64 // in the final state
	oversold, lost          int64
	overdrawn, torn, late   int64
}

func newTally(report *checker.Report) tally {
	counted := map[string]int64{}
	for _, f := range report.Figures {
		counted[f.Name] = int64(f.Value)
	}
	return tally{
		grants: counted["grants"], rejected: counted["rejected-writes"],
		oversold: counted["oversold"], lost: counted["lost-updates"], classes: map[string]int64{},
		overdrawn: counted["overdrawn"], torn: counted["torn-reads"], late: counted["late-duties"],
	}
}

func (t *tally) add(e timeline.Event) {
	switch e := e.(type) {
	case *timeline.Call:
		t.addCall(e)
	case timeline.Orphan:
		t.addCall(e.Call)
	case timeline.Operation:
		if e.Outcome == history.Invoke {
			t.begun++
		}
	case timeline.Init:
		t.lockless = slices.Contains(e.Caps, timeline.CapLockless)
	case *timeline.Fault:
		if !e.Noted {
			t.faults++
			t.classes[e.Class]++
		}
	case timeline.Miss:
		if !e.Fault.Struck() {
			t.faults--
			t.classes[e.Fault.Class]--
		}
	case timeline.Audit:
		if e.Final {
			t.records, t.stockAfter, t.effects = t.records+1, t.stockAfter+e.N, t.effects+e.Effects
		} else {
			t.stockBefore += e.N
		}
	}
}

func (t *tally) addCall(c *timeline.Call) {
	switch {
	case c.Abandoned:
	case c.Phase == timeline.Busy:
		t.refusals++
	case c.Phase == timeline.AcquireUnknown:
		t.unanswered++
	case c.F == history.Report:
		t.operation = history.Purchase // Readers report on the same stock.
	case c.Phase == timeline.WorkSent:
		t.operation = c.F
	case c.Phase == timeline.WorkDone && c.Outcome == history.Info:
		t.unknown++
	case c.Phase == timeline.WorkDone && c.Outcome == history.OK && c.Done:
		t.done++
	}
}

// damage says what became of the data, as a clause, if that was any harm.
func (t *tally) damage() string {
	switch {
	case t.oversold > 0:
		return count(t.oversold, "item") + " " + were(t.oversold) + " oversold"
	case t.lost > 0:
		return count(t.lost, "update") + " " + were(t.lost) + " lost"
	case t.overdrawn > 0:
		return "the pool was overdrawn " + times(t.overdrawn)
	case t.torn > 0:
		return count(t.torn, "report") + " " + were(t.torn) + " torn"
	case t.late > 0:
		return "a former leader's duty landed after its successor's " + times(t.late)
	case t.effects > t.records && t.operation != history.Term:
		return t.effectsClause()
	}
	return ""
}

func (t *tally) effectsClause() string {
	switch {
	case t.operation == history.Job && t.records == 1:
		return "the job took effect " + times(t.effects)
	case t.operation == history.Job:
		return count(t.records, "job") + " took effect " + times(t.effects) + " in all"
	case t.records == 1:
		return "the cache entry was rebuilt " + times(t.effects)
	}
	return fmt.Sprintf("%s cache entries were rebuilt %s in all", humanize.Comma(t.records), times(t.effects))
}

func times(n int64) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return count(n, "time")
}

// ending says how the data stood after the run, or nothing if the history does not.
func (t *tally) ending() string {
	if t.records == 0 || t.operation == "" {
		return ""
	}
	if t.operation == history.Query || t.operation == history.Term {
		if damage := t.damage(); damage != "" {
			return "Over the run, " + damage + "."
		}
		return ""
	}
	if t.operation != history.Purchase {
		return "In the end " + t.effectsClause() + "."
	}
	s := fmt.Sprintf("In the end %s %s confirmed", count(t.done, "sale"), were(t.done))
	if t.unknown > 0 {
		s += fmt.Sprintf(" (%s more went unanswered)", humanize.Comma(t.unknown))
	}
	if t.stockBefore == t.stockAfter {
		s += " and the stock stayed at " + humanize.Comma(t.stockAfter)
	} else {
		s += fmt.Sprintf(" and the stock went from %s to %s", humanize.Comma(t.stockBefore), humanize.Comma(t.stockAfter))
	}
	if damage := t.damage(); damage != "" {
		s += ": " + damage
	}
	return s + "."
}

// summary covers a run that is too long to tell event by event.
func (t *tally) summary(length interval) string {
	parts := []string{"the lock was granted " + times(t.grants)}
	if t.lockless {
		parts[0] = "the clients went ahead " + times(t.grants) + " with no lock"
	}
	if t.refusals > 0 {
		parts[0] += " and refused " + times(t.refusals)
	}
	if t.unanswered > 0 {
		parts = append(parts, count(t.unanswered, "acquire")+" got no clear answer")
	}
	if t.faults > 0 {
		parts = append(parts, count(t.faults, "fault")+" "+were(t.faults)+" injected")
	}
	if t.rejected > 0 {
		parts = append(parts, "the store rejected "+count(t.rejected, "write"))
	}
	s := "In " + duration(length.to-length.from) + " " + parts[0]
	if len(parts) > 1 {
		s += "; " + list(parts[1:])
	}
	return s + "."
}
