package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
)

// conclude says what became of the lock and of the data, which
// are judged apart.
func conclude(report *checker.Report, t *tally) string {
	exclusion, data := report.Properties[checker.Exclusion], report.Properties[checker.Data]
	damage := cmp.Or(t.damage(), "the data was corrupted")
	refuted, upheld := brokenPromises(report), withVerdict(report, checker.Upheld)
	weakness := report.Properties[checker.Resilience].Witness
	switch {
	case exclusion.Witness != nil:
		s := collision{exclusion.Witness}.headline()
		switch data.Verdict {
		case checker.Refuted:
			s += ", and " + damage
		case checker.Upheld:
			s += ", but the data stayed correct"
		}
		return s + "."
	case data.Verdict == checker.Refuted && exclusion.Verdict == checker.Upheld && !report.Room.Mutex():
		return "No more clients claimed the lock than it allows, yet " + damage + "."
	case data.Verdict == checker.Refuted && exclusion.Verdict == checker.Upheld:
		return "No two clients claimed the lock at once, yet " + damage + "."
	case data.Verdict == checker.Refuted:
		return "The data was not protected: " + damage + "."
	case len(refuted) > 0:
		s := "This run refuted " + refuted[0]
		if w := report.Properties[checker.Property(refuted[0])].Witness; w != nil {
			s += ": " + w.Summary
		}
		return sentence(s)
	case weakness != nil:
		return sentence("This run found a weakness, though no broken promise: " + weakness.Summary)
	case data.Verdict == checker.Upheld && t.rejected > 0:
		return "The store rejected " + count(t.rejected, "write") + ", and the data stayed correct."
	case len(upheld) == 0:
		return "This run decided nothing: no property was refuted, and none was upheld."
	}
	return survived(upheld, t) + unproved(exclusion)
}

// unproved keeps a run that did not decide exclusion from reading as if the lock had held.
func unproved(exclusion checker.Result) string {
	switch {
	case exclusion.Unexercised:
		return " But exclusion was not exercised: " + sentence(exclusion.Reason)
	case exclusion.Verdict == checker.Inconclusive:
		return " But exclusion is inconclusive."
	}
	return ""
}

// brokenPromises names the refuted properties, less any that is only a weakness.
func brokenPromises(report *checker.Report) []string {
	return slices.DeleteFunc(withVerdict(report, checker.Refuted), func(p string) bool { return checker.Property(p).IsWeakness() })
}

func survived(upheld []string, t *tally) string {
	s := "Nothing was refuted in " + count(t.grants, "grant")
	if t.lockless {
		s = "Nothing was refuted in " + count(t.grants, "operation")
	}
	if t.faults > 0 {
		s += " and " + count(t.faults, "fault")
	}
	if len(upheld) > 3 {
		upheld = append(upheld[:2:2], fmt.Sprintf("%d other properties", len(upheld)-2))
	}
	return fmt.Sprintf("%s: %s %s upheld.", s, list(upheld), were(len(upheld)))
}

func withVerdict(report *checker.Report, v checker.Verdict) []string {
	var found []string
	for _, p := range checker.Properties() {
		if report.Properties[p].Verdict == v {
			found = append(found, string(p))
		}
	}
	return found
}

// discovered reports whether a run with no expectations refuted something: a
// finding about the lock, and not a test gone wrong.
func (r *Run) discovered() bool { return r.Status == expect.Failed && len(r.Expect) == 0 }

// outcome is what became of the lock and the data, whatever was expected.
type outcome struct {
	Words   string
	Verdict checker.Verdict // gives it its colour
}

func (r *Run) outcome() outcome {
	broken := brokenPromises(r.Report)
	switch {
	case slices.Contains(broken, string(checker.Data)):
		return outcome{"data lost", checker.Refuted}
	case len(broken) > 0:
		return outcome{"lock broke", checker.Refuted}
	case r.Properties[checker.Exclusion].Verdict == checker.Upheld:
		return outcome{"lock held", checker.Upheld}
	case r.Properties[checker.Data].Verdict == checker.Upheld:
		return outcome{"data kept", checker.Upheld}
	}
	return outcome{"undecided", checker.Inconclusive}
}

// statusTone keeps a met expectation from looking like a safe lock.
func (r *Run) statusTone() expect.Status {
	if r.Status == expect.Passed && r.outcome().Verdict != checker.Upheld {
		return expect.Skipped
	}
	return r.Status
}

// badge is the run's status in one word.
func (r *Run) badge() string {
	if r.discovered() {
		return string(checker.Refuted)
	}
	return string(r.Status)
}

// explainStatus says why the run has its status. Above all it tells a new user
// that a refutation that was expected is a success.
func (r *Run) explainStatus() string {
	refuted, broken := withVerdict(r.Report, checker.Refuted), brokenPromises(r.Report)
	if r.discovered() {
		return "This run had no expectations, and found a violation: " + came(broken, checker.Refuted) + "."
	}
	if r.Status != expect.Passed {
		return sentence(strings.Join(r.Reasons, "; "))
	}
	expecting := func(names []string, want string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return r.Expect[name] != want })
	}
	var parts, races []string
	if shown := expecting(refuted, string(checker.Refuted)); len(shown) > 0 {
		parts = append(parts, "This scenario is meant to show a failure, and it did: "+came(shown, checker.Refuted)+", as expected.")
	}
	for _, v := range []checker.Verdict{checker.Refuted, checker.Upheld} {
		if names := expecting(withVerdict(r.Report, v), expect.Either); len(names) > 0 {
			races = append(races, came(names, v))
		}
	}
	if len(races) > 0 {
		parts = append(parts, "The scenario has a race that may go either way; this time "+strings.Join(races, ", and ")+".")
	}
	if others := expecting(broken, ""); len(others) > 0 {
		parts = append(parts, "With no expectation either way, "+came(others, checker.Refuted)+".")
	}
	if len(broken) < len(refuted) && r.Expect[string(checker.Resilience)] == "" {
		parts = append(parts, "A weakness (resilience) fails a run only if the scenario has an expectation of it.")
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, " ")
	case len(r.Expect) > 0:
		return "Every expectation was met. That speaks for this run, and is no proof."
	}
	return "Nothing was refuted. That speaks for this run, and is no proof."
}

// came gives "a and b were refuted".
func came(properties []string, v checker.Verdict) string {
	return fmt.Sprintf("%s %s %s", list(properties), were(len(properties)), v)
}
