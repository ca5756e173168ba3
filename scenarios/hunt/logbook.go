package hunt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// nearestCause orders the properties so that the first one refuted says most about why.
var nearestCause = []checker.Property{
	checker.OwnerRelease, checker.Exclusion, checker.Reentrancy, checker.TokenOrder, checker.Truthful, checker.Recovery,
	checker.Retention, checker.Fairness, checker.Try, checker.Data, checker.Isolation, checker.Linearizable,
}

var ofTheStore = []checker.Property{checker.Data, checker.Isolation, checker.Linearizable}

// logbook keeps what the trials have shown.
type logbook struct {
	opt   Options
	began time.Time

	mu      sync.Mutex
	survey  survey.Survey
	leads   []*lead
	upheld  map[checker.Property]int            // trials
	swept   map[checker.Property]int            // of those, single-fault placements
	others  map[checker.Property]checker.Result // what is said of a property that is neither upheld nor refuted
	refuted map[checker.Property]checker.Result
	errors  int
	failure expect.Outcome // of the first trial that gave no verdict
}

func newLogbook(plan *scenarios.Plan, c *cluster.Cluster, opt Options, began time.Time) *logbook {
	l := &logbook{
		opt: opt, began: began, upheld: map[checker.Property]int{}, swept: map[checker.Property]int{},
		others: map[checker.Property]checker.Result{}, refuted: map[checker.Property]checker.Result{},
		survey: survey.Survey{
			Lock: cmp.Or(plan.Lock, plan.Driver), Backend: plan.Backend, Servers: scenarios.Describe(c), TTL: c.RealTTL().String(),
			Seed: plan.Seed, Shard: opt.Shard.String(), Findings: []*survey.Finding{}, Limits: []*survey.Finding{},
		},
	}
	for _, class := range opt.Classes {
		l.survey.Classes = append(l.survey.Classes, string(class))
	}
	if !keepsData(c) {
		l.survey.Notes = append(l.survey.Notes, "The stand-in keeps no data, so no server was restarted.")
	}
	if c.Backend.Asynchronous && len(c.Backend.Helpers) > 0 && !slices.ContainsFunc(usable(c, opt.Classes), func(m *move) bool { return m.alone }) {
		l.survey.Notes = append(l.survey.Notes, "A fault on a server may promote a replica that lacks writes, so those need --faults amnesia.")
	}
	return l
}

func (l *logbook) plan(play *survey.Play, placements int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	play.Placements = placements
}

// refutations sorts what a trial refutes into the lock's own bugs and late writes, the nearest cause first.
func (t *trial) refutations(caps []locks.Cap) (bugs, late []checker.Property) {
	refuted := slices.DeleteFunc(slices.Clone(nearestCause), func(p checker.Property) bool { return !t.refutes(p) })
	// With one holder at a time, a write can go wrong only by coming late after its
	// check. No lease prevents that, unless the lock does the writing itself.
	late = slices.DeleteFunc(slices.Clone(refuted), func(p checker.Property) bool {
		return !slices.Contains(ofTheStore, p) || t.refutes(checker.Exclusion) || slices.Contains(caps, locks.CapStore)
	})
	bugs = slices.DeleteFunc(refuted, func(p checker.Property) bool { return slices.Contains(late, p) })
	return bugs, late
}

// enter counts a trial. If it shows a cause not seen before, the trial becomes a lead's.
func (l *logbook) enter(t *trial, tally *survey.Tally, caps []locks.Cap) (bug bool, fresh *lead) {
	refuted, late := t.refutations(caps)
	var why cause
	if len(refuted)+len(late) > 0 {
		why = causeOf(t)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count(t, tally, refuted)
	switch {
	case len(refuted) > 0:
		return true, l.follow(t, refuted, why, false)
	case len(late) > 0:
		return false, l.follow(t, late, why, true)
	}
	return false, nil
}

func (l *logbook) count(t *trial, tally *survey.Tally, refuted []checker.Property) {
	for p, result := range t.report.Properties {
		switch {
		case slices.Contains(refuted, p):
			l.refuted[p] = cmp.Or(l.refuted[p], result)
		case result.Verdict == checker.Upheld:
			l.upheld[p]++
			if slices.ContainsFunc(l.survey.Plays, func(play *survey.Play) bool { return &play.Tally == tally }) {
				l.swept[p]++
			}
		case result.Verdict == checker.Unsupported || result.Unexercised:
			l.others[p] = result
		}
	}
	switch {
	case len(refuted) > 0:
		tally.Bugs++
	case len(t.report.Doubts) > 0 || t.stalled():
		tally.Inconclusive++
	default:
		tally.Clean++
	}
}

// failed counts a trial that gave no verdict.
func (l *logbook) failed(tally *survey.Tally, p placement, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if tally.Inconclusive++; errors.Is(err, errPromoted) {
		return
	}
	status := expect.Errored
	if errors.Is(err, cluster.ErrUnsupported) {
		status = expect.Skipped
	}
	if l.errors++; status.Worse(l.failure.Status) {
		l.failure = expect.Outcome{Status: status, Reasons: []string{fmt.Sprintf("in the play %q with `%s`: %v", p.play.Name, p.fault, err)}}
	}
}

func (l *logbook) status() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	placements, sweep := l.survey.Sweep()
	text := fmt.Sprintf("%d of %d placements", sweep.Tried(), placements)
	if n := l.survey.Random.Tried(); n > 0 {
		text += fmt.Sprintf(", %d random schedules", n)
	}
	var found []checker.Property
	for _, lead := range l.leads {
		if !lead.limit && !slices.Contains(found, lead.Property) {
			found = append(found, lead.Property)
		}
	}
	if len(found) > 0 {
		return fmt.Sprintf("%s; refuted: %v", text, found)
	}
	return text + "; no bug so far"
}

// close writes the findings, once all work has ended, and sums up.
func (l *logbook) close(lab *lab) (*survey.Survey, error) {
	s := &l.survey
	s.Trials, s.Seconds = int(lab.finished.Load()), time.Since(l.began).Seconds()
	s.Properties = map[checker.Property]checker.Result{}
	for _, p := range checker.Properties() {
		s.Properties[p] = l.verdict(p)
	}
	for _, lead := range merged(l.leads) {
		list, folder := &s.Findings, "findings"
		if lead.limit {
			list, folder = &s.Limits, "limits"
		} else {
			s.Properties[lead.Property] = lead.trial.report.Properties[lead.Property]
		}
		if err := lead.save(l.opt, folder, len(*list)+1); err != nil {
			return nil, err
		}
		*list = append(*list, &lead.Finding)
	}
	headline := checker.Exclusion
	if s.Properties[headline].Verdict == checker.Unsupported {
		headline = checker.Data
	}
	s.Conclude(headline, l.swept[headline])
	s.Outcome = l.outcome(headline)
	return s, nil
}

func (l *logbook) verdict(p checker.Property) checker.Result {
	if result, ok := l.refuted[p]; ok {
		return result
	}
	if n := l.upheld[p]; n > 0 {
		coverage := fmt.Sprintf("in the %d conclusive trials that put it to the test", n)
		if slices.Contains(ofTheStore, p) && slices.ContainsFunc(l.leads, func(lead *lead) bool { return lead.limit }) {
			coverage += ", not counting the late writes under limits"
		}
		return checker.Result{Verdict: checker.Upheld, Coverage: coverage}
	}
	return cmp.Or(l.others[p], checker.Result{Verdict: checker.Inconclusive, Reason: "no trial decided it"})
}

func (l *logbook) outcome(headline checker.Property) expect.Outcome {
	s := &l.survey
	if l.errors > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Trials that gave no verdict: %d. One was %s", l.errors, l.failure.Reasons[0]))
	}
	switch {
	case len(s.Findings) > 0:
		outcome := expect.Outcome{Status: expect.Failed}
		for _, f := range s.Findings {
			outcome.Reasons = append(outcome.Reasons, fmt.Sprintf("%s was refuted %s", f.Property, f.Cause))
		}
		return outcome
	case l.errors > 0:
		return l.failure
	case l.swept[headline] == 0:
		return expect.Outcome{Status: expect.Inconclusive, Reasons: []string{fmt.Sprintf("no trial with a fault decided %s; give it a larger --budget", headline)}}
	}
	return expect.Outcome{Status: expect.Passed}
}
