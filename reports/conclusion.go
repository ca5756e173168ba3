package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
)

// conclude says in one sentence what became of the lock and of the data, which
// are judged apart.
func conclude(report *checker.Report, t *tally) string {
	exclusion, data := report.Properties[checker.Exclusion], report.Properties[checker.Data]
	damage := cmp.Or(t.damage(), "the data was corrupted")
	refuted, upheld := withVerdict(report, checker.Refuted), withVerdict(report, checker.Upheld)
	switch {
	case exclusion.Witness != nil:
		s := "Two clients held the lock at once for " + span(exclusion.Witness.To-exclusion.Witness.From)
		switch data.Verdict {
		case checker.Refuted:
			s += ", and " + damage
		case checker.Upheld:
			s += ", but the data stayed correct"
		}
		return s + "."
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
	case data.Verdict == checker.Upheld && t.rejected > 0:
		return "The store rejected " + count(t.rejected, "write") + ", and the data stayed correct."
	case len(upheld) == 0:
		return "This run decided nothing: no property was refuted, and none was upheld."
	}
	return survived(upheld, t)
}

func survived(upheld []string, t *tally) string {
	s := "Nothing was refuted in " + count(t.grants, "grant")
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

// explainStatus says why the run has its status. Above all it tells a newcomer
// that a refutation that was expected is a success.
func (r *Run) explainStatus() string {
	if r.Status != expect.Passed {
		return sentence(strings.Join(r.Reasons, "; "))
	}
	var shown, races []string
	for _, name := range withVerdict(r.Report, checker.Refuted) {
		switch r.Expect[name] {
		case string(checker.Refuted):
			shown = append(shown, name)
		case expect.Either:
			races = append(races, name)
		}
	}
	switch {
	case len(shown) > 0:
		return fmt.Sprintf("This scenario is meant to show a failure, and it did: %s %s refuted, as expected.",
			list(shown), were(len(shown)))
	case len(races) > 0:
		return fmt.Sprintf("This scenario is a race that may go either way; this time %s %s refuted.",
			list(races), were(len(races)))
	case len(r.Expect) > 0:
		return "Every expectation was met. That speaks for this run, and is no proof."
	}
	return "Nothing was refuted. That speaks for this run, and is no proof."
}
