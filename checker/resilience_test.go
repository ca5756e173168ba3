package checker

import (
	"slices"
	"testing"
)

func TestRenewalsOutlastMildFaults(t *testing.T) {
	const held = contended + "@1500;"
	const ahead = "fault a kind=clock by=10s; heal; serving;"
	const lost, kept = "@3000; a check g1 fail", "@3000; a check g1 ok"
	runTable(t, Resilience, "renews", []row{
		{"one reset", Refuted, held + "fault a kind=reset; heal; serving;" + lost},
		{"a short outage", Refuted, held + "fault a kind=partition; @1600; heal; serving;" + lost},
		{"a small latency", Refuted, held + "fault a kind=latency delay=50ms;" + lost},
		{"a rival finds out", Refuted, held + "fault a kind=drop; heal; serving; @3000; b acquire g3 ok"},
		{"given up long before its end", Refuted, held + "fault a kind=partition; @1700; a check g1 fail"},
		{"a rival is granted too soon for an expiry", Upheld, held + "fault a kind=drop; heal; serving; b acquire g3 ok; b release g3 ok;" + kept},
		{"a stall that it was seen to survive", Refuted, held + "runner stall duration=200ms; fault a kind=latency delay=50ms; @2900; a check g1 ok;" + lost},
		{"kept", Upheld, held + "fault a kind=reset; heal; serving;" + kept},
		{"a long outage", untested, held + "fault a kind=partition; @2300; heal; serving;" + lost},
		{"a large latency", untested, held + "fault a kind=latency delay=400ms;" + lost},
		{"two mild faults in one lease", untested, held + "fault a kind=drop; heal; serving; @1800; fault a kind=drop; heal; serving;" + lost},
		{"a clock that is still wrong", untested, ahead + "@1400;" + held + "fault a kind=reset; heal; serving;" + lost},
		{"a clock that was set right", Refuted, ahead + "fault a kind=clock by=-10s; heal; serving; @1400;" + held + "fault a kind=reset; heal; serving;" + lost},
		{"stalled", stalled, held + "fault a kind=reset; heal; serving;" + lost + "; runner stall duration=500ms"},
	})
	runTable(t, Resilience, "", []row{
		{"a lease that nobody renews", untested, held + "fault a kind=reset; heal; serving;" + lost},
	})
	runTable(t, Resilience, "renews,connection", []row{
		{"it ended with its connection", untested, held + "fault a kind=reset; heal; serving;" + lost},
	})
}

func TestOneBrokenClientIsNotAStuckLock(t *testing.T) {
	const struck = "fault a kind=reset; heal; serving;"
	const fails = "a acquire g1 info; @1500; a acquire g2 info; @3000; a acquire g3 info; @4100; a acquire g4 info;"
	const works = "b acquire g5 ok; b release g5 ok;"
	const hangs = "a acquire g1 ... wait=4s; @4100; a ...acquire g1 fail;"
	for _, c := range []struct {
		name, lines string
		resilience  Verdict
		stuck       bool
	}{
		{"errors, and then another gets it", struck + fails + works + "a acquire g6 info", Refuted, false},
		{"errors after another got it", struck + works + fails, Refuted, false},
		{"hangs while another gets it", struck + hangs + works + "a acquire g6 ... wait=1s; @5200; a ...acquire g6 fail", Refuted, false},
		{"errors, and nobody else asks", struck + fails, untested, false},
		{"nobody can get it", struck + hangs + "b acquire g5 fail", untested, true},
		{"it reconnects", struck + "a acquire g1 info; @500; a acquire g2 ok", Upheld, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := checkRun(t, "", c.lines)
			wantVerdict(t, report, Resilience, c.resilience)
			if got := report.Properties[Recovery]; (got.Verdict == Refuted) != c.stuck {
				t.Errorf("recovery is %+v", got)
			}
			if w := report.Properties[Resilience].Witness; w != nil && !slices.Contains(w.Clients, "a") {
				t.Errorf("the witness does not name a: %+v", w)
			}
		})
	}
}
