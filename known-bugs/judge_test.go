package main

import (
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
)

func TestOnlyTheKnownAnswerPasses(t *testing.T) {
	finding := func(p checker.Property, also ...checker.Property) survey.Survey {
		return survey.Survey{Findings: []*survey.Finding{{Property: p, Also: also}}}
	}
	clean := survey.Survey{Properties: map[checker.Property]checker.Result{checker.Exclusion: {Verdict: checker.Upheld}}}
	for name, c := range map[string]struct {
		found       survey.Survey
		reproduced  int
		fixed, pass bool
	}{
		"found":               {found: finding(checker.Exclusion), reproduced: 9, pass: true},
		"found with another":  {found: finding(checker.Retention, checker.Exclusion), reproduced: 10, pass: true},
		"too rare":            {found: finding(checker.Exclusion), reproduced: 8},
		"another bug":         {found: finding(checker.Recovery), reproduced: 10},
		"missed":              {found: clean},
		"fixed":               {found: clean, fixed: true, pass: true},
		"fixed, yet reported": {found: finding(checker.Exclusion), fixed: true},
		"fixed, but untested": {fixed: true},
	} {
		lock := target{property: checker.Exclusion, fixed: c.fixed}
		result, err := lock.judge(&c.found, func(string, checker.Property) (int, error) { return c.reproduced, nil })
		if (err == nil) != c.pass {
			t.Errorf("%s: got %q, %v; want pass = %v", name, result, err, c.pass)
		}
	}
}

func TestAWeaknessIsNoBug(t *testing.T) {
	weak := []*survey.Finding{{Property: checker.Resilience}}
	stuck := []*survey.Finding{{Property: checker.Recovery}}
	for name, c := range map[string]struct {
		property checker.Property
		found    survey.Survey
		pass     bool
	}{
		"found":                {checker.Resilience, survey.Survey{Weaknesses: weak}, true},
		"also taken for a bug": {checker.Resilience, survey.Survey{Weaknesses: weak, Findings: stuck}, false},
		"in place of a bug":    {checker.Recovery, survey.Survey{Weaknesses: weak}, false},
		"a limit for a bug":    {checker.Data, survey.Survey{Limits: []*survey.Finding{{Property: checker.Data}}}, false},
		"interrupted":          {checker.Resilience, survey.Survey{Weaknesses: weak, Interrupted: true}, false},
	} {
		result, err := target{property: c.property}.judge(&c.found, func(string, checker.Property) (int, error) { return reruns, nil })
		if (err == nil) != c.pass {
			t.Errorf("%s: got %q, %v; want pass = %v", name, result, err, c.pass)
		}
	}
}
