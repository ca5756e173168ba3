package checker

import (
	"strings"
	"testing"

	"github.com/lockpick/lockpick/checker/history"
)

const (
	twoPermits = "counting permits=2"
	reading    = ` mode="shared" `
)

func TestASemaphoresExclusion(t *testing.T) {
	const full = "a acquire g1 ok; b acquire g2 ok; a check g1 ok; b check g2 ok;"
	runTable(t, Exclusion, twoPermits, []row{
		{"two holders, and a third refused", Upheld, full + "c acquire g3 fail"},
		{"two holders alone", untested, full},
		{"a refusal while there was room", untested, "a acquire g1 ok; a check g1 ok; c acquire g3 fail"},
		{"a third holder", Refuted, full + "fault n1; c acquire g3 ok; a check g1 ok; b check g2 ok; c check g3 ok"},
		{"a third grant in calm", Refuted, full + "c acquire g3 ok"},
		{"one owner with both permits", Refuted, "a acquire g1 ok; a acquire g2 ok; b acquire g3 ok"},
		{"a third grant after one lease has ended", untested, "a acquire g1 ok; a check g1 ok; @600; b acquire g2 ok; @1100; c acquire g3 ok"},
		{"a fourth while the younger lease runs", Refuted, "a acquire g1 ok; @600; b acquire g2 ok; @1100; c acquire g3 ok; a acquire g4 ok"},
	})
	runTable(t, Exclusion, "counting,reentrant permits=2", []row{
		{"a re-entry takes no permit", Upheld, "a acquire g1 ok; a acquire g2 ok; b acquire g3 ok; a check g1 ok; a check g2 ok; b check g3 ok; c acquire g4 fail"},
	})
}

func TestAReadWriteLocksExclusion(t *testing.T) {
	const readers = "a acquire g1 ok" + reading + "; b acquire g2 ok" + reading + "; a check g1 ok; b check g2 ok;"
	runTable(t, Exclusion, "shared", []row{
		{"readers keep a writer out", Upheld, readers + "c acquire g3 fail"},
		{"readers alone", untested, readers + "c acquire g3 ok" + reading},
		{"a writer beside readers", Refuted, readers + "c acquire g3 ok"},
		{"a writer beside the reader that is left", Refuted, readers + "b release g2 ok; c acquire g3 ok"},
		{"a reader beside a writer", Refuted, "a acquire g1 ok; b acquire g2 ok" + reading},
		{"two writers", Refuted, "a acquire g1 ok; b acquire g2 ok"},
		{"a writer that also reads", Upheld, "a acquire g1 ok; a acquire g2 ok" + reading + "; a check g1 ok; a check g2 ok; b acquire g3 fail"},
	})
}

func TestARefusalWhileThereIsRoom(t *testing.T) {
	runTable(t, Truthful, twoPermits, []row{
		{"one permit is left", Refuted, "a acquire g1 ok; b acquire g2 fail"},
		{"none is", Upheld, "a acquire g1 ok; b acquire g2 ok; c acquire g3 fail"},
		{"a dead holder may have the other", Upheld, "a acquire g1 ok; a exit; b acquire g2 ok; c acquire g3 fail"},
		{"an acquire may have asked twice", Upheld, "a acquire g1 ...; fault a; heal; serving; a ...acquire g1 ok; b acquire g2 fail"},
		{"the asker has the other", Upheld, "a acquire g1 ok; a acquire g2 fail; b acquire g3 ok"},
	})
	runTable(t, Truthful, "shared", []row{
		{"a reader beside a reader", Refuted, "a acquire g1 ok" + reading + "; b acquire g2 fail" + reading},
		{"a reader behind a waiting writer", Upheld, "a acquire g1 ok" + reading + "; c acquire g3 ... wait=1s; b acquire g2 fail" + reading},
	})
}

func TestAPermitThatNeverComesBack(t *testing.T) {
	const crash = "a acquire g1 ok; fault a kind=kill; a exit; heal; serving;"
	runTable(t, Recovery, twoPermits, []row{
		{"it comes back", Upheld, crash + "@1100; b acquire g2 ok; c acquire g3 ok"},
		{"only the other permit is used", Inconclusive, crash + "b acquire g2 ok; b release g2 ok; c acquire g3 ok; c release g3 ok"},
		{"a refusal after the bound", Refuted, crash + "@4100; b acquire g2 ok; c acquire g3 fail"},
		{"a refusal within it", Inconclusive, crash + "@3000; b acquire g2 ok; c acquire g3 fail"},
		{"a waiter beside one holder", Refuted, crash + "b acquire g2 ok; c acquire g3 ... wait=5s; @5000; c ...acquire g3 fail"},
		{"a waiter behind two", untested, "a acquire g1 ok; b acquire g2 ok; c acquire g3 ... wait=5s; @5000; c ...acquire g3 fail"},
	})
	runTable(t, Recovery, "shared", []row{
		{"passing readers keep a dead one alive", Refuted,
			"a acquire g1 ok" + reading + "; fault a kind=kill; a exit; heal; serving; @4100; b acquire g2 ok" + reading + "; b release g2 ok; c acquire g3 fail"},
		{"a reader behind a writer behind a reader", untested,
			"a acquire g1 ok" + reading + "; b acquire g2 ... wait=9s; c acquire g3 ... wait=5s" + reading + "; @5000; c ...acquire g3 fail"},
	})
}

func TestTheOtherPropertiesAllowForRoom(t *testing.T) {
	const stale = "a acquire g1 ok; a release g1 ok; b acquire g2 ok; a release g1 ok; c acquire g3 ok;"
	runTable(t, OwnerRelease, twoPermits, []row{
		{"a grant of the free permit", Upheld, stale + "a acquire g4 fail"},
		{"a grant too many", Refuted, stale + "a acquire g4 ok"},
	})
	const queued = "a acquire g1 ... wait=1s; a queued g1; b acquire g2 ok;"
	runTable(t, Fairness, "counting,fair permits=2", []row{
		{"two waiters let in together", untested, queued + "a ...acquire g1 ok"},
		{"the last permit goes to the later", Refuted, "c acquire g0 ok;" + queued + "b release g2 ok; a ...acquire g1 ok"},
	})
	runTable(t, TokenOrder, "shared,token", []row{
		{"readers share a token", Upheld, "a acquire g1 ok token=1; a release g1 ok; b acquire g2 ok token=1" + reading + "; c acquire g4 fail; b release g2 ok; c acquire g3 ok token=2"},
	})
	runTable(t, Reentrancy, "shared,reentrant", []row{
		{"a reader may not turn writer", untested, "a acquire g1 ok" + reading + "; a acquire g2 fail; a check g1 ok"},
	})
	runTable(t, Isolation, twoPermits, []row{{"nothing is written", Unsupported, "a acquire g1 ok; b acquire g2 ok"}})
}

func TestHarmUnderSharedHolds(t *testing.T) {
	const pool = "store setup n=2; a query g1 ...; b query g2 ...; c query g3 ...; a borrow g1 ok n=1; b borrow g2 ok n=0;"
	runTable(t, Data, twoPermits, []row{
		{"a pool within its size", Upheld, pool + "a return g1 ok n=1; c borrow g3 ok n=0"},
		{"an overdrawn pool", Refuted, pool + "c borrow g3 ok n=-1"},
	})
	const report = "store setup n=5; a report g1 ...; a read g1 ok n=5; b purchase g2 ...;"
	runTable(t, Data, "shared", []row{
		{"a whole report", Upheld, report + "a read g1 ok n=5; a ...report g1 ok; b ...purchase g2 fail; store final n=5"},
		{"a torn one", Refuted, report + "b write g2 ok n=4 version=1; a read g1 ok n=4; a ...report g1 ok"},
	})
	const led = "a term g1 ...; b term g2 ...; a acquire g1 ok; a apply g1 ok version=1; a apply g1 ...; @1100; b acquire g2 ok; b apply g2 ok version=2;"
	runTable(t, Data, "renews", []row{
		{"a late duty", Refuted, led + "a ...apply g1 ok version=3"},
		{"a rejected one", Upheld, led + "a ...apply g1 fail"},
	})
}

func figure(t *testing.T, r *Report, name string) float64 {
	t.Helper()
	for _, f := range r.Figures {
		if f.Name == name {
			return f.Value
		}
	}
	t.Fatalf("no figure %s in %v", name, r.Figures)
	return 0
}

func TestLeadershipIsMeasured(t *testing.T) {
	r := checkRun(t, "renews", `a term g1 ...; @100; a acquire g1 ok; a apply g1 ok version=1; b term g2 ...; @1100; b acquire g2 ok
		@1400; a check g1 fail; @2000; b release g2 ok; c term g3 ...; @2200; c acquire g3 ok; c exit; @3000`)
	if two, none := figure(t, r, "two-leaders"), figure(t, r, "no-leader"); int(two+0.5) != 300 || int(none+0.5) != 300 {
		t.Errorf("two leaders for %v ms and none for %v, want 300 each", two, none)
	}
	var told []string
	for _, term := range r.Terms {
		told = append(told, term.Client+" "+term.End)
	}
	if got := strings.Join(told, ", "); got != "a lost, b resigned, c killed" || r.Terms[0].Duties != 1 {
		t.Errorf("terms: %s; a did %d duties", got, r.Terms[0].Duties)
	}
}

func TestWriterStarvationIsMeasured(t *testing.T) {
	r := checkRun(t, "shared", "a acquire g1 ok"+reading+"; c acquire g2 ... wait=1s; b acquire g3 ok"+reading+"; a release g1 ok; a acquire g4 ok"+reading+
		"; @500; c ...acquire g2 fail")
	if n, wait := figure(t, r, WriterOvertaken), figure(t, r, WriterWait); n != 2 || wait < 499 {
		t.Errorf("overtaken by %v readers in %v ms, want 2 in 500", n, wait)
	}
}

func TestAConvertedLogSaysHowManyMayHold(t *testing.T) {
	const ask = `{"time":1000000,"process":"a","type":"invoke","f":"acquire","key":"k"`
	init := func(value string) string {
		return `{"time":0,"process":"a","type":"info","f":"init","value":{` + value + "}}\n"
	}
	for log, want := range map[string]string{
		init(`"caps":["counting"]`):                                    "at least one permit",
		init(`"permits":-1`):                                           "at least one permit",
		init(`"permits":2`) + init(`"permits":3`):                      "3 permits here, and 2 on line 2",
		init(`"caps":["semaphore"],"permits":2`):                       `did you mean "counting"`,
		init(`"ttl":1000000000`) + ask + `,"value":{"mode":"shared"}}`: `has not declared the cap "shared"`,
		ask + `,"value":{"mode":"read"}}`:                              `did you mean "shared"`,
		ask + `,"mode":"shared"}`:                                      `"value":{"mode":…}`,
		ask + `,"value":{"mode":"SHARED"}}`:                            "",
		ask + `,"mode":"blocking","value":{"mode":7}}`:                 "",
	} {
		r, err := history.NewReader(strings.NewReader(`{"format":"lockpick","version":1}` + "\n" + log + "\n"))
		if err == nil {
			_, err = Check(r)
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", log, err, want)
		}
	}
}
