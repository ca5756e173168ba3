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
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/scenarios"
)

// outcomes keeps what the trials have shown.
type outcomes struct {
	opt   Options
	began time.Time

	mu         sync.Mutex
	survey     survey.Survey
	candidates []*candidate
	upheld     map[checker.Property]int            // trials
	swept      map[checker.Property]int            // of those, single-fault placements
	others     map[checker.Property]checker.Result // what is said of a property that is neither upheld nor refuted
	refuted    map[checker.Property]checker.Result
	errors     int
	failure    expect.Outcome // of the first trial that gave no verdict
}

func newOutcomes(plan *scenarios.Plan, opt Options, began time.Time) *outcomes {
	l := &outcomes{
		opt: opt, began: began, upheld: map[checker.Property]int{}, swept: map[checker.Property]int{},
		others: map[checker.Property]checker.Result{}, refuted: map[checker.Property]checker.Result{},
		survey: survey.Survey{
			Lock: cmp.Or(plan.Lock, plan.Driver), Backend: plan.Backend, TTL: plan.Params["ttl"],
			Seed: plan.Seed, Shard: opt.Shard.String(), Plays: []*survey.Play{},
		},
	}
	for _, class := range opt.Classes {
		l.survey.Classes = append(l.survey.Classes, string(class))
	}
	l.survey.FillLists()
	return l
}

// describe notes the servers, once they have started.
func (l *outcomes) describe(c *cluster.Cluster) {
	l.survey.Servers, l.survey.TTL = runner.Describe(c), c.RealTTL().String()
	if serversOf(c).standIn {
		l.survey.Notes = append(l.survey.Notes, "The stand-in keeps no data, so no server was restarted.")
	}
	if c.Backend.Topology == backend.Replicated && !slices.ContainsFunc(usable(serversOf(c), l.opt.Classes), variant.onServer) {
		l.survey.Notes = append(l.survey.Notes, "A fault on a server may promote a replica that lacks writes, so those need --faults amnesia.")
	}
}

func (l *outcomes) plan(play *survey.Play, placements int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	play.Placements = placements
}

// enter counts a trial. If it shows a cause not seen before, the trial becomes a candidate's.
func (l *outcomes) enter(t *trial, tally *survey.Tally) (bug bool, fresh *candidate) {
	kind, refuted := t.shown()
	var why cause
	if len(refuted) > 0 {
		why = causeOf(t)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count(t, tally)
	if len(refuted) == 0 {
		return false, nil
	}
	return kind == survey.Bug, l.follow(t, refuted, why, kind)
}

func (l *outcomes) count(t *trial, tally *survey.Tally) {
	kind, refuted := t.shown()
	for p, result := range t.report.Properties {
		switch {
		case slices.Contains(refuted, p) && kind != survey.Limit:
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
	case kind == survey.Bug:
		tally.Bugs++
	case len(t.report.Doubts) > 0 || t.stalled():
		tally.Inconclusive++
	default:
		tally.Clean++
	}
}

// failed counts a trial that gave no verdict.
func (l *outcomes) failed(tally *survey.Tally, p placement, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if tally.Inconclusive++; errors.Is(err, errPromoted) {
		return
	}
	status := expect.Errored
	if errors.Is(err, backend.ErrUnsupported) {
		status = expect.Skipped
	}
	if l.errors++; status.Worse(l.failure.Status) {
		l.failure = expect.Outcome{Status: status, Reasons: []string{fmt.Sprintf("in the play %q with `%s`: %v", p.play.Name, scenarios.Text(p.fault), err)}}
	}
}

func (l *outcomes) status() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	placements, sweep := l.survey.Sweep()
	text := fmt.Sprintf("%d of %d placements", sweep.Tried(), placements)
	if n := l.survey.Random.Tried(); n > 0 {
		text += fmt.Sprintf(", %d random schedules", n)
	}
	var found []checker.Property
	for _, candidate := range l.candidates {
		if candidate.kind == survey.Bug && !slices.Contains(found, candidate.Property) {
			found = append(found, candidate.Property)
		}
	}
	if len(found) > 0 {
		return fmt.Sprintf("%s; refuted: %v", text, found)
	}
	if l.has(survey.Weakness) {
		return text + "; a weakness, but no bug so far"
	}
	return text + "; no bug so far"
}

func (l *outcomes) has(kind survey.Kind) bool {
	return slices.ContainsFunc(l.candidates, func(candidate *candidate) bool { return candidate.kind == kind })
}

// close writes the findings, once all work has ended, and sums up.
func (l *outcomes) close(trials int, interrupted bool) (*survey.Survey, error) {
	s := &l.survey
	s.Trials, s.Seconds, s.Interrupted = trials, time.Since(l.began).Seconds(), interrupted
	s.Properties = map[checker.Property]checker.Result{}
	for _, p := range checker.Properties() {
		s.Properties[p] = l.verdict(p)
	}
	for _, candidate := range merged(l.candidates) {
		list := s.List(candidate.kind)
		if candidate.kind != survey.Limit {
			s.Properties[candidate.Property] = candidate.trial.report.Properties[candidate.Property]
		}
		if err := candidate.save(l.opt, len(*list)+1); err != nil {
			return nil, err
		}
		*list = append(*list, &candidate.Finding)
	}
	headline := checker.Exclusion
	if s.Properties[headline].Verdict == checker.Unsupported {
		headline = checker.Data
	}
	s.Conclude(headline, l.swept[headline])
	s.Outcome = l.outcome(headline)
	return s, nil
}

func (l *outcomes) verdict(p checker.Property) checker.Result {
	if result, ok := l.refuted[p]; ok {
		return result
	}
	if n := l.upheld[p]; n > 0 {
		coverage := fmt.Sprintf("in the %d conclusive trials that put it to the test", n)
		if p.OfTheStore() && l.has(survey.Limit) {
			coverage += ", not counting the late writes under limits"
		}
		return checker.Result{Verdict: checker.Upheld, Coverage: coverage}
	}
	return cmp.Or(l.others[p], checker.Result{Verdict: checker.Inconclusive, Reason: "no trial decided it"})
}

func (l *outcomes) outcome(headline checker.Property) expect.Outcome {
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
	case s.Interrupted:
		return expect.Outcome{Status: expect.Inconclusive, Reasons: []string{"the hunt was interrupted before its budget was spent"}}
	case l.errors > 0:
		return l.failure
	case l.swept[headline] == 0:
		return expect.Outcome{Status: expect.Inconclusive, Reasons: []string{fmt.Sprintf("no trial with a fault decided %s; give it a larger --budget", headline)}}
	}
	return expect.Outcome{Status: expect.Passed}
}
