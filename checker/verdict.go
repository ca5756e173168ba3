// Package checker turns a history into a verdict on each property. It is a pure
// function of the events: it sees neither the lock's name nor any expectation.
package checker

import (
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/models"
)

// Property names something that a lock, or the data behind it, should keep.
type Property string

// The properties, as docs/properties.md defines them.
const (
	Exclusion    Property = "exclusion"
	Isolation    Property = "isolation"
	Data         Property = "data"
	Linearizable Property = "linearizable"
	TokenOrder   Property = "token-order"
	OwnerRelease Property = "owner-release"
	Truthful     Property = "truthful"
	Recovery     Property = "recovery"
	Retention    Property = "retention"
	Resilience   Property = "resilience"
	Reentrancy   Property = "reentrancy"
	Fairness     Property = "fairness"
	Try          Property = "try"
)

// Verdict is what a history says of a property.
type Verdict string

// The verdicts.
const (
	Refuted      Verdict = "refuted"
	Upheld       Verdict = "upheld"
	Inconclusive Verdict = "inconclusive"
	Unsupported  Verdict = "unsupported" // the lock does not offer the property
)

// Report is all that the checker has to say of one history.
type Report struct {
	Properties map[Property]Result `json:"properties"`
	Figures    []Figure            `json:"figures,omitempty"`
	Terms      []*Term             `json:"terms,omitempty"` // of the leader workload
	Room       timeline.Room       `json:"room,omitzero"`   // zero for a mutex
	Events     int64               `json:"events"`
	// CommandEvents is how many of the events are about commands, and Faults where the faults began and were healed.
	CommandEvents int64            `json:"-"`
	Faults        []history.Anchor `json:"-"`
	Misses        int              `json:"-"` // faults that did not bite
	// Application says that the history is one of the user's own program, and Worked that some operation of it was ok.
	Application bool `json:"application,omitempty"`
	Worked      bool `json:"-"`
	// Doubts are the reasons why nothing in this history can be upheld: a fault
	// that did not bite, a step that did not fire, a run that did not end.
	Doubts []string `json:"doubts,omitempty"`
	// Notes are things that the reader should know, such as a cut-off last line.
	Notes []string `json:"notes,omitempty"`
}

// Result is the verdict on one property, with its grounds.
type Result struct {
	Verdict  Verdict  `json:"verdict"`
	Witness  *Witness `json:"witness,omitempty"`  // when refuted
	Coverage string   `json:"coverage,omitempty"` // when upheld: what was put to the test
	Reason   string   `json:"reason,omitempty"`   // when inconclusive or unsupported
	// Unexercised marks an inconclusive verdict on a property that the history
	// never put to the test.
	Unexercised bool `json:"unexercised,omitempty"`
	// Stalled marks an inconclusive verdict that a recorded stall caused.
	Stalled bool `json:"stalled,omitempty"`
}

// Witness is the smallest part of a history that refutes a property.
type Witness struct {
	Summary string        `json:"summary"` // one plain sentence
	Key     string        `json:"key,omitempty"`
	Clients []string      `json:"clients,omitempty"`
	Grants  []string      `json:"grants,omitempty"`
	From    time.Duration `json:"from"` // the violation itself, such as the overlap
	To      time.Duration `json:"to"`
	Events  []Cited       `json:"events"`
	// Commands are the few that explain it, in words. A report fills them in, and no verdict rests on them.
	Commands []string `json:"commands,omitempty"`
	// Room is that of the lock, which a report needs to word a witness of exclusion.
	Room timeline.Room `json:"-"`
	// Window is what Porcupine refuted, for linearizable. It can draw itself.
	Window *models.Window `json:"-"`
}

// Cited is one event of a witness, in plain words.
type Cited struct {
	Line int64         `json:"line"`
	Time time.Duration `json:"time"`
	Text string        `json:"text"`
}

// Figure is something measured from the history, such as the items oversold.
type Figure struct {
	Name  string  `json:"name"`  // stable, for programs
	Label string  `json:"label"` // for people
	Value float64 `json:"value"`
	Unit  string  `json:"unit,omitempty"` // "ms", "%" or none
}

// Headline returns the property that says most about a history.
func Headline(results map[Property]Result) Property {
	if results[Exclusion].Verdict == Unsupported {
		return Data
	}
	return Exclusion
}
