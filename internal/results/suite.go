package results

import (
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
)

// Suite is the result of many scenarios.
type Suite struct {
	Status    expect.Status         `json:"status"` // the worst
	Counts    map[expect.Status]int `json:"counts"`
	Seconds   float64               `json:"seconds"`
	Scenarios []Entry               `json:"scenarios"`
	Shard     string                `json:"shard,omitempty"`
	Shards    []Shard               `json:"shards,omitempty"`
	Warnings  []string              `json:"warnings,omitempty"` // why the entries are not the whole suite
	Merged    bool                  `json:"merged,omitempty"`   // Its runs are copies.
	Path      string                `json:"report,omitempty"`   // of report.html, once saved
}

// Shard is one share of a suite or a hunt.
type Shard struct {
	Name string `json:"name"` // such as 2/4
	Of   string `json:"of"`   // It is equal for shards of the same work.
}

// ShardsOf reads a list such as "1/3, 2/3".
func ShardsOf(list, of string) (shards []Shard) {
	for name := range strings.SplitSeq(list, ", ") {
		if name != "" {
			shards = append(shards, Shard{Name: name, Of: of})
		}
	}
	return shards
}

// NewSuite sums up its entries, which come from the shards given, if any.
func NewSuite(entries []Entry, took time.Duration, shards ...Shard) *Suite {
	s := &Suite{Status: expect.Passed, Counts: map[expect.Status]int{}, Seconds: took.Seconds(), Scenarios: append([]Entry{}, entries...), Shards: shards}
	for _, e := range entries {
		s.Counts[e.Status]++
		if e.Status.Worse(s.Status) {
			s.Status = e.Status
		}
	}
	var names []string
	for _, shard := range shards {
		names = append(names, shard.Name)
	}
	s.Shard = strings.Join(names, ", ")
	return s
}

// Incomplete records why the entries are not the whole suite, which then cannot pass.
func (s *Suite) Incomplete(reasons ...string) {
	s.Warnings = append(s.Warnings, reasons...)
	if len(reasons) > 0 && expect.Inconclusive.Worse(s.Status) {
		s.Status = expect.Inconclusive
	}
}

// Entry is one scenario's line in a suite.
type Entry struct {
	Name    string `json:"name"`
	Title   string `json:"title,omitempty"`
	Backend string `json:"backend"`
	Seed    int64  `json:"seed,omitempty"`
	expect.Outcome
	Seconds    float64                             `json:"seconds"`
	Servers    []history.Server                    `json:"servers,omitempty"`
	Expect     map[string]string                   `json:"expect,omitempty"`
	Properties map[checker.Property]checker.Result `json:"properties,omitempty"`
	Conclusion string                              `json:"conclusion,omitempty"`
	Path       string                              `json:"report,omitempty"`
	Command    string                              `json:"command,omitempty"` // It runs the scenario again.
	NotRun     bool                                `json:"not_run,omitempty"` // An interruption came before its end.
}

// NotRun is the entry of a scenario that an interruption kept from starting, or from ending.
func NotRun(name string) Entry {
	return Entry{Name: name, NotRun: true, Status: expect.Skipped, Reasons: []string{"not run: interrupted"}}
}

// Failed returns the entry that the same scenario gets when it gives no verdict.
func (e Entry) Failed(err error) Entry {
	return Entry{Name: e.Name, Title: e.Title, Backend: e.Backend, Command: e.Command, Outcome: Failure(err)}
}

// Hunt is the result of a hunt, or of several of its shards.
type Hunt struct {
	*survey.Survey
	Merged bool   `json:"merged,omitempty"` // Its runs are copies.
	Path   string `json:"report,omitempty"` // of report.html, once saved
}

// Entry is the hunt as one line among other results.
func (h *Hunt) Entry() Entry {
	return Entry{
		Name: "hunt in " + h.Lock, Backend: h.Backend, Outcome: h.Outcome, Seconds: h.Seconds,
		Servers: h.Servers, Properties: h.Properties, Conclusion: h.Conclusion, Path: h.Path,
	}
}
