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
	Lock string `json:"lock"`
	// Application says that Lock is the command of the user's own program.
	Application bool             `json:"application,omitempty"`
	Backend     string           `json:"backend"`
	Servers     []history.Server `json:"servers"`
	Classes     []string         `json:"classes"`
	TTL         string           `json:"ttl"`
	Seed        int64            `json:"seed"`
	Shard       string           `json:"shard,omitempty"`
	Command     string           `json:"command"`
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
	Trials  int     `json:"trials"`
	Seconds float64 `json:"seconds"`
	Sweep   Sweep   `json:"sweep"`
	Plays   []*Play `json:"plays"`
	// MergedAway counts the trials, after the sweep, of its placements in other plays.
	MergedAway Tally    `json:"merged_away"`
	Random     Tally    `json:"random"`
	Notes      []string `json:"notes,omitempty"`
}

// Sweep says how much of the search for single faults, and for those that follow from them, was done.
type Sweep struct {
	Placements int `json:"placements"`
	Tried      int `json:"tried"` // with a conclusive trial
	// Seconds is when it ended, from the hunt's start. It is left out if the sweep was cut short.
	Seconds float64 `json:"seconds,omitempty"`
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

// Conclusive is the number of those that decided something.
func (t Tally) Conclusive() int { return t.Clean + t.Bugs }

func (t *Tally) add(other Tally) {
	t.Clean += other.Clean
	t.Bugs += other.Bugs
	t.Inconclusive += other.Inconclusive
}

// Totals sums up the plays.
func (s *Survey) Totals() (placements int, tally Tally) {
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
	placements, sweep := s.Totals()
	s.Sweep.Placements, s.Sweep.Tried = placements, sweep.Conclusive()
	// A shard has only some of the placements, and an interrupted hunt may not have learnt them all.
	finished := sweep.Tried() == placements && upheld > 0 && s.Shard == "" && (!s.Interrupted || s.Sweep.Seconds > 0)
	switch {
	case len(s.Findings) == 1:
		s.Conclusion = "Found a bug"
	case len(s.Findings) > 1:
		s.Conclusion = fmt.Sprintf("Found %d bugs", len(s.Findings))
	case s.Interrupted && sweep.Tried() == 0:
		s.Conclusion = "No placement was tried"
	case finished && upheld == placements:
		s.Conclusion = fmt.Sprintf("No bug found, and the sweep is finished: %s upheld at all %d placements", property, placements)
	case finished:
		s.Conclusion = fmt.Sprintf("No bug found, and the sweep is finished: %s upheld at %d of %d placements", property, upheld, placements)
	default:
		s.Conclusion = fmt.Sprintf("No bug found: %s upheld at %d of %d placements", property, upheld, placements)
	}
	if open := sweep.Tried() - upheld; open > 0 && len(s.Findings) == 0 {
		s.Conclusion += fmt.Sprintf("; %d left it undecided", open)
	}
	switch untried := placements - sweep.Tried(); {
	case s.Interrupted && untried > 0:
		s.Conclusion += fmt.Sprintf("; the hunt was interrupted with %d placements untried", untried)
	case s.Interrupted:
		s.Conclusion += "; the hunt was interrupted"
	case untried > 0:
		s.Conclusion += fmt.Sprintf("; the budget left %d placements untried", untried)
	}
	if more := s.Random.Clean + s.MergedAway.Clean; more > 0 && len(s.Findings) == 0 {
		s.Conclusion += fmt.Sprintf("; no bug showed in %d trials beyond the sweep either", more)
	}
	s.Conclusion += "."
	if n := len(s.Weaknesses); n == 1 {
		s.Conclusion += " The lock has a weakness."
	} else if n > 1 {
		s.Conclusion += fmt.Sprintf(" The lock has %d weaknesses.", n)
	}
}
