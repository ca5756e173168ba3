package comparison

import (
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
)

var dataProperties = []checker.Property{checker.Data, checker.Isolation, checker.Linearizable}

// Judge sums up the verdicts of a run on a store.
func Judge(report *checker.Report, store Store) Cell {
	cell := Cell{Figures: map[string]float64{}}
	for _, f := range report.Figures {
		cell.Figures[f.Name] = f.Value
	}
	for _, p := range checker.Properties() {
		switch result := report.Properties[p]; {
		case result.Verdict != checker.Refuted:
		case p == checker.Resilience:
			cell.Weakness = result.Witness.Summary
		default:
			cell.Refuted = append(cell.Refuted, p)
		}
	}
	cell.State, cell.Detail = state(report, cell.Refuted)
	// A fenced store that was shown tokens out of order kept its data by luck. The others never see a token.
	lucky := store == Fenced && slices.Contains(cell.Refuted, checker.TokenOrder)
	cell.DataHeld = cell.State == Upheld ||
		cell.State == LockRefuted && report.Properties[checker.Data].Verdict == checker.Upheld && !lucky
	return cell
}

func state(report *checker.Report, refuted []checker.Property) (State, string) {
	for _, p := range dataProperties {
		if slices.Contains(refuted, p) {
			return DataRefuted, report.Properties[p].Witness.Summary
		}
	}
	data := report.Properties[checker.Data]
	if len(refuted) > 0 {
		return LockRefuted, report.Properties[refuted[0]].Witness.Summary
	}
	if outcome := expect.Judge(report, nil); outcome.Status != expect.Passed {
		return Inconclusive, outcome.Reasons[0]
	}
	// A run passes even if it tested nothing, so upheld asks for more.
	if data.Verdict != checker.Upheld {
		return Inconclusive, "data was not put to the test: " + data.Reason
	}
	if exclusion := report.Properties[checker.Exclusion]; exclusion.Verdict == checker.Inconclusive {
		return Inconclusive, "exclusion was not put to the test: " + exclusion.Reason
	}
	return Upheld, data.Coverage
}
