// Package comparison holds the result of comparing locks: what internal/compare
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

// Store is the rule by which the protected data accepts a write.
type Store string

// The stores.
const (
	Plain     Store = "plain"
	Fenced    Store = "fenced" // only for a lock with a token
	Versioned Store = "versioned"
)

// Stores lists the stores in the order that they are shown.
var Stores = []Store{Plain, Fenced, Versioned}

// Row holds a cell for each story, by the story's name.
type Row map[string]*Cell

// Lock is one lock's results.
type Lock struct {
	Name       string           `json:"name"`              // of a built-in lock, or a driver's command
	Driver     bool             `json:"driver,omitempty"`  // The lock is the user's own.
	Control    bool             `json:"control,omitempty"` // It takes no lock, so its cells show what a store does alone.
	Summary    string           `json:"summary"`
	Backend    string           `json:"backend"`
	Caps       []string         `json:"caps"`
	Servers    []history.Server `json:"servers,omitempty"`
	Durability string           `json:"durability,omitempty"` // of the performance runs
	NotRun     string           `json:"not_run,omitempty"`    // This says why it was not run.
	Stores     map[Store]Row    `json:"stores,omitempty"`     // every store that it can use
	Benchmarks Row              `json:"benchmarks"`           // empty for a control that was not asked for

	// Plain and Guarded repeat two rows of Stores. Older results have only these.
	Store   Store `json:"guarded_store"` // fenced, or with no token versioned
	Plain   Row   `json:"plain"`
	Guarded Row   `json:"guarded"`
}

// Prepare gives the lock a row on each store that its caps allow, with no cell run yet.
func (l *Lock) Prepare(faults []Story) {
	l.Stores, l.Store = map[Store]Row{Plain: NewRow(faults), Versioned: NewRow(faults)}, Versioned
	if l.Can("token") {
		l.Stores[Fenced], l.Store = NewRow(faults), Fenced
	}
	l.Plain, l.Guarded = l.Stores[Plain], l.Stores[l.Store]
}

// NewRow returns a row with no cell run yet.
func NewRow(stories []Story) Row {
	row := Row{}
	for _, s := range stories {
		row[s.Name] = &Cell{State: NotRun}
	}
	return row
}

// On returns the lock's row on a store, or nil if it has none.
func (l *Lock) On(store Store) Row {
	switch store {
	case Plain:
		return l.Plain
	case l.Store:
		return l.Guarded
	}
	return l.Stores[store]
}

// CreditStores marks the cells where the store made the difference.
func (l *Lock) CreditStores() {
	for _, store := range Stores {
		for story, cell := range l.On(store) {
			cell.StoreSaved = cell.DataHeld && l.Plain[story].State == DataRefuted
		}
	}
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
	State      State              `json:"state"`
	Detail     string             `json:"detail"` // the witness, the coverage, or why there is neither
	Refuted    []checker.Property `json:"refuted,omitempty"`
	Weakness   string             `json:"weakness,omitempty"` // the witness against resilience, which is no promise
	DataHeld   bool               `json:"data_held"`
	StoreSaved bool               `json:"store_saved,omitempty"` // The data held, and the same story lost it on the plain store.
	Blocked    bool               `json:"blocked,omitempty"`     // After the fault, a rival waited in vain.
	Figures    map[string]float64 `json:"figures,omitempty"`
	Report     string             `json:"report,omitempty"` // relative to the comparison's folder
}
