// Package storytest holds the story of a run against its history. It reads the
// sentences as a person would, and shares no code with the package that writes them.
package storytest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

// Check returns what is untrue in a story and in the witnesses of its report: an act
// that never happened, or not by that client, or not in that order; a wrong count; a
// claim of no fault while one was active. A sentence that it cannot read is untrue too.
func Check(story []string, report *checker.Report, r *history.Reader) ([]string, error) {
	a := &audit{report: report, at: -1, retried: -1, told: map[int]bool{}, dead: map[string]bool{}}
	if err := r.Each(func(e *history.Event) { a.events = append(a.events, *e) }); err != nil {
		return nil, err
	}
	a.faults = faultsOf(a.events)
	for i, sentence := range story {
		if err := a.read(sentence); err != nil {
			a.untrue = append(a.untrue, fmt.Sprintf("step %d, %q: %v", i+1, sentence, err))
		}
	}
	for _, p := range checker.Properties() {
		if w := report.Properties[p].Witness; w != nil {
			a.checkCalm(w)
		}
	}
	return a.untrue, nil
}

// audit follows a story through a history, and never goes back.
type audit struct {
	report  *checker.Report
	events  []history.Event
	faults  []*fault
	at      int             // the event that the last clause told of
	retried int             // the last of the vain acquires that were counted into one clause
	told    map[int]bool    // the faults that the story has begun and not healed, by number
	dead    map[string]bool // the clients that the story has killed
	untrue  []string
}

var (
	summary  = regexp.MustCompile(`^In [\d.,]+[µm]?s the (?:lock was granted|clients went ahead) ` + howOften)
	injected = regexp.MustCompile(`([\d,]+) faults? (?:was|were) injected`)
	sales    = regexp.MustCompile(`^In the end ([\d,]+) sales? `)
	overlap  = regexp.MustCompile(`^Clients (\S+) and (\S+) both held the lock for (\S+), from when \S+ got it\.$`)
	promise  = regexp.MustCompile(`^That broke a promise: (\S+) was granted the lock while (\S+) had not released it`)
	verdict  = regexp.MustCompile(`^This (?:is a weakness, and )?refutes (\S+): (.*)\.$`)
	stall    = regexp.MustCompile(`^The machine itself.* stood still`)
	acts     = regexp.MustCompile(`^Client ([^\s,]+)(?:, brought in [^,]*,)? (.*)\.$`)
)

const howOften = `(once|twice|[\d,]+ times)`

func (a *audit) read(sentence string) error {
	if m := summary.FindStringSubmatch(sentence); m != nil {
		return a.readSummary(sentence, number(m[1]))
	}
	if m := sales.FindStringSubmatch(sentence); m != nil {
		return a.counted(number(m[1]), "sales", func(e *history.Event) bool { return e.F == history.Purchase && e.Value.Done })
	}
	if m := overlap.FindStringSubmatch(sentence); m != nil {
		return a.readCollision(m[1], m[2], true)
	}
	if m := promise.FindStringSubmatch(sentence); m != nil {
		return a.readCollision(m[2], m[1], false)
	}
	if m := verdict.FindStringSubmatch(sentence); m != nil {
		if w := a.report.Properties[checker.Property(m[1])].Witness; w == nil || w.Summary != m[2] {
			return fmt.Errorf("%s has no such witness", m[1])
		}
		return nil
	}
	if strings.HasPrefix(sentence, "Over the run, ") && a.report.Properties[checker.Data].Witness != nil {
		return nil
	}
	if strings.HasPrefix(sentence, "In the end ") {
		return a.readEffects(sentence)
	}
	if stall.MatchString(sentence) {
		return a.readStall()
	}
	if ofFaults, err := a.readFaults(sentence); ofFaults {
		return err
	}
	if m := acts.FindStringSubmatch(sentence); m != nil {
		return a.readActs(m[1], m[2])
	}
	return fmt.Errorf("nothing like it happened after line %d", a.line())
}

func (a *audit) readSummary(sentence string, grants int) error {
	faults := 0
	if m := injected.FindStringSubmatch(sentence); m != nil {
		faults = number(m[1])
	}
	if struck := slices.DeleteFunc(slices.Clone(a.faults), func(f *fault) bool { return f.planned }); faults != len(struck) {
		return fmt.Errorf("there were %d faults", len(struck))
	}
	return a.counted(grants, "grants", func(e *history.Event) bool { return e.F == history.Acquire && e.Type == history.OK })
}

var lastCount = regexp.MustCompile(howOften + `(?: in all)?\.$`)

func (a *audit) readEffects(sentence string) error {
	var effects int64
	for _, e := range a.events {
		if e.F == history.Final {
			effects += e.Value.Effects
		}
	}
	if m := lastCount.FindStringSubmatch(sentence); m == nil || int64(number(m[1])) != effects {
		return fmt.Errorf("there were %d effects", effects)
	}
	return nil
}

func (a *audit) counted(told int, things string, is func(*history.Event) bool) error {
	n := 0
	for i := range a.events {
		if is(&a.events[i]) {
			n++
		}
	}
	if n != told {
		return fmt.Errorf("there were %d %s", n, things)
	}
	return nil
}

func (a *audit) readCollision(first, second string, overlapped bool) error {
	w := a.report.Properties[checker.Exclusion].Witness
	if w == nil || !slices.Contains(w.Clients, first) {
		return fmt.Errorf("exclusion has no witness with %s", first)
	}
	if overlapped != (w.To > w.From) {
		return fmt.Errorf("the certain holds overlapped for %s", w.To-w.From)
	}
	if !slices.ContainsFunc(a.events, func(e history.Event) bool {
		return e.F == history.Acquire && e.Type == history.OK && e.Process == second && e.Time == w.From
	}) {
		return fmt.Errorf("it did not begin with a grant to %s", second)
	}
	return nil
}

// readStall places a stall at its start. It is recorded at its end, so it moves nothing on.
func (a *audit) readStall() error {
	if a.find(a.at, func(e *history.Event) bool {
		return e.F == history.Stall && (a.at < 0 || e.Time-e.Value.Duration >= a.events[a.at].Time)
	}) < 0 {
		return fmt.Errorf("no stall began after line %d", a.line())
	}
	return nil
}

// find returns the first event of a kind after another, or -1.
func (a *audit) find(after int, is func(*history.Event) bool) int {
	for i := after + 1; i < len(a.events); i++ {
		if is(&a.events[i]) {
			return i
		}
	}
	return -1
}

// line is how far into the history the story has come.
func (a *audit) line() int64 {
	if last := max(a.at, a.retried); last >= 0 {
		return a.events[last].Line
	}
	return 1
}

// number reads "twice", "12 times" or "1,200".
func number(text string) int {
	if n := slices.Index([]string{"once", "twice"}, text); n >= 0 {
		return n + 1
	}
	n, _ := strconv.Atoi(strings.ReplaceAll(strings.TrimSuffix(text, " times"), ",", "")) // the patterns let only digits through
	return n
}
