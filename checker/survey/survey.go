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
	// RunFlags are those that `lockpick run` needs to start the same servers as the hunt did.
	RunFlags []string `json:"run_flags,omitempty"`
	expect.Outcome
	// Interrupted says that a signal ended the hunt, or one of its shards, early.
	Interrupted bool   `json:"interrupted,omitempty"`
	Conclusion  string `json:"conclusion"`
	// The conclusion rests on Headline, which was upheld at Upheld placements.
	Headline checker.Property `json:"headline"`
	Upheld   int              `json:"upheld"`

	Properties map[checker.Property]checker.Result `json:"properties"`
	Findings   []*Finding                          `json:"findings"`
	Weaknesses []*Finding                          `json:"weaknesses"`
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
	Broken     bool   `json:"broken,omitempty"` // It fails with no fault, so none was placed.
	Placements int    `json:"placements"`
	Tally
}

// Tally counts trials by how they came out.
type Tally struct {
	Clean        int `json:"clean"`
	Bugs         int `json:"bugs"`
	Inconclusive int `json:"inconclusive"` // The fault missed, or the machine stalled.
}

// Tried is the number of trials.
func (t Tally) Tried() int { return t.Clean + t.Bugs + t.Inconclusive }

func (t *Tally) add(other Tally) {
	t.Clean += other.Clean
	t.Bugs += other.Bugs
	t.Inconclusive += other.Inconclusive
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
	case s.Interrupted && sweep.Tried() == 0:
		s.Conclusion = "No placement was tried"
	case upheld == placements && placements > 0:
		s.Conclusion = fmt.Sprintf("No bug found: %s upheld at all %d single-fault placements in %d plays", property, placements, plays)
	default:
		s.Conclusion = fmt.Sprintf("No bug found: %s upheld at %d of %d single-fault placements in %d plays", property, upheld, placements, plays)
		if open := sweep.Tried() - upheld; open > 0 {
			s.Conclusion += fmt.Sprintf("; %d inconclusive", open)
		}
	}
	switch untried := placements - sweep.Tried(); {
	case s.Interrupted && untried > 0:
		s.Conclusion += fmt.Sprintf("; the hunt was interrupted with %d placements untried", untried)
	case s.Interrupted:
		s.Conclusion += "; the hunt was interrupted"
	case untried > 0:
		s.Conclusion += fmt.Sprintf("; the budget left %d placements untried", untried)
	}
	if s.Random.Clean > 0 && len(s.Findings) == 0 {
		s.Conclusion += fmt.Sprintf("; no bug showed in %d random schedules either", s.Random.Clean)
	}
	s.Conclusion += "."
	if n := len(s.Weaknesses); n == 1 {
		s.Conclusion += " The lock has a weakness."
	} else if n > 1 {
		s.Conclusion += fmt.Sprintf(" The lock has %d weaknesses.", n)
	}
}
