package hunt

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
)

func TestATrialShowsItsGravestKindOfFinding(t *testing.T) {
	type list = []checker.Property
	for name, c := range map[string]struct {
		refuted list
		excuse  excuse
		kind    survey.Kind
		shown   list
	}{
		"clean":               {},
		"only resilience":     {list{checker.Resilience}, noExcuse, survey.Weakness, list{checker.Resilience}},
		"a weak, broken lock": {list{checker.Resilience, checker.Recovery}, noExcuse, survey.Bug, list{checker.Recovery}},
		"lost data":           {list{checker.Isolation, checker.Data}, noExcuse, survey.Bug, list{checker.Data, checker.Isolation}},
		"a late write":        {list{checker.Data}, lateByAFault, survey.Limit, list{checker.Data}},
		"a bug beside it":     {list{checker.Data, checker.Truthful}, lateByAFault, survey.Bug, list{checker.Truthful}},
		"a stalled write":     {refuted: list{checker.Data}, excuse: lateByStall},
	} {
		one := &trial{excuse: c.excuse, report: &checker.Report{Properties: map[checker.Property]checker.Result{}}}
		for _, p := range c.refuted {
			one.report.Properties[p] = checker.Result{Verdict: checker.Refuted}
		}
		kind, shown := one.shown()
		assert.Equal(t, c.kind, kind, name)
		assert.Equal(t, c.shown, shown, name)
	}
}
