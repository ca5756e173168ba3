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
	kind     survey.Kind
	spare    bool // another candidate to the same property came first
	measured bool
	trial    *trial
	why      cause
}

// These bound the work on one property. Beyond maxSure causes are hard to tell
// apart, and beyond maxCandidates there is probably no sure way to the bug.
const (
	maxSure       = 2
	maxOpen       = 6 // being rerun at once
	maxCandidates = 16
)

// alike returns the candidates that may have to do with these properties.
func (l *outcomes) alike(refuted []checker.Property, why cause, kind survey.Kind) []*candidate {
	return slices.DeleteFunc(slices.Clone(l.candidates), func(known *candidate) bool {
		return known.kind != kind || !known.entails(refuted[0], why) && !slices.Contains(refuted, known.Property)
	})
}

// follow adds a trial to the candidate that explains it, or returns a new one.
func (l *outcomes) follow(t *trial, refuted []checker.Property, why cause, kind survey.Kind) *candidate {
	alike := l.alike(refuted, why, kind)
	sure, open := 0, 0
	for _, known := range alike {
		if known.reliable() {
			sure++
		} else if !known.measured {
			open++
		}
	}
	// Every limit has the same remedy, so one sure way to it is enough.
	enough := sure >= maxSure || open >= maxOpen || len(alike) >= maxCandidates || kind == survey.Limit && sure+open > 0
	for _, known := range alike {
		// One that needs no fault explains all others, and one that does, those in the same
		// call. But while it may prove a rare race, another way to the bug is worth having.
		explains := known.why.kind == "" || why.kind != "" && known.why.call == why.call
		same := kind != survey.Limit && known.why.kind == why.kind && known.trial.scenario.Name == t.scenario.Name
		if enough || races(t.scenario.Steps) || explains && (known.reliable() || same) {
			known.Seen++
			return nil
		}
	}
	fresh := &candidate{kind: kind, spare: len(alike) > 0, why: why, trial: t}
	fresh.Finding = survey.Finding{Property: refuted[0], Also: refuted[1:], Seen: 1, After: time.Since(l.began).Seconds(), Reproduced: 1, Runs: 1}
	l.candidates = append(l.candidates, fresh)
	return fresh
}

// bestHope reports whether no other candidate to its property shows it more surely.
func (l *outcomes) bestHope(one *candidate) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return one == slices.MinFunc(l.alike([]checker.Property{one.Property}, one.why, one.kind), surestFirst)
}

// speaksForItself reports whether no reliable candidate would stand for this one in the findings.
func (l *outcomes) speaksForItself(one *candidate) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(l.candidates, func(other *candidate) bool {
		return other.reliable() && surestFirst(other, one) < 0 && other.concerns(one) && other.why.like(one.why)
	})
}

func surestFirst(a, b *candidate) int {
	return cmp.Or(cmp.Compare(b.trust(), a.trust()), len(a.trial.scenario.Steps)-len(b.trial.scenario.Steps), cmp.Compare(a.After, b.After))
}

// merged joins the candidates that turned out, once shrunk, to refute one property for one
// cause. The most reliable, and then the shortest, speaks for them.
func merged(candidates []*candidate) (kept []*candidate) {
	for _, next := range slices.SortedStableFunc(slices.Values(candidates), surestFirst) {
		i := slices.IndexFunc(kept, func(k *candidate) bool { return k.covers(next) })
		if i < 0 {
			kept = append(kept, next)
		} else {
			kept[i].Seen += next.Seen
			kept[i].After = min(kept[i].After, next.After)
		}
	}
	return kept
}

func (l *candidate) concerns(other *candidate) bool {
	return l.kind == other.kind && (l.Property == other.Property || l.entails(other.Property, other.why))
}

// entails reports whether the candidate's bug may be why a trial refutes p first. Two holders with no fault and
// no stale call are a bug of their own: a lock that lets everyone in also does so after a stale release.
func (l *candidate) entails(p checker.Property, why cause) bool {
	return slices.Contains(l.Also, p) && (p != checker.Exclusion || why.kind != "")
}

// covers takes in any race, which may have nothing to do with its trial's fault.
func (l *candidate) covers(other *candidate) bool {
	return l.concerns(other) && (!other.reliable() || l.why.like(other.why))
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
	return &test
}

// save moves the candidate's trial into the hunt's folder.
func (l *candidate) save(opt Options, number int) error {
	dir := filepath.Join(opt.Dir, l.kind.Folder(), fmt.Sprintf("%d-%s", number, l.Property))
	if err := os.CopyFS(dir, os.DirFS(l.trial.dir)); err != nil {
		return err
	}
	test := l.regression(l.trial.scenario)
	l.Summary, l.Cause = l.trial.report.Properties[l.Property].Witness.Summary, l.why.String()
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
