// Package survey sums up the verdicts of a hunt's many trials.
package survey

import (
	"fmt"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
)

// Survey is what a hunt found and what it covered. Its JSON form is the hunt's result.json.
type Survey struct {
	Lock    string           `json:"lock"`
	Backend string           `json:"backend"`
	Servers []history.Server `json:"servers"`
	Classes []string         `json:"classes"`
	TTL     string           `json:"ttl"`
	Seed    int64            `json:"seed"`
	Shard   string           `json:"shard,omitempty"`
	Command string           `json:"command"`
	expect.Outcome
	Conclusion string `json:"conclusion"`
	// The conclusion rests on Headline, which was upheld at Upheld placements.
	Headline checker.Property `json:"headline"`
	Upheld   int              `json:"upheld"`

	Properties map[checker.Property]checker.Result `json:"properties"`
	Findings   []*Finding                          `json:"findings"`
	Limits     []*Finding                          `json:"limits"`

	// Trials counts every run to its end: plays, placements, random schedules and reruns.
	Trials  int      `json:"trials"`
	Seconds float64  `json:"seconds"`
	Plays   []*Play  `json:"plays"`
	Random  Tally    `json:"random"`
	Notes   []string `json:"notes,omitempty"`
}

// Play is one short story, and how its single-fault placements came out.
type Play struct {
	Name       string `json:"name"`
	Broken     bool   `json:"broken,omitempty"` // it fails with no fault, so none was placed
	Placements int    `json:"placements"`
	Tally
}

// Tally counts trials by how they came out.
type Tally struct {
	Clean        int `json:"clean"`
	Bugs         int `json:"bugs"`
	Inconclusive int `json:"inconclusive"` // the fault missed, or the machine stalled
}

// Tried is the number of trials.
func (t Tally) Tried() int { return t.Clean + t.Bugs + t.Inconclusive }

func (t *Tally) add(other Tally) {
	t.Clean += other.Clean
	t.Bugs += other.Bugs
	t.Inconclusive += other.Inconclusive
}

// Finding is a bug in the lock or, under Limits, something that no lease can prevent.
type Finding struct {
	Property checker.Property   `json:"property"`
	Also     []checker.Property `json:"also,omitempty"` // refuted by the same cause
	Summary  string             `json:"summary"`
	Cause    string             `json:"cause"`
	Steps    []string           `json:"steps"`
	Seen     int                `json:"seen"` // in how many trials of the search
	// After is when the first of them ended, in seconds from the hunt's start.
	After float64 `json:"after"`
	// The scenario showed it Reproduced times in Runs.
	Reproduced int    `json:"reproduced"`
	Runs       int    `json:"runs"`
	Scenario   string `json:"scenario"` // the path of its YAML file
	Report     string `json:"report,omitempty"`
}

// Sweep sums up the plays.
func (s *Survey) Sweep() (placements int, tally Tally) {
	for _, p := range s.Plays {
		placements += p.Placements
		tally.add(p.Tally)
	}
	return placements, tally
}

// Conclude states what the hunt proved, and no more. upheld counts the
// placements at which property was upheld.
func (s *Survey) Conclude(property checker.Property, upheld int) {
	s.Headline, s.Upheld = property, upheld
	placements, sweep := s.Sweep()
	plays := 0
	for _, p := range s.Plays {
		if p.Placements > 0 {
			plays++
		}
	}
	switch {
	case len(s.Findings) == 1:
		s.Conclusion = "Found a bug"
	case len(s.Findings) > 1:
		s.Conclusion = fmt.Sprintf("Found %d bugs", len(s.Findings))
	case upheld == placements && placements > 0:
		s.Conclusion = fmt.Sprintf("No bug found: %s upheld at all %d single-fault placements in %d plays", property, placements, plays)
	default:
		s.Conclusion = fmt.Sprintf("No bug found: %s upheld at %d of %d single-fault placements in %d plays", property, upheld, placements, plays)
		if open := sweep.Tried() - upheld; open > 0 {
			s.Conclusion += fmt.Sprintf("; %d inconclusive", open)
		}
	}
	if untried := placements - sweep.Tried(); untried > 0 {
		s.Conclusion += fmt.Sprintf("; the budget left %d placements untried", untried)
	}
	if s.Random.Clean > 0 && len(s.Findings) == 0 {
		s.Conclusion += fmt.Sprintf("; nothing was refuted in %d random schedules either", s.Random.Clean)
	}
	s.Conclusion += "."
}
