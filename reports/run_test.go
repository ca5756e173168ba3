package reports

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
)

func TestStoryOfADoubleGrant(t *testing.T) {
	run := reportOn(t, drift(driftHeader()))
	assert.Equal(t, []string{
		"Client a was cut off from n4, n5: 212 bytes were held.",
		"Client a got the lock with token 1, read stock 1 and checked that it still held the lock.",
		"Node n3's clock jumped 20s ahead: its clock reads 20s ahead.",
		"Client b got the lock with token 2 and read stock 1.",
		"Client a wrote stock 0 and released the lock.",
		"Client b wrote stock 0 and released the lock.",
		"Clients a and b both held the lock for 1.05ms, from when b got it.",
		"In the end 2 sales were confirmed and the stock went from 1 to 0: 1 item was oversold.",
	}, run.Story)
	assert.Equal(t, "Two clients held the lock at once for 1.05ms, and 1 item was oversold.", run.Conclusion)
	assert.Contains(t, printed(run), "DATA LOST  Two clients held the lock at once")
	assert.Contains(t, printed(run), "PASSED  This scenario is meant to show a failure, and it did")
	assert.Contains(t, saved(t, run)["timeline.svg"], "two holders for 1.05ms")
	t.Log("\n" + printed(run))
}

func TestStoryFoldsRetries(t *testing.T) {
	run := reportOn(t, fencedPause())
	story := strings.Join(run.Story, "\n")
	assert.Contains(t, story, "b was refused the lock 12 times")
	assert.Contains(t, story, "a was resumed.\nClient a had its write of stock 9 rejected by the store")
	assert.Equal(t, "The store rejected 1 write, and the data stayed correct.", run.Conclusion)
	assert.Contains(t, saved(t, run)["report.html"], `class="cross rejected" x=`)
	t.Log("\n" + printed(run))
}

func TestUnmetExpectationIsNoSuccess(t *testing.T) {
	header := driftHeader()
	header.Scenario.Expect = map[string]string{"exclusion": "upheld"}
	run := reportOn(t, drift(header))
	text := printed(run)
	assert.Contains(t, text, "refuted, expected upheld")
	assert.Equal(t, expect.Failed, run.Status)
	assert.Contains(t, text, "FAILED  "+run.Reasons[0])
	assert.NotContains(t, text, ", as expected")
}

func TestResultHasItsFields(t *testing.T) {
	run := reportOn(t, drift(driftHeader()))
	var result map[string]any
	require.NoError(t, json.Unmarshal([]byte(saved(t, run)["result.json"]), &result))
	assert.Subset(t, slices.Collect(maps.Keys(result)), []string{
		"name", "title", "backend", "lock", "workload", "store", "seed", "params",
		"servers", "properties", "expect", "status", "story", "report",
	})
	assert.Equal(t, run.Path, result["report"])
	assert.Contains(t, printed(run), run.Path)
}

func TestStandInIsNamedEverywhere(t *testing.T) {
	header := driftHeader()
	header.Servers = []history.Server{{Name: "n1", Product: "miniredis", Runtime: "embedded", StandIn: true}}
	run := reportOn(t, drift(header))
	outputs := saved(t, run)
	outputs["terminal"] = printed(run)
	for name, text := range outputs {
		assert.Regexp(t, `stand-in, miniredis|"stand_in": true`, text, name)
		ours := regexp.MustCompile(`data-page="[^"]*"`).ReplaceAllString(text, "") // less Porcupine's source
		assert.NotRegexp(t, `(?i)\bsafe\b`, ours, name)
	}
}

const awkward = "</title></svg></script><script>alert(1)</script>\x1b[2J\a\u009b\u202e\r\n&\uffff"

func awkwardRun(t *testing.T) *Run {
	header := driftHeader()
	header.Scenario.Title = awkward + strings.Repeat("锁", 120)
	header.Scenario.Lock, header.Scenario.Twin, header.Servers[0].Version = awkward, awkward, awkward
	s := newScript(header, awkward, 10, "a", awkward)
	s.ask("a", history.Info, awkward+strings.Repeat("x", 300))
	s.doubleGrant("a", awkward)
	return unaudited(t, s.end()) // no reader could tell where such a name ends
}

func TestUsersTextStaysText(t *testing.T) {
	run := awkwardRun(t)
	for line := range strings.SplitSeq(printed(run), "\n") {
		if !strings.HasPrefix(line, "Remedy  lockpick ") { // A command is never wrapped, so that it can be copied.
			assert.LessOrEqual(t, cells(line), columns, line)
		}
		assert.NotRegexp(t, `[\p{Cc}\p{Cf}]`, line)
	}
	files := saved(t, run)
	assert.Equal(t, 1, strings.Count(files["report.html"], "<script"))
	assert.NotContains(t, files["timeline.svg"], "<script")
	assert.NoError(t, xml.Unmarshal([]byte(files["timeline.svg"]), new(struct{})))
}

func TestBareLogOfCalls(t *testing.T) {
	s := &script{key: "orders"}
	s.line(history.Header{Format: history.Format, Version: history.Version})
	for i := range 40 {
		b := &buyer{script: s, client: fmt.Sprint("host-", i), grant: fmt.Sprint("g", i)}
		b.call(history.Acquire, history.Value{}, history.OK, history.Value{})
		b.call(history.Release, history.Value{}, history.OK, history.Value{})
	}
	run := reportOn(t, s.out.Bytes())
	assert.Contains(t, printed(run), "the lock was granted 40 times")
	files := saved(t, run)
	assert.Contains(t, files["timeline.svg"], ">others<")
	assert.Contains(t, files["result.json"], `"servers": []`)
}

func TestEmptyHistory(t *testing.T) {
	s := &script{}
	s.line(history.Header{Format: history.Format, Version: history.Version})
	run := reportOn(t, s.out.Bytes())
	assert.Contains(t, printed(run), "INCONCLUSIVE")
	assert.NotContains(t, saved(t, run)["timeline.svg"], "NaN")
}

func TestLongRunWithoutWitnessIsSummarised(t *testing.T) {
	run := reportOn(t, busyRun(2000, false))
	assert.Contains(t, run.Story[0], "granted 2,000 times and refused 400 times; 13 faults were injected")
	assert.LessOrEqual(t, len(run.Story), 2+maxFaultsTold)
	assert.Contains(t, saved(t, run)["report.html"], "bar activity")
	t.Log("\n" + printed(run))
}

func TestMillionEventsKeepTheWitness(t *testing.T) {
	if testing.Short() {
		t.Skip("writes and checks a million events")
	}
	run := reportOn(t, busyRun(68_000, true))
	require.Greater(t, run.Events, int64(1_000_000))
	page := saved(t, run)["report.html"]
	assert.Less(t, len(page), 5<<20)
	assert.Contains(t, run.Story, "Node n3's clock jumped 20s ahead: its clock reads 20s ahead.")
	assert.Contains(t, run.Story, "Client c2 was cut off from n4, n5: 212 bytes were held.")
	for _, grant := range run.Properties[checker.Exclusion].Witness.Grants {
		assert.Regexp(t, `claimed the lock without a break.*\n.*grant `+grant+`<`, page)
	}
	t.Log(len(page), "bytes\n"+printed(run))
}

func BenchmarkMillionEvents(b *testing.B) {
	events := busyRun(68_000, true)
	checked := reportOn(b, events)
	for b.Loop() {
		run, err := NewRun(open(b, events), checked.Report, checked.Outcome)
		require.NoError(b, err)
		require.NoError(b, run.Save(b.TempDir()))
	}
}

func TestStatusWithoutAFirmExpectation(t *testing.T) {
	for want, expected := range map[string]map[string]string{
		"REFUTED  This run had no expectations, and found a violation": nil,
		"PASSED  The scenario has a race that may go either way":       {"exclusion": expect.Either},
	} {
		header := driftHeader()
		header.Scenario.Expect = expected
		run := reportOn(t, drift(header))
		assert.Contains(t, printed(run), want)
		assert.NotRegexp(t, `as expected|FAILED|>failed<`, printed(run)+saved(t, run)["report.html"])
	}
}

func TestCurvesShowALostUpdate(t *testing.T) {
	page := saved(t, reportOn(t, busyRun(2000, true)))["report.html"]
	assert.Contains(t, page, "stock 997,999, with 2,002 sales confirmed")
	assert.Contains(t, page, "None was injected of the classes crash and amnesia.")
}

func TestEveryPropertyHasARemedy(t *testing.T) {
	for _, p := range checker.Properties() {
		assert.NotEmpty(t, p.Remedy(), p)
	}
}

func TestSVGNeedsNothingFromAPage(t *testing.T) {
	run := reportOn(t, drift(driftHeader()))
	svg := saved(t, run)["timeline.svg"]
	assert.NotRegexp(t, `var\(|@media|:root|href`, svg)
	for _, text := range []string{run.Conclusion, run.Title, run.Command, run.Story[0], ".paper { fill: #fff; }"} {
		assert.Contains(t, svg, text)
	}
}

func TestStoryTellsEachHealThatAnActFollows(t *testing.T) {
	s := newScript(history.Header{}, "stock", 5, "a")
	slow := history.Value{Kind: "latency", Class: "network", Text: "traffic was delayed"}
	first, second, third, last := s.fault(slow, ""), s.fault(slow, ""), s.fault(slow, ""), s.fault(slow, "")
	s.heal(first, "it flowed again")
	s.heal(second, "it flowed again")
	a := s.begin("a")
	s.heal(third, "it flowed again")
	a.finish(history.OK, history.OK)
	s.heal(last, "it flowed again")
	assert.Equal(t, []string{
		"Traffic was delayed.",
		"It flowed again; it flowed again.",
		"Client a got the lock with token 1 and read stock 5.",
		"It flowed again.",
		"Client a wrote stock 4 and released the lock.",
		"In the end 1 sale was confirmed and the stock went from 5 to 4.",
	}, reportOn(t, s.end()).Story[3:])
}
