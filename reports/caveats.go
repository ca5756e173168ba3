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

const guardTheStore = "Have the store refuse a stale writer: by a fencing token that reads raise too, " +
	"by a version that each write must match, or by applying each effect only once."

// remedies are the usual cures. A run shows the failure; only its twin shows a cure working.
var remedies = map[checker.Property]string{
	"exclusion":     "Remove what let the second holder in, or stop relying on the lock alone. " + guardTheStore,
	"isolation":     "The lock did not cover the whole read and write. Commit before releasing. " + guardTheStore,
	"data":          guardTheStore,
	"linearizable":  guardTheStore,
	"token-order":   "Draw the token in the same atomic step as the grant, from a counter that outlives a restart or a failover.",
	"owner-release": "Compare the owner and release, or extend, in one atomic step.",
	"truthful":      "Answer busy only when another holder is certain, and clean up after an attempt that failed.",
	"recovery":      "Give the lock its expiry, or tie it to a session, in the same atomic step that takes it.",
	"retention":     "Count the lease from when the request was sent, and confirm an extension only once it has taken effect.",
	"resilience":    "After an error, reconnect and try again: renew until the lease really ends, and put a deadline on every call.",
	"reentrancy":    "Count an owner's holds, and free the lock only with the last release.",
	"fairness":      "Grant the lock in the order of the queue, or do not declare it fair.",
	"try":           "Answer a try at once, without waiting for the holder.",
}

// remedy gives the usual cure for the property that the report leads with.
func (r *Run) remedy() string {
	if r.digest.refutes == checker.Exclusion && r.Properties[checker.Data].Verdict == checker.Upheld && r.digest.tally.rejected > 0 {
		return "It is already in place: the lock failed, but the store refused the stale writer."
	}
	return remedies[r.digest.refutes]
}
