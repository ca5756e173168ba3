package checker

import "testing"

const aHolds = "a acquire g1 ok; a check g1 ok;"

func TestTokenOrder(t *testing.T) {
	const both = "a acquire g1 ...; b acquire g2 ...;"
	runTable(t, TokenOrder, "token,reentrant", []row{
		{"rising", Upheld, "a acquire g1 ok token=9; b acquire g2 ok token=10"},
		{"falling", Refuted, "a acquire g1 ok token=10; b acquire g2 ok token=9"},
		{"repeated", Refuted, "a acquire g1 ok token=0; b acquire g2 ok token=0"},
		{"answered out of order", Upheld, both + "b ...acquire g2 ok token=2; a ...acquire g1 ok token=1"},
		{"shared with an early rival", Refuted, both + "b ...acquire g2 ok token=1; c acquire g3 ok token=2; c acquire g4 ok token=3; a ...acquire g1 ok token=1"},
		{"nested", Upheld, "a acquire g1 ok token=1; a acquire g2 ok token=1; b acquire g3 ok token=2"},
		{"nested, and asked for at once", Upheld, "a acquire g1 ...; a acquire g2 ...; a ...acquire g1 ok token=1; a ...acquire g2 ok token=1; b acquire g3 ok token=2"},
		{"each key counts alone", Upheld, "a acquire g1 ok token=5; b acquire g2 ok token=6; c acquire g3 ok token=1 key=j"},
		{"missing", Inconclusive, "a acquire g1 ok token=1; b acquire g2 ok"},
		{"one grant", untested, "a acquire g1 ok token=1; b acquire g2 fail"},
	})
}

func TestOwnerRelease(t *testing.T) {
	const succeeded = aHolds + "fault a; b acquire g2 ... wait=5s; @1100; b ...acquire g2 ok; b check g2 ok; serving;"
	runTable(t, OwnerRelease, "", []row{
		{"a third is granted", Refuted, succeeded + "a release g1 ok; c acquire g3 ok"},
		{"granted before the release is answered", Refuted, succeeded + "a release g1 ...; c acquire g3 ok"},
		{"the successor is told lost", Refuted, succeeded + "a extend g1 ok; b check g2 fail"},
		{"released twice", Refuted, aHolds + "a release g1 ok; b acquire g2 ok; a release g1 ok; b release g2 fail"},
		{"a third is refused", Upheld, succeeded + "a release g1 ok; c acquire g3 fail"},
		{"a cancelled acquire is no probe", untested, succeeded + "a release g1 ok; c acquire g3 ... wait=1s; c cancel g3; c ...acquire g3 fail"},
		{"a local check is no probe", untested, succeeded + "a release g1 fail; b check g2 ok"},
		{"the lease ran out", untested, succeeded + "a release g1 ok; @2100; c acquire g3 ok"},
		{"the successor was faulted", untested, succeeded + "fault n1; a release g1 ok; c acquire g3 ok"},
		{"the successor released", untested, succeeded + "a release g1 ok; b release g2 ...; c acquire g3 ok"},
		{"an ordinary handover", untested, aHolds + "@900; a release g1 ...; b acquire g2 ok; a ...release g1 ok; c acquire g3 fail"},
		{"no exclusion to begin with", untested, aHolds + "b acquire g2 ok; a release g1 ok; c acquire g3 ok"},
		{"stalled", stalled, succeeded + "a release g1 ok; runner stall duration=600ms; c acquire g3 ok"},
	})
	runTable(t, OwnerRelease, "reentrant", []row{
		{"a re-entry begins no lease", untested, succeeded + "@1900; b acquire g3 ok; b check g3 ok; a release g1 fail; @2150; c acquire g4 ok"},
	})
}

func TestTruthful(t *testing.T) {
	const used = aHolds + "b acquire g2 fail;"
	runTable(t, Truthful, "", []row{
		{"busy after release", Refuted, used + "a release g1 ok; b acquire g3 fail"},
		{"lost to its own key", Refuted, "fault a; a acquire g1 fail; serving; b acquire g2 fail"},
		{"busy while held", Upheld, used},
		{"release unknown", Upheld, used + "a release g1 info; b acquire g3 fail"},
		{"release in flight", Upheld, used + "a release g1 ...; b acquire g3 ...; a ...release g1 ok; b ...acquire g3 fail"},
		{"holder killed", Upheld, used + "a exit; b acquire g3 fail"},
		{"after an unknown acquire", Upheld, used + "a release g1 ok; c acquire g3 info; b acquire g4 fail"},
		{"split vote", Upheld, used + "a release g1 ok; b acquire g3 ...; c acquire g4 fail; b ...acquire g3 fail"},
		{"a fault came and went", Upheld, used + "a release g1 ok; b acquire g3 ...; fault n1; serving; b ...acquire g3 fail"},
		{"always under a fault", untested, "fault n1;" + used},
	})
}

func TestRecovery(t *testing.T) {
	const crashed = aHolds + "fault a; a exit; serving;"
	const polls = "b acquire g2 fail; @1000; b acquire g3 info; @2500; b acquire g4 fail;"
	runTable(t, Recovery, "", []row{
		{"polling past the bound", Refuted, crashed + polls + "@4100; b acquire g5 fail"},
		{"granted late", Refuted, crashed + "b acquire g2 ...; @4100; b ...acquire g2 ok"},
		{"still waiting at the end", Refuted, crashed + "b acquire g2 ...; @4100"},
		{"still waiting at the next fault", Refuted, crashed + "b acquire g2 ...; @4100; fault n1; serving; b ...acquire g2 ok"},
		{"a release that frees nothing", Refuted, aHolds + "a release g1 ok;" + polls + "@4100; b acquire g5 fail"},
		{"killed inside its acquire", Refuted, "a acquire g1 ...; fault a; a exit; a ...acquire g1 info; serving;" + polls + "@4100; b acquire g5 fail"},
		{"repaired by a rival", Upheld, "a acquire g1 ...; fault a; a ...acquire g1 info; a exit; serving;" + polls + "b acquire g5 ok"},
		{"asked only after the kill", Upheld, "a acquire g1 ...; fault a; a exit; serving; a ...acquire g1 info; b acquire g2 ...; @900; b ...acquire g2 ok"},
		{"takeover", Upheld, crashed + polls + "b acquire g5 ok"},
		{"expired holder", Upheld, aHolds + "fault a; @1100; b acquire g2 ok"},
		{"granted beside a healthy holder", untested, aHolds + "b acquire g2 ok"},
		{"plain release", Upheld, aHolds + "a release g1 ok; b acquire g2 ok"},
		{"a long hold", Upheld, aHolds + "b acquire g2 ...; @9000; a release g1 ok; b ...acquire g2 ok"},
		{"a long outage", Upheld, "fault n1; b acquire g2 ...; @9000; serving; @9100; b ...acquire g2 ok"},
		{"asked late", untested, crashed + "@5000; b acquire g2 fail; @5010; b acquire g3 ok"},
		{"came back late", untested, crashed + polls + "@4100; b acquire g5 ok"},
		{"the waiter was killed", untested, crashed + "b acquire g2 ...; b exit; @9000"},
		{"gave up early", Inconclusive, "c acquire g0 ok; c release g0 ok;" + crashed + polls},
		{"stalled", stalled, crashed + "b acquire g2 ...; @4100; b ...acquire g2 fail; runner stall duration=3s"},
		{"a stall too short to matter", Refuted, crashed + "b acquire g2 ...; @4100; b ...acquire g2 fail; runner stall duration=60ms"},
	})
}

func TestRetention(t *testing.T) {
	const held = aHolds + "b acquire g2 fail;"
	const waited = held + "b acquire g3 ...; @5000; a release g1 ok; b ...acquire g3 ok;"
	runTable(t, Retention, "", []row{
		{"lost early", Refuted, held + "@300; a check g1 fail"},
		{"found out at release", Refuted, held + "@300; a release g1 fail"},
		{"lost after an extend", Refuted, held + "@700; a extend g1 ok; @1200; a check g1 fail"},
		{"lost when granted", Refuted, waited + "b check g3 fail"},
		{"a fault on another client", Refuted, held + "fault b; a check g1 fail"},
		{"a fault on its host", Upheld, "a init ttl=1s host=h; b init ttl=1s host=h;" + held + "fault b; a check g1 fail"},
		{"a fault on a node", Upheld, held + "fault n1; serving; a check g1 fail"},
		{"expired", Upheld, held + "@950; a check g1 fail"},
		{"asked in time, answered late", Upheld, held + "a check g1 ...; @1100; a ...check g1 fail"},
		{"the lease began during the wait", Upheld, waited + "b check g3 ok; @5300; b check g3 fail"},
		{"an extend went unanswered", Upheld, held + "a extend g1 info; a check g1 fail"},
		{"a released handle", Upheld, held + "a release g1 ok; a check g1 fail; a release g1 fail"},
	})
	runTable(t, Retention, "reentrant", []row{
		{"a re-entry begins no lease", Upheld, held + "@600; a acquire g3 ok; a check g3 ok; @1050; a check g3 fail"},
		{"a re-entry as the lease ends", Upheld, held + "@990; a acquire g3 ok; @1010; a check g3 fail"},
		{"lost within the outer lease", Refuted, held + "@300; a acquire g3 ok; @600; a check g3 fail"},
		{"a re-entry into an expired lease", Refuted, held + "@1100; a acquire g3 ok; a check g3 fail"},
	})
	runTable(t, Retention, "renews", []row{
		{"renewal stops", Refuted, held + "@5000; a check g1 fail"},
		{"renewed", Upheld, held + "@5000; a check g1 ok"},
		{"stalled", stalled, held + "@5000; a check g1 fail; runner stall duration=2s"},
	})
}

func TestReentrancy(t *testing.T) {
	const partly = aHolds + "a acquire g2 ok; a release g2 ok;"
	runTable(t, Reentrancy, "reentrant", []row{
		{"counted", Upheld, partly + "b acquire g3 fail; a release g1 ok; b acquire g4 ok"},
		{"a waiter", Upheld, partly + "b acquire g3 ...; a release g1 ...; b ...acquire g3 ok"},
		{"outer released first", Upheld, aHolds + "a acquire g2 ok; a release g1 ok; b acquire g3 fail; a release g2 ok; b acquire g4 ok"},
		{"refused re-entry", Refuted, aHolds + "a acquire g2 fail; a check g1 ok"},
		{"freed by the inner release", Refuted, partly + "b acquire g3 ok"},
		{"lost by the inner release", Refuted, partly + "a check g1 fail"},
		{"never freed", Refuted, partly + "a release g1 ok; b acquire g3 fail"},
		{"refused after expiry", untested, aHolds + "@1100; b acquire g2 ok; a acquire g3 fail; a check g1 fail"},
		{"expired meanwhile", untested, partly + "@1100; b acquire g3 ok"},
		{"no rival", untested, partly + "a release g1 ok"},
	})
}

func TestFairness(t *testing.T) {
	const queued = aHolds + "b acquire g2 ...; b queued g2; c acquire g3 ...; c queued g3; a release g1 ok;"
	const swapped = "c ...acquire g3 ok; c release g3 ok; b ...acquire g2 ok"
	runTable(t, Fairness, "fair,reentrant", []row{
		{"in order", Upheld, queued + "b ...acquire g2 ok; b release g2 ok; c ...acquire g3 ok"},
		{"overtaken", Refuted, queued + swapped},
		{"the first was faulted", untested, queued + "fault b; serving;" + swapped},
		{"a node was faulted", untested, queued + "fault n1; serving;" + swapped},
		{"the first gave up", untested, queued + "c ...acquire g3 ok; b ...acquire g2 fail"},
		{"a race to the queue", untested, aHolds + "b acquire g2 ...; c acquire g3 ...; b queued g2; c queued g3;" + swapped},
		{"the holder enters again", untested, aHolds + "b acquire g2 ...; b queued g2; a acquire g3 ok; a release g3 ok; a release g1 ok; b ...acquire g2 ok"},
	})
}

func TestTry(t *testing.T) {
	const blocked = aHolds + "b acquire g2 ...; @700; a check g1 ok; a release g1 ok; b ...acquire g2 ok"
	runTable(t, Try, "try", []row{
		{"busy at once", Upheld, aHolds + "b acquire g2 fail"},
		{"waits for the holder", Refuted, blocked},
		{"stalled", stalled, blocked + "; runner stall duration=600ms"},
		{"merely slow", Inconclusive, aHolds + "b acquire g2 ...; @700; b ...acquire g2 fail"},
		{"slow, after the holder left", Inconclusive, aHolds + "b acquire g2 ...; a release g1 ok; @700; b ...acquire g2 ok"},
		{"raced a release", untested, aHolds + "b acquire g2 ...; a release g1 ok; b ...acquire g2 ok"},
		{"not a try", untested, aHolds + "b acquire g2 ... wait=1s; @700; a check g1 ok; a release g1 ok; b ...acquire g2 ok"},
	})
}
