package reports

import (
	"slices"

	"github.com/lockpick/lockpick/checker"
)

// caveat is one thing that a run took for granted or left out.
type caveat struct{ Topic, Text string }

var faultClasses = []string{"network", "pause", "crash", "clock", "amnesia"}

// assumed says what the verdicts rest on.
func (r *Run) assumed() []caveat {
	all := []caveat{
		{"Holding", "A client holds the lock only while it says so itself, and a grant promises that nobody else gets it until the release or the end of the lease. The data is judged apart."},
		{"Time", "Every event was stamped on one clock, which no fault moved."},
	}
	if r.Application {
		all[0] = caveat{"Data", "The application is judged by its invariants alone, asked once all is quiet."}
	}
	if r.Store != "" {
		all = append(all, caveat{"Store", "The " + r.Store + " store applies each single read and write atomically."})
	}
	if classes := r.digest.tally.classes; classes["clock"]+classes["amnesia"] > 0 {
		all = append(all, caveat{"Fault model", "Clocks may be wrong, or servers may forget. Many locks state that they do not survive that."})
	}
	return all
}

// leftOut says what the verdicts do not speak for, besides untested properties.
func (r *Run) leftOut() []caveat {
	all := []caveat{{"Other runs", "This is one execution. Another timing, load or setting may end differently."}}
	absent := slices.DeleteFunc(slices.Clone(faultClasses), func(class string) bool { return r.digest.tally.classes[class] > 0 })
	if len(absent) > 0 {
		all = append(all, caveat{"Faults", "None was injected of the classes " + list(absent) + "."})
	}
	return all
}

// remedy gives the usual cure for the property that the report leads with.
func (r *Run) remedy() string {
	if r.Application && r.digest.lead != nil {
		return "Let the database decide: a conditional UPDATE, a unique key, SELECT … FOR UPDATE, and one transaction for an effect and its marker."
	}
	if r.digest.refutes == checker.Exclusion && r.Properties[checker.Data].Verdict == checker.Upheld && r.digest.tally.rejected > 0 {
		return "It is already in place: the lock failed, but the store refused the stale writer."
	}
	return r.digest.refutes.Remedy()
}
