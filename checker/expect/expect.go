// Package expect compares the checker's verdicts with what a scenario expected.
package expect

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockpick/lockpick/checker"
)

// The expectations that are not verdicts.
const (
	// Either is for a true race: refuted and upheld both meet it.
	Either = "either"
	// NotRefuted is for a story that only a broken lock takes far enough to test
	// the property: upheld meets it, and so does a property left unexercised.
	NotRefuted = "not-refuted"
)

// All lists what a scenario can expect of a property.
var All = []string{string(checker.Refuted), string(checker.Upheld), Either, NotRefuted}

// Status is how a run came out.
type Status string

// The statuses, from best to worst.
const (
	Passed       Status = "passed"
	Skipped      Status = "skipped" // unsupported here, so not run
	Inconclusive Status = "inconclusive"
	Errored      Status = "error" // the harness or the driver failed: no verdict on the lock
	Failed       Status = "failed"
)

// Statuses lists the statuses, from best to worst.
var Statuses = []Status{Passed, Skipped, Inconclusive, Errored, Failed}

// Worse reports whether s is worse than other.
func (s Status) Worse(other Status) bool {
	return slices.Index(Statuses, s) > slices.Index(Statuses, other)
}

// Outcome is a status with the reasons why it is not Passed.
type Outcome struct {
	Status  Status   `json:"status"`
	Reasons []string `json:"reasons,omitempty"`
}

// Met reports whether a result is the one expected.
func Met(want string, got checker.Result) bool {
	switch want {
	case Either:
		return decided(got.Verdict)
	case NotRefuted:
		return got.Verdict == checker.Upheld || got.Unexercised
	}
	return want == string(got.Verdict)
}

func decided(v checker.Verdict) bool { return v == checker.Refuted || v == checker.Upheld }

// Judge holds a report against the expected verdict of each property. With no
// expectations, any refutation fails. A property that was never put to the test
// counts only if it was expected, and so does resilience, which is no promise.
func Judge(report *checker.Report, want map[string]string) Outcome {
	var failed, open []string
	for _, name := range slices.Sorted(maps.Keys(report.Properties)) {
		got := report.Properties[name]
		expected, pinned := want[string(name)]
		switch {
		case pinned && Met(expected, got), !pinned && name == checker.Resilience:
		case got.Verdict == checker.Refuted && (len(want) == 0 || expected == NotRefuted):
			failed = append(failed, fmt.Sprintf("%s was refuted", name))
		case pinned && decided(got.Verdict):
			failed = append(failed, fmt.Sprintf("%s was %s, but %s was expected", name, got.Verdict, expected))
		case pinned, len(want) == 0 && got.Verdict == checker.Inconclusive && !got.Unexercised:
			open = append(open, fmt.Sprintf("%s is %s: %s", name, got.Verdict, got.Reason))
		}
	}
	switch {
	case len(failed) > 0:
		return Outcome{Failed, failed}
	case len(report.Doubts) > 0:
		return Outcome{Inconclusive, report.Doubts}
	case len(open) > 0:
		return Outcome{Inconclusive, open}
	}
	return Outcome{Status: Passed}
}
