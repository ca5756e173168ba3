package survey

import (
	"slices"

	"github.com/lockpick/lockpick/checker"
)

// Kind says what a finding means for the lock. Only a bug fails a hunt.
type Kind string

// The kinds, the gravest first.
const (
	Bug      Kind = "bug"      // The lock broke a promise.
	Weakness Kind = "weakness" // It kept its promises, but resilience was refuted.
	Limit    Kind = "limit"    // A fault between guard and write made the write late.
)

// Kinds lists every kind, the gravest first.
var Kinds = []Kind{Bug, Weakness, Limit}

// Folder returns the name of the kind's list in a result, and of the folder that holds its scenarios.
func (k Kind) Folder() string {
	return map[Kind]string{Bug: "findings", Weakness: "weaknesses", Limit: "limits"}[k]
}

// Finding is a bug, a weakness or a limit, with the scenario that shows it.
type Finding struct {
	Property checker.Property   `json:"property"`
	Also     []checker.Property `json:"also,omitempty"` // These were refuted by the same cause.
	// Title says what is wrong with the lock, and Remedy what commonly mends it.
	Title   string `json:"title,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
	Summary string `json:"summary"`
	Cause   string `json:"cause"`
	// In an application, it breaks Invariant, and Takes says with what: no fault, a lost message, a crash or a pause past the lease.
	Invariant string `json:"invariant,omitempty"`
	Takes     string `json:"takes,omitempty"`
	// Command is the name of the server command that the fault struck, if that is known.
	Command string   `json:"command"`
	Steps   []string `json:"steps"`
	Seen    int      `json:"seen"` // in how many trials of the search
	// After is when the first of them ended, in seconds from the hunt's start.
	After float64 `json:"after"`
	// The scenario showed it Reproduced times in Runs.
	Reproduced int    `json:"reproduced"`
	Runs       int    `json:"runs"`
	Scenario   string `json:"scenario"` // the path of its YAML file
	Report     string `json:"report,omitempty"`
	// Commands are those of the witness in the run that Report shows.
	Commands []string `json:"commands,omitempty"`
}

// List returns the survey's list of one kind, for reading or changing.
func (s *Survey) List(kind Kind) *[]*Finding {
	return map[Kind]*[]*Finding{Bug: &s.Findings, Weakness: &s.Weaknesses, Limit: &s.Limits}[kind]
}

// All returns the findings of every kind.
func (s *Survey) All() []*Finding { return slices.Concat(s.Findings, s.Weaknesses, s.Limits) }

// FillLists makes each missing list an empty one, so that its JSON is never null.
func (s *Survey) FillLists() {
	for _, kind := range Kinds {
		if list := s.List(kind); *list == nil {
			*list = []*Finding{}
		}
	}
}
