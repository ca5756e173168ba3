package reports

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

// request sends a command, and returns the event that would end it with an answer.
func (s *script) request(client, node, text string) history.Event {
	s.commands++
	name, _, _ := strings.Cut(text, " ")
	v := history.Value{Node: history.Word(node), Name: history.Word(name), Seq: history.Count(s.commands), Text: text, Routine: name == "PING"}
	s.add(history.Event{Process: client, Type: history.Invoke, F: history.Command, Value: v})
	return history.Event{Process: client, Type: history.OK, F: history.Command, Value: v}
}

func (s *script) reply(end history.Event, text, grief string) {
	end.Value.Text, end.Error = text, grief
	switch grief {
	case history.ReplyLost, history.NoReply:
		end.Type = history.Info
	case history.RequestLost, history.Injected:
		end.Type = history.Fail
	}
	s.add(end)
}

func (s *script) command(client, node, text, reply string) {
	s.reply(s.request(client, node, text), reply, "")
}

func (s *script) strike(at history.Event, v history.Value) int {
	v.Name, v.Seq = at.Value.Name, at.Value.Seq
	return s.fault(v, "")
}

// overlap has two clients hold the lock at once, by the same command.
func (s *script) overlap(text string) {
	var holders []*buyer
	for _, client := range []string{"a", "b"} {
		b := s.send(client)
		s.command(client, "n1", text, "OK")
		holders = append(holders, b.does(history.OK, history.Acquire))
	}
	for _, b := range slices.Concat(holders, holders) {
		b.calls(history.Check, history.OK)
	}
	for _, b := range holders {
		b.calls(history.Release, history.OK)
	}
}

// wordsOf reads a diagram as a line of words for each row.
func wordsOf(g *diagram) (rows []string) {
	for _, r := range g.Rows {
		var texts []string
		for _, w := range r.Words {
			texts = append(texts, w.Text)
		}
		rows = append(rows, strings.Join(strings.Fields(strings.Join(texts, " ")), " "))
	}
	return rows
}

func pageWordsOf(run *Run) []string {
	page, _ := run.diagrams()
	return wordsOf(page)
}

func killedAfterSetnx() []byte {
	s := twoClients()
	a := s.send("a")
	setnx := s.request("a", "n1", "SETNX k 9f3c…")
	s.strike(setnx, history.Value{Kind: "kill", Class: "crash", Clients: []string{"a"}, Reply: true, Text: "a was killed at n1's reply to a's SETNX"})
	s.reply(setnx, "1", history.ReplyLost)
	a.does(history.Info, history.Acquire)
	s.note("a", history.Exit, history.Value{})
	s.heal(1, "")
	s.note(history.Runner, history.Serving, history.Value{})
	b := s.send("b")
	for i := range 37 {
		s.command("b", "n1", fmt.Sprintf("SETNX k %04x…", i), "0")
		s.now += time.Second
	}
	b.does(history.Fail, history.Acquire)
	return s.end()
}

func TestStoryAndWitnessSpeakInCommands(t *testing.T) {
	events := killedAfterSetnx()
	run := reportOn(t, events)
	assert.Contains(t, run.Story, "Client a was killed at n1's reply to a's SETNX. By then n1 had run the SETNX and answered “1”, and a sent nothing else.")
	assert.Equal(t, []string{
		"a to n1: SETNX k 9f3c… → 1 (the reply never reached the client) [in acquire; a was killed at n1's reply to a's SETNX; it sent nothing else]",
		"b to n1: SETNX k 0000… → 0 × 37 [in acquire, which was refused]",
	}, run.Properties[checker.Recovery].Witness.Commands)
	assert.Contains(t, printed(run), "  b to n1: SETNX k 0000… → 0 × 37")
	assert.Contains(t, saved(t, run)["result.json"], `"commands": [`)

	for truth, lie := range map[string]string{"“1”": "“0”", "then n1": "then n2", "and a sent": "and b sent"} {
		story := strings.Split(strings.Replace(strings.Join(run.Story, "\n"), truth, lie, 1), "\n")
		assert.NotEmpty(t, untrueIn(t, story, run.Report, events), lie)
	}
}

func TestGrantsOfAWitnessNameTheirCommands(t *testing.T) {
	s := twoClients()
	s.overlap("SET k v")
	events := s.end()
	run := reportOn(t, events)
	assert.Equal(t, "Client a got the lock (by SET).", run.Story[0])
	assert.NotEmpty(t, untrueIn(t, []string{"Client a got the lock (by DEL)."}, run.Report, events))
}

func TestWitnessLeavesOutOtherKeysAndAClientsStart(t *testing.T) {
	s := twoClients()
	s.command("a", "n1", "CREATE TABLE locks", "OK")
	s.key = "warm-up"
	a := s.send("a")
	s.command("a", "n1", "SET warm-up v", "OK")
	a.does(history.OK, history.Acquire).calls(history.Release, history.OK)
	s.key = "stock"
	s.overlap("SELECT GET_LOCK('k')")
	run := reportOn(t, s.end())
	assert.Equal(t, []string{
		"a to n1: SELECT GET_LOCK('k') → OK [in acquire, which got the lock]",
		"b to n1: SELECT GET_LOCK('k') → OK [in acquire, which got the lock]",
	}, run.Commands())
	assert.Contains(t, run.Story, "Client b got the lock on stock (by GET_LOCK).")
}

func TestInterleavedPollsAndHeartbeatsFold(t *testing.T) {
	s := newScript(history.Header{}, "stock", 5, "a", "b", "c")
	for i := range 37 {
		b, c := s.request("b", "n1", "SET k b NX"), s.request("c", "n1", "SET k c NX")
		s.command("a", "n1", "PING", "PONG")
		s.reply(c, "nil", "")
		s.reply(b, "nil", "")
		s.command("b", "n1", "PTTL k", fmt.Sprint(900-i))
	}
	s.command("a", "n1", "DEL k", "1")
	s.command("c", "n1", "SET k c NX", "OK")
	s.command("b", "n1", "SET k b NX", "nil")
	assert.Equal(t, []string{
		"SET k b NX × 37", "nil", "SET k c NX × 37", "nil", "routine: PING × 37", "PTTL k × 37", "900",
		"DEL k", "1", "SET k c NX", "OK", "SET k b NX", "nil",
	}, pageWordsOf(reportOn(t, s.end())))
}

func TestFanOutIsOneArrowWithEachAnswer(t *testing.T) {
	s := twoClients()
	var ends []history.Event
	for _, node := range []string{"n3", "n1", "n5", "n2", "n4"} {
		s.command("a", node, "PING", "PONG")
		ends = append(ends, s.request("a", node, "SET k v NX"))
	}
	s.reply(ends[0], "nil", "")
	s.reply(ends[1], "OK", "")
	s.reply(ends[3], "OK", "")
	s.reply(ends[4], "READONLY", history.Injected)
	s.reply(ends[2], "", history.RequestLost)
	assert.Equal(t, []string{
		"routine: PING × 5",
		"SET k v NX n5: the request never reached the server",
		"n1, n2: OK; n3: nil; n4: READONLY (injected) nil OK OK READO…",
	}, pageWordsOf(reportOn(t, s.end())))
}

func TestDiagramNeedsNoLock(t *testing.T) {
	s := &script{key: "shop"}
	s.line(history.Header{Format: history.Format, Version: history.Version})
	a := (&buyer{script: s, client: "a", grant: "g1"}).does(history.Invoke, history.Purchase)
	get := s.request("a", "cache", "GET stock")
	hold := s.strike(get, history.Value{Kind: "hold", Class: "network", Reply: true, Clients: []string{"a"}, Text: "the reply was held"})
	s.command("b", "db", "UPDATE stock", "1 row affected")
	s.note("b", history.Command, history.Value{Node: "cache", Name: "message", Text: "message sold", Push: true})
	s.now += time.Second
	s.heal(hold, "it was let go")
	s.reply(get, "1", "")
	a.does(history.OK, history.Purchase)
	page, _ := unaudited(t, s.out.Bytes()).diagrams()
	assert.Equal(t, []string{
		"a began a purchase", "GET stock", "the reply was held", "UPDATE stock", "1 row affected", "message sold unasked",
		"it was let go", "1 (held) after 1s reply to GET", "a finished its purchase",
	}, wordsOf(page))
	assert.Equal(t, []string{"db", "cache"}, page.nodes.names)
}

func TestNoCommandsNoDiagram(t *testing.T) {
	run := reportOn(t, drift(driftHeader()))
	files := saved(t, run)
	assert.NotContains(t, files["report.html"], "<h2>Messages")
	assert.NotContains(t, files["timeline.svg"], `class="row`)
	assert.NotRegexp(t, `"commands"|Commands behind`, files["result.json"]+printed(run))
}

// crowd has 500 clients send commands that never repeat, with an overlap late in the run.
func crowd(commands int) []byte {
	s := twoClients()
	for i := range commands {
		if i == commands*9/10 {
			s.overlap("SET k v")
		}
		s.command(fmt.Sprint("c", i%500), fmt.Sprint("n", i%20), fmt.Sprint("INCR k", i), "1")
	}
	return s.end()
}

func TestCrowdKeepsTheDiagramSmallAndTheStoryWhole(t *testing.T) {
	run := reportOn(t, crowd(30_000))
	assert.Equal(t, "Client a got the lock (by SET).", run.Story[0], "commands make no run long")
	assert.Len(t, run.Commands(), 2)
	page, sheet := run.diagrams()
	assert.Contains(t, wordsOf(page), "some commands are left out")
	assert.LessOrEqual(t, len(page.Lanes), maxClientLanes+maxNodeLanes+2)
	assert.Subset(t, wordsOf(sheet), []string{"a got the lock", "SET k v acquire", "b got the lock"})
	files := saved(t, run)
	assert.Less(t, len(files["report.html"]), 500<<10)
	assert.Less(t, len(files["timeline.svg"]), 80<<10)
}

func TestWithoutAWitnessTheDiagramShowsTheFirstFaults(t *testing.T) {
	s := twoClients()
	for i := range 1000 {
		s.command("a", "n1", fmt.Sprint("INCR k", i), "1")
	}
	s.fault(history.Value{Text: "n1 was killed"}, "")
	assert.Subset(t, pageWordsOf(reportOn(t, s.end())), []string{"1,601 rows left out", "INCR k999", "n1 was killed"})
}

func TestCommandsDoNotCrowdOutTheCallsOfALongRun(t *testing.T) {
	callsKept := func(commands int) int {
		s := twoClients()
		for range 2000 {
			for range commands {
				s.command("a", "n1", "GET k", "v")
			}
			s.take("a").calls(history.Release, history.OK)
		}
		return len(unaudited(t, s.end()).digest.calls)
	}
	assert.Equal(t, callsKept(0), callsKept(3))
}

func BenchmarkMillionCommands(b *testing.B) {
	events := crowd(1_000_000)
	checked := reportOn(b, events)
	for b.Loop() {
		run, err := NewRun(open(b, events), checked.Report, checked.Outcome)
		require.NoError(b, err)
		require.NoError(b, run.Save(b.TempDir()))
	}
}

// awkwardCommands is a hand-written history, which no codec has cut or cleaned.
func awkwardCommands(t *testing.T) *Run {
	s := twoClients()
	text := awkward + "]]> ``` " + strings.Repeat("锁", 100_000)
	struck := s.request("a", awkward, text)
	s.strike(struck, history.Value{Reply: true, Text: awkward})
	s.reply(struck, text, awkward)
	s.command(awkward, "n1", text, text)
	s.note("a", history.Command, history.Value{Node: awkward, Name: awkward, Text: text, Push: true})
	s.note("a", history.Command, history.Value{Name: awkward, Push: true, Routine: true})
	s.add(history.Event{Process: awkward, Type: history.Info, F: history.Unread, Value: history.Value{Node: awkward}, Error: awkward})
	s.overlap(text)
	return unaudited(t, s.end())
}

const steering = `[\x00-\x09\x0b-\x1f\x7f-\x9f\p{Cf}\x{ffff}]`

func TestCommandsStayText(t *testing.T) {
	run := awkwardCommands(t)
	require.NotEmpty(t, run.Commands())
	for line := range strings.SplitSeq(printed(run), "\n") {
		assert.LessOrEqual(t, cells(line), columns, line)
	}
	files := saved(t, run)
	files["terminal"], files["result.json"] = printed(run), strings.Join(run.Commands(), "\n")
	for name, text := range files {
		assert.NotRegexp(t, steering, strings.ReplaceAll(text, "\t", ""), name)
		assert.Less(t, len(text), 200<<10, name)
	}
	assert.Equal(t, 1, strings.Count(files["report.html"], "<script"))
	assert.NotContains(t, files["timeline.svg"], "<script")
	assert.NoError(t, xml.Unmarshal([]byte(files["timeline.svg"]), new(struct{})))
}
