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
	"github.com/lockpick/lockpick/checker/history"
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
	commands   map[learntCommand]string // the name of the command that follows each in its call
	errors     int
	failure    expect.Outcome // of the first trial that gave no verdict
}

func newOutcomes(plan *scenarios.Plan, opt Options, began time.Time) *outcomes {
	l := &outcomes{
		opt: opt, began: began, commands: map[learntCommand]string{}, upheld: map[checker.Property]int{}, swept: map[checker.Property]int{},
		others: map[checker.Property]checker.Result{}, refuted: map[checker.Property]checker.Result{},
		survey: survey.Survey{
			Lock: plan.Subject(), Application: plan.App != nil, Backend: plan.BackendName(), TTL: plan.Params["ttl"],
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
	if c.Backend.Topology.Forgets() && !slices.ContainsFunc(usable(serversOf(c), l.opt.Classes), variant.onServer) {
		l.survey.Notes = append(l.survey.Notes, "A fault on a server may promote a replica that lacks writes, so those need --faults amnesia.")
	}
}

// describeServers notes an application's servers.
func (l *outcomes) describeServers(servers []history.Server) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.survey.Servers = servers
}

func (l *outcomes) hasStandIn() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.survey.Servers, func(s history.Server) bool { return s.StandIn })
}

// plan counts more placements for a play.
func (l *outcomes) plan(play *survey.Play, placements int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	play.Placements += placements
}

// void takes back a placement at a rest, where the client had no traffic for the fault to meet.
func (l *outcomes) void(play *survey.Play) { l.plan(play, -1) }

func (l *outcomes) broke(play *survey.Play) {
	l.mu.Lock()
	defer l.mu.Unlock()
	play.Broken = true
}

func (l *outcomes) note(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.survey.Notes, text) {
		l.survey.Notes = append(l.survey.Notes, text)
	}
}

// verdict is how a trial came out.
type verdict int

const (
	inconclusive verdict = iota
	clean
	buggy
)

func (l *outcomes) tally(tally *survey.Tally, came verdict) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*[...]*int{inconclusive: &tally.Inconclusive, clean: &tally.Clean, buggy: &tally.Bugs}[came]++
}

// explains reports whether all that a trial refutes is known already, for such a cause.
func (l *outcomes) explains(t *trial, why cause) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	kind, refuted := t.shown()
	known := l.explaining(kind, why)
	return known != nil && !slices.ContainsFunc(refuted, func(p checker.Property) bool { return p != known.Property && !slices.Contains(known.Also, p) })
}

// enter takes in a trial's verdicts. If it shows a cause not seen before, it becomes
// a candidate's, and news says whether that looks like a bug of its own.
func (l *outcomes) enter(t *trial, seen time.Time, why cause, swept bool) (fresh *candidate, news bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kind, refuted := t.shown()
	for p, result := range t.report.Properties {
		switch {
		case slices.Contains(refuted, p) && kind != survey.Limit:
			l.refuted[p] = cmp.Or(l.refuted[p], result)
		case result.Verdict == checker.Upheld:
			if l.upheld[p]++; swept && t.conclusive() {
				l.swept[p]++
			}
		case t.report.Application && result.Unexercised && swept && t.conclusive():
			l.swept[p]++ // Its invariants held under the fault. Whether operations overlapped is for the races to show.
		case result.Verdict == checker.Unsupported || result.Unexercised:
			l.others[p] = result
		}
	}
	if len(refuted) > 0 {
		fresh = l.follow(t, seen, why)
	}
	return fresh, fresh != nil && !slices.ContainsFunc(l.candidates, func(other *candidate) bool { return other != fresh && other.sameBug(fresh) })
}

// failed notes a trial that gave no verdict.
func (l *outcomes) failed(s *scenarios.Scenario, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	status := expect.Errored
	if errors.Is(err, backend.ErrUnsupported) {
		status = expect.Skipped
	}
	if l.errors++; status.Worse(l.failure.Status) {
		l.failure = expect.Outcome{Status: status, Reasons: []string{fmt.Sprintf("in the play %q with `%s`: %v", s.Name, scenarios.Text(scenarios.OfType[scenarios.Inject](s.Steps)[0]), err)}}
	}
}

// sweepEnded notes the time, and returns a line of progress.
func (l *outcomes) sweepEnded() string {
	l.mu.Lock()
	l.survey.Sweep.Seconds = time.Since(l.began).Seconds()
	l.mu.Unlock()
	return fmt.Sprintf("%3.0f s  the sweep has ended: %s", l.survey.Sweep.Seconds, l.status())
}

func (l *outcomes) foundBug() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.has(survey.Bug)
}

func (l *outcomes) status() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	placements, sweep := l.survey.Totals()
	text := fmt.Sprintf("%d of %d placements", sweep.Conclusive(), placements)
	if n := l.survey.Random.Tried() + l.survey.MergedAway.Tried(); n > 0 {
		text += fmt.Sprintf(", and %d trials beyond them", n)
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
		s.Properties[p] = l.result(p)
	}
	found := merged(l.candidates)
	slices.SortStableFunc(found, func(a, b *candidate) int { return cmp.Compare(a.why.takes, b.why.takes) }) // Within that, the surest stay first.
	for _, candidate := range found {
		list := s.List(candidate.kind)
		if candidate.kind != survey.Limit {
			s.Properties[candidate.Property] = candidate.trial.report.Properties[candidate.Property]
		}
		if err := candidate.save(l.opt, len(*list)+1); err != nil {
			return nil, err
		}
		*list = append(*list, &candidate.Finding)
	}
	headline := checker.Headline(s.Properties)
	s.Conclude(headline, l.swept[headline])
	s.Outcome = l.outcome(headline)
	return s, nil
}

func (l *outcomes) result(p checker.Property) checker.Result {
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
	case l.swept[headline] == 0 || s.Properties[headline].Verdict != checker.Upheld:
		return expect.Outcome{Status: expect.Inconclusive, Reasons: []string{fmt.Sprintf("no trial with a fault decided %s; give it a larger --budget", headline)}}
	}
	return expect.Outcome{Status: expect.Passed}
}
