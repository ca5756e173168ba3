package checker

import (
	"math"
	"slices"
	"strings"
	"testing"
)

const contended = aHolds + "b acquire g2 fail;"

func TestDoubtsWithholdUpheldButNotRefuted(t *testing.T) {
	const overlap = "b acquire g3 ok; b check g3 ok; a check g1 ok;"
	for doubt, ending := range map[string]string{
		"did not bite":         "fault c fail; runner end",
		"was not seen to bite": "fault c ...; runner end",
		"did not fire":         "runner step step=1 error=timeout; runner end",
		"only 0 of 2 steps":    "runner start steps=2; runner end",
		"did not finish":       "runner end error=interrupted",
		"stops before":         "",
		"never invoked":        "c ...acquire g9 ok; runner end",
	} {
		t.Run(doubt, func(t *testing.T) {
			report := checkLog(t, begin("")+contended+ending)
			if len(report.Doubts) != 1 || !strings.Contains(report.Doubts[0], doubt) {
				t.Errorf("doubts: %q", report.Doubts)
			}
			wantVerdict(t, report, Exclusion, Inconclusive)
			wantVerdict(t, checkLog(t, begin("")+contended+overlap+ending), Exclusion, Refuted)
		})
	}
}

func TestBrokenOffHistoryRefutesNothingThatItsEndCouldExplain(t *testing.T) {
	waiting := begin("") + aHolds + "a exit; b acquire g2 ...; @4100;"
	wantVerdict(t, checkLog(t, waiting+"c init"), Recovery, untested)
	wantVerdict(t, checkLog(t, waiting+"b ...acquire g2 fail"), Recovery, Inconclusive)
	wantVerdict(t, checkLog(t, waiting+"b ...acquire g2 fail; @9000; c init"), Recovery, Refuted)
}

func TestCaps(t *testing.T) {
	for caps, want := range map[string][]Property{
		"token,reentrant,fair,try": nil,
		"extend":                   {TokenOrder, Reentrancy, Fairness, Try},
		"lockless,token":           {Exclusion, TokenOrder, OwnerRelease, Truthful, Recovery, Retention, Resilience, Reentrancy, Fairness, Try},
	} {
		report := checkRun(t, caps, contended)
		for _, p := range Properties() {
			if got := report.Properties[p].Verdict; got == "" || p.Meaning() == "" || (got == Unsupported) != slices.Contains(want, p) {
				t.Errorf("with %s, %s (%s) is %q", caps, p, p.Meaning(), got)
			}
		}
	}
}

func TestConvertedLogs(t *testing.T) {
	for _, c := range []struct {
		p Property
		row
	}{
		{Exclusion, row{"no overlap", Upheld, "a acquire ok; b acquire fail; a release ok; b acquire ok; b release ok"}},
		{Exclusion, row{"overlap without checks", Inconclusive, "a acquire ok; b acquire ok; b release ok; a release ok"}},
		{Exclusion, row{"overlap with an outer grant", Inconclusive, "a acquire g1 ok; a acquire g2 ok; a release g2 ok; b acquire g3 ok; b release g3 ok; a release g1 ok"}},
		{Exclusion, row{"overlap after a lost grant", Inconclusive, "a acquire ok; b acquire ok; b release fail; c acquire ok; c release ok; a release ok"}},
		{Exclusion, row{"overlap around a lost grant", Inconclusive, "a acquire ok; b acquire ok; c acquire ok; b release fail; c release ok; a release ok"}},
		{Exclusion, row{"a grant that may have come dead", Inconclusive, "a acquire ok; b acquire ok; b release fail; a release ok"}},
		{Exclusion, row{"a crash that may have come after both held it", Inconclusive, "a acquire ok; b acquire ok; a exit; b release ok"}},
		{Exclusion, row{"overlap after many crashes", Inconclusive, strings.Repeat("a acquire ok; b acquire ok; a exit; b release ok;", 16) + "a acquire ok; b acquire ok"}},
		{Exclusion, row{"an expiry or a double grant", Inconclusive, "a acquire ok; b acquire ok; b release ok; a release fail"}},
		{Exclusion, row{"a known expiry", Upheld, "a init ttl=1s; a acquire ok; b acquire fail; @1100; b acquire ok; b release ok; a release fail"}},
		{Exclusion, row{"a double grant within the TTL", Refuted, "a init ttl=1s; a acquire ok; @100; b acquire ok; b release ok; a release fail"}},
		{Exclusion, row{"a release at the same time", Upheld, "a init ttl=1s; a acquire ok; b acquire fail; b acquire ok; =; a release ok"}},
		{Truthful, row{"a rival asks at the same time", Upheld, "a acquire ok; a release ok; a acquire ok; a release ok; b acquire fail; =; a acquire ok"}},
		{Truthful, row{"a release answered at the same time", untested, "a acquire ok; a release ok; =; b acquire fail"}},
		{Exclusion, row{"overlap with checks", Refuted, "a acquire ok; b acquire ok; b check ok; a extend ok"}},
		{Exclusion, row{"a check is about the latest grant", Upheld, "a init ttl=1s; a acquire ok; b acquire fail; @1100; b acquire ok; b check ok; a check fail; b release ok; a acquire ok; a check ok"}},
		{TokenOrder, row{"tokens without init", Refuted, "a acquire ok token=2; a release ok; b acquire ok token=1"}},
		{Truthful, row{"held since before the log", untested, "b acquire fail; a release ok"}},
		{Recovery, row{"refused after the bound", Refuted, "a init ttl=1s; a acquire ok; a release ok; b acquire fail; @2000; b acquire fail; @4000; b acquire fail; @4100; b acquire fail"}},
		{Recovery, row{"a late grant, or a paused waiter", Inconclusive, "a init ttl=1s; a acquire ok; b acquire ...; a release ok; @5000; b ...acquire ok"}},
		{Recovery, row{"no bound", untested, "a acquire ok; a release ok; b acquire ...; @60000; b ...acquire fail"}},
		{Retention, row{"no TTL", untested, "a acquire ok; b acquire fail; a check fail"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := checkLog(t, c.lines)
			wantVerdict(t, report, c.p, c.want)
			if len(report.Doubts) > 0 {
				t.Errorf("doubts: %q", report.Doubts)
			}
		})
	}
}

func TestWhatIsSkippedIsSaid(t *testing.T) {
	notes := strings.Join(checkRun(t, "", "a upgrade g1 ok").Notes, "\n")
	if !strings.Contains(notes, `"upgrade" on line 6`) {
		t.Errorf("notes: %s", notes)
	}
	if doubts := checkLog(t, "").Doubts; len(doubts) != 1 {
		t.Errorf("doubts on a history with no events: %q", doubts)
	}
}

func TestWitnessNamesItsLines(t *testing.T) {
	w := checkLog(t, "a acquire g1 ok; @10; b acquire g2 ok; @30; a check g1 ok; b check g2 ok").Properties[Exclusion].Witness
	var lines []int64
	for _, e := range w.Events {
		lines = append(lines, e.Line)
	}
	if w.Summary != `a and b both held "k" for 20ms` || !slices.Equal(lines, []int64{3, 5, 6, 8}) || !slices.Equal(w.Grants, []string{"g1", "g2"}) {
		t.Errorf("witness: %+v", w)
	}
}

func TestFigures(t *testing.T) {
	report := checkRun(t, "", `store setup n=1
		a purchase g1 ...; a acquire g1 ok; b purchase g2 ...; b acquire g2 ok
		@50; a check g1 ok; b check g2 ok; a write g1 fail; a write g1 ok retries=3; a commit g1 fail
		a release g1 ok; a ...purchase g1 ok done=true; b ...purchase g2 ok done=true
		@100; fault b; b exit; c acquire g3 fail; c acquire g4 info; serving
		c acquire g5 ...; @1000; c ...acquire g5 ok; c release g5 ok; runner stall duration=1ms; store final`)
	want := map[string]float64{
		"grants": 3, "busy": 1, "unknown-acquires": 1, "rejected-writes": 1, "retries": 3, "aborted-transactions": 1,
		"stalls": 1, "downtime": 900, "availability": 50, "acquire-p50": 0.001, "acquire-p99": 900, "sections-per-second": 2,
		"longest-overlap": 50, "sold": 2, "oversold": 1, "lost-updates": 1, "lost-updates-share": 50, "takeover": 900,
	}
	for _, f := range report.Figures {
		if w, ok := want[f.Name]; !ok || math.Abs(f.Value-w) > w/50 {
			t.Errorf("%s is %v, want %v", f.Name, f.Value, w)
		}
		delete(want, f.Name)
	}
	if len(want) > 0 {
		t.Errorf("missing: %v", want)
	}
}

func TestDeadlocksAreCountedInEachServersWords(t *testing.T) {
	report := checkRun(t, "", `a acquire g1 info error=Deadlock_found_when_trying_to_get_lock
		a acquire g2 ok; a write g2 fail error=ERROR:_deadlock_detected; a commit g2 info error=timeout
		b purchase g3 ...; b acquire g3 info error=deadlock; b ...purchase g3 fail error=deadlock`)
	i := slices.IndexFunc(report.Figures, func(f Figure) bool { return f.Name == "deadlocks" })
	if i < 0 || report.Figures[i].Value != 3 {
		t.Errorf("want 3 deadlocks, with the purchase's counted once: %+v", report.Figures)
	}
}
