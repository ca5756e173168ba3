package hunt

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/scenarios"
)

// candidate is one cause, and the best trial so far that shows it.
type candidate struct {
	survey.Finding
	kind  survey.Kind
	trial *trial
	why   cause
	// between is the cause of a trial that showed it between calls, if any did. It is then not about the call in why.
	between *cause
	// ways holds the stories of other trials that showed it, in case its own proves a matter of luck.
	ways    chan *scenarios.Scenario
	offered int // how many have been put there
}

// maxWays bounds the work on one cause. Beyond it there is probably no sure way to the bug.
const maxWays = 5

// explaining returns the candidate that a trial is one more case of, or nil.
func (l *outcomes) explaining(kind survey.Kind, why cause) *candidate {
	for _, known := range l.candidates {
		// Every limit has the same remedy, so one is enough.
		if known.kind == kind && (kind == survey.Limit || known.Property == why.property && known.why.like(why) && known.why.needs() <= why.needs()) {
			return known
		}
	}
	return nil
}

// follow adds a trial to the candidate that explains it, or returns a new one.
func (l *outcomes) follow(t *trial, seen time.Time, why cause) *candidate {
	kind, refuted := t.shown()
	known := l.explaining(kind, why)
	if known == nil {
		fresh := &candidate{kind: kind, why: why, trial: t, ways: make(chan *scenarios.Scenario, maxWays)}
		fresh.Finding = survey.Finding{Property: refuted[0], Also: refuted[1:], Seen: 1, After: seen.Sub(l.began).Seconds(), Reproduced: 1, Runs: 1}
		l.candidates = append(l.candidates, fresh)
		return fresh
	}
	if known.Seen++; why.call == "" && why.kind != "" {
		known.between = &why
	}
	known.Also = union(known.Also, refuted, known.Property)
	// In a story that does not wait for a renewal, a fault meets one only on a slow machine. Such ways must not crowd out the others.
	room := maxWays
	if kind == survey.Weakness && !waitsForRenewal(t.scenario.Steps) {
		room = 1
	}
	if !known.reliable() && known.offered < room && !races(t.scenario.Steps) && why.story != known.why.story {
		known.offered++
		known.ways <- t.story(known.Property)
	}
	return nil
}

// waitsForRenewal reports whether steps let time pass before their aftermath.
func waitsForRenewal(steps scenarios.Steps) bool {
	play := steps[:max(0, slices.IndexFunc(steps, func(step scenarios.Step) bool { return step == scenarios.Step(calm) }))]
	return len(scenarios.OfType[scenarios.Sleep](play))+len(scenarios.OfType[scenarios.Keep](play)) > 0
}

// union joins two lists of properties, the gravest first, and leaves one out.
func union(a, b []checker.Property, but checker.Property) []checker.Property {
	return slices.DeleteFunc(checker.Promises(), func(p checker.Property) bool {
		return p == but || !slices.Contains(a, p) && !slices.Contains(b, p)
	})
}

// speaksForItself reports whether no reliable candidate would stand for this one in the findings.
func (l *outcomes) speaksForItself(one *candidate) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(l.candidates, func(other *candidate) bool {
		return other != one && other.reliable() && other.sameBug(one) && plainestFirst(other, one) < 0
	})
}

// plainestFirst puts first the candidate that takes least, and then the one whose property says most about the cause.
func plainestFirst(a, b *candidate) int {
	promises := checker.Promises()
	return cmp.Or(a.why.needs()-b.why.needs(), slices.Index(promises, a.Property)-slices.Index(promises, b.Property), cmp.Compare(a.After, b.After))
}

// sameBug reports whether two candidates may well have one cause. A race may have nothing to do with its trial's fault.
func (l *candidate) sameBug(other *candidate) bool {
	entails := func(a, b *candidate) bool {
		return slices.Contains(a.Also, b.Property) && (a.why.call == b.why.call || a.why.kind == "" && b.why.kind != "")
	}
	byChance := l.Property == other.Property && (!l.reliable() || !other.reliable()) && l.Runs > 1 && other.Runs > 1
	alike := l.why.like(other.why) || cmp.Or(l.between, &l.why).like(*cmp.Or(other.between, &other.why))
	return l.kind == other.kind && (alike || entails(l, other) || entails(other, l) || byChance)
}

// merged joins the candidates that have one cause, directly or through others. The most reliable, and then the plainest, speaks for them.
func merged(candidates []*candidate) (kept []*candidate) {
	left := slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.trust(), a.trust()), plainestFirst(a, b))
	})
	for len(left) > 0 {
		group := []*candidate{left[0]}
		left = left[1:]
		for i := 0; i < len(group); i++ {
			left = slices.DeleteFunc(left, func(other *candidate) bool {
				// What shows only by chance joins a group, but draws no other into it.
				joins := (i == 0 || group[i].Runs == 1 || group[i].reliable()) && group[i].sameBug(other)
				if joins {
					group = append(group, other)
				}
				return joins
			})
		}
		first := group[0]
		for _, other := range group[1:] {
			first.Seen, first.After = first.Seen+other.Seen, min(first.After, other.After)
			first.Also = union(first.Also, append(other.Also, other.Property), first.Property)
		}
		kept = append(kept, first)
	}
	return kept
}

// shownBy reports whether a trial shows the same kind of finding, on the same property.
func (l *candidate) shownBy(t *trial) bool {
	kind, refuted := t.shown()
	return kind == l.kind && slices.Contains(refuted, l.Property)
}

// reliable leaves out races, which may go otherwise on a quiet machine.
func (l *candidate) reliable() bool { return l.Reproduced == reruns && !races(l.trial.scenario.Steps) }

// trust is the chance that the next run shows the bug, by Laplace's rule of succession.
func (l *candidate) trust() float64 {
	switch {
	case l.reliable():
		return 1
	case l.Runs == 1: // the one run was picked because it did
		return 0
	}
	return float64(l.Reproduced+1) / float64(l.Runs+2)
}

// regression returns the candidate's scenario as a test: it fails until the lock is mended.
func (l *candidate) regression(s *scenarios.Scenario) *scenarios.Scenario {
	test := *s
	test.Name = "hunted-" + string(l.Property)
	test.Title = fmt.Sprintf("The lock must keep %s", l.Property)
	test.Description = "Found by `lockpick hunt`. It fails until the lock is mended."
	// The shrunk story may give a mended lock no occasion to earn upheld.
	test.Expect = scenarios.Expected{string(l.Property): expect.NotRefuted}
	switch l.kind {
	case survey.Weakness:
		test.Title = "The lock should give up no more than it has to"
		test.Description = "Found by `lockpick hunt`. The lock breaks no promise here, but this fails until its weakness is mended."
	case survey.Limit:
		test.Title, test.Expect = "A write that comes late after its check", nil
		test.Description = "Found by `lockpick hunt`. No lease prevents this; rerun it with --store fenced or --store versioned."
	}
	if test.App != nil {
		test.Title, test.Description = fmt.Sprintf("The application must keep %q", l.why.invariant), "Found by `lockpick hunt`. It fails until the application is mended."
		test.Steps = optional(test.Steps)
	}
	return &test
}

// optional lets the faults miss their commands, which a mended application may no longer send.
func optional(steps scenarios.Steps) scenarios.Steps {
	return rewritten(steps, func(step scenarios.Step) scenarios.Step {
		if fault, ok := step.(scenarios.Inject); ok && fault.At != nil {
			fault.At = new(*fault.At)
			fault.At.Optional = true
			return fault
		}
		return step
	})
}

// save moves the candidate's trial into the hunt's folder.
func (l *candidate) save(opt Options, number int) error {
	dir := filepath.Join(opt.Dir, l.kind.Folder(), fmt.Sprintf("%d-%s", number, l.Property))
	if err := os.CopyFS(dir, os.DirFS(l.trial.dir)); err != nil {
		return err
	}
	test := l.regression(l.trial.scenario)
	l.Summary, l.Cause = l.trial.report.Properties[l.Property].Witness.Summary, l.why.String()
	if l.Command = l.why.command; test.App != nil {
		l.Takes, l.Invariant = l.why.takes.String(), l.why.invariant
	}
	l.Title, l.Remedy = diagnose(l.kind, l.why)
	l.Scenario = filepath.Join(dir, folder.ScenarioFile)
	for _, step := range test.Steps {
		l.Steps = append(l.Steps, scenarios.Text(step))
	}
	if err := test.Save(l.Scenario); err != nil {
		return err
	}
	return history.Relabel(filepath.Join(dir, folder.HistoryFile), func(h *history.Header) {
		h.Scenario.Name, h.Scenario.Title, h.Scenario.Description = test.Name, test.Title, test.Description
		h.Scenario.Expect, h.Scenario.Command = test.Expect, opt.Rerun(l.Scenario)
	})
}
