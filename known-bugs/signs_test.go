package main

import (
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
)

func TestSignsTellTheKnownBugFromOthers(t *testing.T) {
	const wipes = "after n1 was killed and lost all data, and n2 was killed and lost all data"
	for _, c := range []struct {
		sign  sign
		cause string
		fits  bool
	}{
		{slowHold, "after traffic between a and everything else was delayed by 50ms", true},
		{slowHold, "after traffic between a and everything else was delayed by 50ms, during a's acquire", false},
		{silentWaiter, "after b was cut off from everything else, during b's acquire", true},
		{silentWaiter, "after b was cut off from everything else at reply 1 from the servers to b, during b's acquire", false},
		{silentWaiter, "after a was cut off from everything else", false},
		{wipesInTurn, wipes, true},
		{serverKilled, "after n1 was killed (SIGKILL) at request 2 from a to n1", true},
		{serverKilled, "after a was paused (SIGSTOP)", false},
		{closedInAcquire, "after the connections between a and everything else were reset, during a's acquire", true},
		{closedInAcquire, "after a was paused (SIGSTOP) at reply 2 from the servers to a, during a's acquire", false},
	} {
		if got := c.sign.fits(&survey.Finding{Cause: c.cause}); got != c.fits {
			t.Errorf("%s fits %q: got %v", c.sign, c.cause, got)
		}
	}
}

func TestOtherBugsCountNeitherWay(t *testing.T) {
	hunted := func(cause string) *survey.Survey {
		return &survey.Survey{
			Findings:   []*survey.Finding{{Property: checker.Exclusion}},
			Weaknesses: []*survey.Finding{{Property: checker.Resilience, Cause: cause}},
			Properties: map[checker.Property]checker.Result{checker.Resilience: {Verdict: checker.Refuted}},
		}
	}
	for name, c := range map[string]struct {
		found       *survey.Survey
		fixed, pass bool
	}{
		"found":                   {found: hunted("known"), pass: true},
		"only another":            {found: hunted("other")},
		"fixed, but with another": {found: hunted("other"), fixed: true, pass: true},
		"fixed, yet reported":     {found: hunted("known"), fixed: true},
		"fixed, but untested":     {found: &survey.Survey{}, fixed: true},
	} {
		lock := target{property: checker.Resilience, fixed: c.fixed, sign: "known"}
		result, err := lock.judge(c.found, func(string, checker.Property) (int, error) { return reruns, nil })
		if (err == nil) != c.pass {
			t.Errorf("%s: got %q, %v; want pass = %v", name, result, err, c.pass)
		}
	}
}
