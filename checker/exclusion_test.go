package checker

import "testing"

// aExpires has a hold that keeps c out, and whose lease then runs out.
const aExpires = aHolds + "c acquire g0 fail; @1100;"

func TestCertainHolds(t *testing.T) {
	runTable(t, Exclusion, "", []row{
		{"both claim", Refuted, aExpires + "b acquire g2 ok; b check g2 ok; a check g1 ok"},
		{"an extend claims", Refuted, aExpires + "b acquire g2 ok; a extend g1 ok; b check g2 ok"},
		{"answered after the rival has gone", Refuted, aExpires + "b acquire g2 ok; a check g1 ...; b check g2 ok; b release g2 ok; a ...check g1 ok"},
		{"a claim after lost", Refuted, aExpires + "b acquire g2 ok; b check g2 ok; a check g1 fail; b release g2 ok; a check g1 ok"},
		{"with its former self", Refuted, aHolds + "a check g1 ...; a exit; a init; a ...check g1 info; b acquire g2 ok; a acquire g3 ok; a check g3 ok; b check g2 ok"},
		{"sent before the rival's grant", Upheld, aExpires + "a check g1 ...; b acquire g2 ok; b check g2 ok; a ...check g1 ok"},
		{"the old holder knows", Upheld, aExpires + "b acquire g2 ok; b check g2 ok; a check g1 fail; a release g1 ok"},
		{"a grant that arrives dead", Upheld, "fault b; b acquire g2 ...;@1100;" + aHolds + "c acquire g3 fail; b ...acquire g2 ok; b check g2 fail; a check g1 ok"},
		{"a claim after release", Upheld, contended + "a release g1 ...; b acquire g3 ok; b check g3 ok; a ...release g1 info; a check g1 ok"},
		{"one owner, nested", Upheld, aHolds + "a acquire g2 ok; a check g2 ok; a check g1 ok; b acquire g3 fail"},
		{"other keys", untested, aHolds + "b acquire g2 ok key=j; b check g2 ok key=j; a check g1 ok"},
		{"taking turns", untested, aHolds + "a release g1 ok; b acquire g2 ok; b check g2 ok"},
		{"never confirmed", untested, "a acquire g1 ok; a check g1 info; b acquire g2 fail"},
	})
}

func TestAGrantIsAPromise(t *testing.T) {
	// As with a check that asks the server, only the later holder ever claims the lock.
	const second = "b acquire g3 ok; b check g3 ok; a check g1 fail;"
	runTable(t, Exclusion, "", []row{
		{"granted within the lease", Refuted, contended + "@100;" + second},
		{"asked for at once", Refuted, "a acquire g1 ...; b acquire g2 ...; a ...acquire g1 ok; b ...acquire g2 ok"},
		{"the second was faulted, but asked later", Refuted, contended + "fault b;" + second},
		{"the first was paused after its grant", Refuted, contended + "fault a kind=pause;" + second},
		{"within an extended lease", Refuted, contended + "@700; a extend g1 ok; @1300;" + second},
		{"a node lost the lock", Refuted, contended + "fault n1 kind=failover; serving;" + second},
		{"after the lease", Upheld, contended + "@1000;" + second},
		{"the first was told that it had lost", Upheld, contended + "a check g1 fail; b acquire g3 ok"},
		{"released at the same time", Upheld, contended + "b acquire g3 ok; =; a release g1 ok"},
		{"in the last quarter of the lease", Inconclusive, contended + "@900;" + second},
		{"the first's answer was delayed", Inconclusive, "fault a;" + contended + second},
		{"the second's answer may be the older", Inconclusive, "fault b; b acquire g3 ...;" + contended + "b ...acquire g3 ok"},
		{"an extend went unanswered", Inconclusive, contended + "a extend g1 info;" + second},
		{"an extend under way succeeds", Inconclusive, contended + "@990; a extend g1 ...; b acquire g3 ok; a ...extend g1 ok"},
		{"an extend under way fails", Upheld, contended + "@990; a extend g1 ...; b acquire g3 ok; a ...extend g1 fail"},
		{"stalled", stalled, contended + "@300; runner stall duration=200ms;" + second},
	})
	runTable(t, Exclusion, "renews", []row{
		{"a renewed lease has no end", Refuted, contended + "@9000;" + second},
		{"a fault stopped the renewals", Upheld, contended + "fault a kind=partition; @1000;" + second},
		{"the client may have dropped its session", Inconclusive, contended + "fault a kind=reset;" + second},
	})
	runTable(t, Exclusion, "renews,connection", []row{
		{"it ended with its connection", Upheld, contended + "fault a kind=reset;" + second},
		{"its connection was fine", Refuted, contended + second},
	})
}

func TestUpheldNeedsARivalKeptOut(t *testing.T) {
	const handover = "a release g1 ok; b ...acquire g2 ok;"
	runTable(t, Exclusion, "", []row{
		{"refused", Upheld, contended},
		{"kept waiting", Upheld, aHolds + "b acquire g2 ... wait=1s; @80;" + handover},
		{"kept waiting by a crashed holder", Upheld, aHolds + "a exit; b acquire g2 ... wait=2s; @1000; b ...acquire g2 ok"},
		{"kept waiting before a fault", Upheld, aHolds + "b acquire g2 ... wait=9s; @80; fault n1; @200; a release g1 ok; @2000; b ...acquire g2 ok"},
		{"kept waiting through several holds before a fault", Upheld, aHolds + "b acquire g2 ... wait=9s; @80; a release g1 ok; fault n1; c acquire g3 ok; c release g3 ok; @2000; b ...acquire g2 ok"},
		{"kept waiting only after a fault", untested, aHolds + "b acquire g2 ... wait=9s; fault n1; @80; a check g1 ok; @500;" + handover},
		{"waited in vain", Upheld, aHolds + "b acquire g2 ... wait=100ms; @100; b ...acquire g2 info"},
		{"a wait as short as any answer", untested, aHolds + "b acquire g2 ... wait=1s; @2;" + handover},
		{"as slow as every grant", untested, "a acquire g1 ...; @90; a ...acquire g1 ok; a check g1 ok; b acquire g2 ... wait=1s; @180;" + handover},
		{"a fault made it wait", untested, aHolds + "fault b kind=pause; b acquire g2 ... wait=1s; @80; serving;" + handover},
		{"a stall made it wait", untested, aHolds + "b acquire g2 ... wait=1s; @80; runner stall duration=70ms;" + handover},
		{"granted at once after a crash", untested, aHolds + "a exit; b acquire g2 ok"},
		{"an error with no holder", untested, "b acquire g2 info;" + aHolds},
		{"refused with no holder", untested, "b acquire g2 fail;" + aHolds},
		{"cancelled at once", untested, aHolds + "b acquire g2 ... wait=1s; b cancel g2; b ...acquire g2 fail"},
	})
}
