package expect

import (
	"testing"

	"github.com/lockpick/lockpick/checker"
)

func TestJudge(t *testing.T) {
	refuted, upheld := checker.Result{Verdict: checker.Refuted}, checker.Result{Verdict: checker.Upheld}
	open := checker.Result{Verdict: checker.Inconclusive}
	untested := checker.Result{Verdict: checker.Inconclusive, Unexercised: true}
	for _, c := range []struct {
		got    checker.Result
		want   string
		doubts []string
		status Status
	}{
		{refuted, "refuted", nil, Passed},
		{refuted, "upheld", nil, Failed},
		{upheld, "refuted", nil, Failed},
		{upheld, Either, nil, Passed},
		{open, Either, nil, Inconclusive},
		{refuted, NotRefuted, nil, Failed},
		{upheld, NotRefuted, nil, Passed},
		{untested, NotRefuted, nil, Passed},
		{open, NotRefuted, nil, Inconclusive},
		{untested, NotRefuted, []string{"a fault did not bite"}, Inconclusive},
		{untested, "upheld", nil, Inconclusive},
		{checker.Result{Verdict: checker.Unsupported}, "upheld", nil, Inconclusive},
		{refuted, "refuted", []string{"a fault did not bite"}, Inconclusive},
		{refuted, "", []string{"a fault did not bite"}, Failed},
		{refuted, "", nil, Failed},
		{upheld, "", nil, Passed},
		{untested, "", nil, Passed},
		{open, "", nil, Inconclusive},
	} {
		want := map[string]string{}
		if c.want != "" {
			want["data"] = c.want
		}
		report := &checker.Report{Properties: map[checker.Property]checker.Result{checker.Data: c.got}, Doubts: c.doubts}
		if got := Judge(report, want); got.Status != c.status || (got.Status == Passed) != (len(got.Reasons) == 0) {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}
