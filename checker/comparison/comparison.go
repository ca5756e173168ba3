// Package comparison holds the result of comparing locks: what scenarios/compare
// fills in and reports shows.
package comparison

import (
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
)

// Comparison is several locks put through the same stories.
type Comparison struct {
	// Status is about the runs being complete, and never about the locks.
	expect.Outcome
	Command    string  `json:"command"`
	Machine    string  `json:"machine"`
	Seconds    float64 `json:"seconds"`
	Faults     []Story `json:"faults"`
	Benchmarks []Story `json:"benchmarks"`
	Locks      []*Lock `json:"locks"`
}

// Story is one column of the matrix, or one performance run.
type Story struct {
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

// The stories whose results have a meaning of their own.
const (
	Paused   = "holder-paused"
	Low      = "low-contention"
	High     = "high-contention"
	Takeover = "takeover"
	NodeLoss = "node-loss"
)

// Availability names the figure of a NodeLoss run: the percentage of the outage in which sales went on.
const Availability = "selling"

// Lock is one lock's results. Its cells are keyed by the story's name.
type Lock struct {
	Name       string           `json:"name"`
	Summary    string           `json:"summary"`
	Backend    string           `json:"backend"`
	Caps       []string         `json:"caps"`
	Servers    []history.Server `json:"servers,omitempty"`
	Durability string           `json:"durability,omitempty"` // of the performance runs
	NotRun     string           `json:"not_run,omitempty"`    // why
	Store      string           `json:"guarded_store"`        // fenced, or with no token versioned
	Plain      map[string]*Cell `json:"plain"`
	Guarded    map[string]*Cell `json:"guarded"`
	Benchmarks map[string]*Cell `json:"benchmarks"`
}

// Can reports whether the lock declares a cap.
func (l *Lock) Can(name string) bool { return slices.Contains(l.Caps, name) }

// State sums up a run.
type State string

// The states.
const (
	Upheld       State = "upheld"
	LockRefuted  State = "lock-refuted" // the lock broke a promise, and no data was seen lost
	DataRefuted  State = "data-refuted"
	Inconclusive State = "inconclusive"
	Unsupported  State = "unsupported"
	Errored      State = "error"
	NotRun       State = "not-run"
)

// Cell is one run.
type Cell struct {
	State    State              `json:"state"`
	Detail   string             `json:"detail"` // the witness, the coverage, or why there is neither
	Refuted  []checker.Property `json:"refuted,omitempty"`
	DataHeld bool               `json:"data_held"`
	Blocked  bool               `json:"blocked,omitempty"` // a rival waited in vain
	Figures  map[string]float64 `json:"figures,omitempty"`
	Report   string             `json:"report,omitempty"` // relative to the comparison's folder
}

var dataProperties = []checker.Property{checker.Data, checker.Isolation, checker.Linearizable}

// Judge sums up a run's verdicts.
func Judge(report *checker.Report) Cell {
	cell := Cell{Figures: map[string]float64{}}
	for _, f := range report.Figures {
		cell.Figures[f.Name] = f.Value
	}
	for _, p := range checker.Properties() {
		if report.Properties[p].Verdict == checker.Refuted {
			cell.Refuted = append(cell.Refuted, p)
		}
	}
	cell.State, cell.Detail = state(report, cell.Refuted)
	// A fenced store that was shown tokens out of order kept its data by luck.
	cell.DataHeld = cell.State == Upheld || cell.State == LockRefuted &&
		report.Properties[checker.Data].Verdict == checker.Upheld && !slices.Contains(cell.Refuted, checker.TokenOrder)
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
