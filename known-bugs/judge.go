package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
)

// A finding's scenario must refute the property in this many of its reruns.
const needed, reruns = 9, 10

// hunt returns what a hunt showed, or an error if that is not the known answer.
func (t target) hunt() (string, error) {
	var found survey.Survey
	if err := lockpick(&found, append([]string{"hunt"}, t.flags...)...); err != nil {
		return "", err
	}
	return t.judge(&found, reproduce)
}

func (t target) judge(found *survey.Survey, reproduce func(string, checker.Property) (int, error)) (string, error) {
	findings := slices.DeleteFunc(slices.Concat(found.Findings, found.Weaknesses), func(f *survey.Finding) bool {
		return f.Property != t.property && !slices.Contains(f.Also, t.property) || !t.sign.fits(f)
	})
	// A lock with a sign has other bugs, which may refute the same property.
	verdict, otherBugs := found.Properties[t.property].Verdict, t.sign != ""
	switch tested := verdict == checker.Upheld || otherBugs && verdict == checker.Refuted; {
	case found.Interrupted:
		return "", errors.New("the hunt was interrupted")
	case t.property == checker.Resilience && !otherBugs && len(found.Findings) > 0:
		return "", fmt.Errorf("a bug was reported in a lock that is at most weak: %s", found.Findings[0].Scenario)
	case t.fixed && len(findings) > 0:
		return "", fmt.Errorf("reported in a lock that is free of it: %s", findings[0].Scenario)
	case t.fixed && !tested:
		return "", fmt.Errorf("not found, but not upheld either, in %d trials", found.Trials)
	case t.fixed:
		return fmt.Sprintf("not found in %d trials, as it should be", found.Trials), nil
	case len(findings) == 0:
		return "", fmt.Errorf("not found in %d trials", found.Trials)
	}
	var result string
	for _, f := range findings {
		n, err := reproduce(f.Scenario, t.property)
		if err != nil {
			return "", err
		}
		if result = fmt.Sprintf("found after %.0f s, and its %d steps reproduced it %d of %d: %s", f.After, len(f.Steps), n, reruns, f.Scenario); n >= needed {
			return result, nil
		}
	}
	return "", errors.New(result)
}

// reproduce counts the reruns of a scenario that refute the property. They mostly wait, so several run at once.
func reproduce(scenario string, property checker.Property) (refuted int, _ error) {
	const each = 2
	tallies, errs := make([]struct {
		Verdicts map[checker.Property]map[checker.Verdict]int
	}, reruns/each), make([]error, reruns/each)
	var running sync.WaitGroup
	for i := range tallies {
		out := filepath.Join(filepath.Dir(scenario), "reruns", strconv.Itoa(i+1))
		running.Go(func() {
			errs[i] = lockpick(&tallies[i], "run", scenario, "--repeat", strconv.Itoa(each), "--seed", strconv.Itoa(i*each), "--out", out)
		})
	}
	running.Wait()
	for _, tally := range tallies {
		refuted += tally.Verdicts[property][checker.Refuted]
	}
	return refuted, errors.Join(errs...)
}

// lockpick runs a command and decodes its result.json, which --json also prints.
func lockpick(result any, args ...string) error {
	cmd := exec.Command("bin/lockpick", append(args, "--json")...)
	cmd.Stderr = os.Stderr
	out, exit := cmd.Output() // a finding exits with 1, so the status decides
	var outcome expect.Outcome
	if err := json.Unmarshal(out, &outcome); err != nil {
		return fmt.Errorf("lockpick %s gave no result: %w", args[0], errors.Join(exit, err))
	}
	if outcome.Status == expect.Errored || outcome.Status == expect.Skipped {
		return fmt.Errorf("lockpick %s: %s: %v", args[0], outcome.Status, outcome.Reasons)
	}
	return json.Unmarshal(out, result)
}
