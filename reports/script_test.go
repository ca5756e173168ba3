package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/reports/storytest"
)

// script writes the history of an inventory run, as the runner would.
type script struct {
	out            bytes.Buffer
	key            string
	now            time.Duration
	index          int64
	grants, faults int
	commands       int64
	stock, version int64
}

// buyer is one purchase under way.
type buyer struct {
	*script
	client, grant string
	read, base    int64
}

func newScript(header history.Header, key string, stock int64, clients ...string) *script {
	s := &script{key: key, stock: stock}
	header.Format, header.Version = history.Format, history.Version
	s.line(header)
	s.add(history.Event{Process: history.Runner, Type: history.Info, F: history.Start})
	for _, client := range clients {
		ready := history.Value{Caps: []string{"token"}, TTL: 10 * time.Second, Bound: 22 * time.Second}
		s.add(history.Event{Process: client, Type: history.Info, F: history.Init, Value: ready})
	}
	s.add(history.Event{Process: history.Store, Type: history.Info, F: history.Setup, Key: key, Value: history.Value{N: stock}})
	return s
}

func (s *script) line(v any) {
	if err := json.NewEncoder(&s.out).Encode(v); err != nil {
		panic(err)
	}
}

func (s *script) add(e history.Event) {
	s.now += 150 * time.Microsecond
	e.Index, e.Time = s.index, s.now
	s.index++
	s.line(e)
}

func (s *script) fault(v history.Value, evidence string) int {
	s.faults++
	v.Fault = s.faults
	s.add(history.Event{Process: history.Nemesis, Type: history.Invoke, F: history.Fault, Value: v})
	s.add(history.Event{Process: history.Nemesis, Type: history.OK, F: history.Fault, Value: history.Value{Fault: v.Fault, Text: evidence}})
	return v.Fault
}

func (s *script) heal(fault int, text string) {
	s.add(history.Event{Process: history.Nemesis, Type: history.Info, F: history.Heal, Value: history.Value{Fault: fault, Text: text}})
}

func (s *script) end() []byte {
	s.add(history.Event{Process: history.Store, Type: history.Info, F: history.Final, Key: s.key, Value: history.Value{N: s.stock, Version: s.version}})
	s.add(history.Event{Process: history.Runner, Type: history.Info, F: history.End})
	return s.out.Bytes()
}

func (b *buyer) event(t history.Type, f history.Func, v history.Value) history.Event {
	return history.Event{Process: b.client, Type: t, F: f, Key: b.key, Grant: b.grant, Value: v}
}

func (b *buyer) call(f history.Func, asked history.Value, outcome history.Type, answer history.Value) {
	b.add(b.event(history.Invoke, f, asked))
	b.add(b.event(outcome, f, answer))
}

func (s *script) ask(client string, outcome history.Type, problem string) *buyer {
	s.grants++
	b := &buyer{script: s, client: client, grant: fmt.Sprint("g", s.grants)}
	s.add(b.event(history.Invoke, history.Purchase, history.Value{}))
	s.add(b.event(history.Invoke, history.Acquire, history.Value{}))
	answer := b.event(outcome, history.Acquire, history.Value{})
	answer.Error = problem
	if outcome == history.OK {
		answer.Token = strconv.Itoa(s.grants)
	}
	s.add(answer)
	if outcome != history.OK {
		s.add(b.event(history.Fail, history.Purchase, history.Value{}))
	}
	return b
}

// begin takes the lock, reads the stock and passes the guard.
func (s *script) begin(client string) *buyer {
	b := s.ask(client, history.OK, "")
	b.read, b.base = s.stock, s.version
	b.call(history.Read, history.Value{}, history.OK, history.Value{N: b.read, Version: b.base})
	b.call(history.Check, history.Value{}, history.OK, history.Value{})
	return b
}

// finish writes and releases. The probe between them is answered with held.
func (b *buyer) finish(write, held history.Type) {
	var stored, sold history.Value
	if write == history.OK {
		b.stock, b.version = b.read-1, b.version+1
		stored, sold = history.Value{N: b.stock, Version: b.version, Base: b.base}, history.Value{N: b.stock, Done: true}
	}
	b.call(history.Write, history.Value{N: b.read - 1}, write, stored)
	b.call(history.Check, history.Value{Probe: true}, held, history.Value{})
	b.call(history.Release, history.Value{}, held, history.Value{})
	b.add(b.event(write, history.Purchase, sold))
}

func redisNodes(n int) []history.Server {
	var servers []history.Server
	for i := range n {
		servers = append(servers, history.Server{Name: fmt.Sprint("n", i+1), Product: "redis", Version: "7.0.15", Runtime: "local"})
	}
	return servers
}

func driftHeader() history.Header {
	return history.Header{Seed: 7, Params: map[string]string{"ttl": "10s"}, Servers: redisNodes(5), Scenario: history.Scenario{
		Name: "redlock-clock-drift", Title: "A clock jump gives Redlock two holders",
		Backend: "redis", Lock: "redlock", Workload: "inventory", Store: "plain",
		Twin: "redlock-clock-drift-versioned", Command: "lockpick run redlock-clock-drift --seed 7",
		Expect: map[string]string{"exclusion": "refuted", "data": "refuted"},
	}}
}

// doubleGrant lets b in while a holds the lock, so that one item is oversold.
func (s *script) doubleGrant(a, b string) {
	cut := s.fault(history.Value{Kind: "partition", Class: "network", Clients: []string{a}, Nodes: []string{"n4", "n5"}, Text: a + " was cut off from n4, n5"}, "212 bytes were held")
	first := s.begin(a)
	s.heal(s.fault(history.Value{Kind: "jump", Class: "clock", Nodes: []string{"n3"}, Text: "n3's clock jumped 20s ahead"}, "its clock reads 20s ahead"), "")
	s.now += 40 * time.Millisecond
	s.begin(b).overtake(first)
	s.heal(cut, "the partition was healed")
}

func (b *buyer) overtake(first *buyer) {
	first.finish(history.OK, history.OK)
	b.finish(history.OK, history.OK)
}

func drift(header history.Header) []byte {
	s := newScript(header, "stock", 1, "a", "b")
	s.doubleGrant("a", "b")
	return s.end()
}

// fencedPause has the store reject the write of a holder that slept past its lease.
func fencedPause() []byte {
	s := newScript(history.Header{Servers: redisNodes(1)}, "stock", 10, "a", "b")
	a := s.begin("a")
	pause := s.fault(history.Value{Kind: "pause", Class: "pause", Clients: []string{"a"}, Text: "a was paused"}, "its process is stopped")
	for range 12 {
		s.ask("b", history.Fail, "")
		s.now += time.Second
	}
	s.begin("b").finish(history.OK, history.OK)
	a.finish(history.Fail, history.Fail)
	s.heal(pause, "a was resumed") // recorded late, as it can be
	return s.end()
}

// busyRun has eight clients take turns under faults, with a double grant two
// thirds of the way through if broken.
func busyRun(purchases int, broken bool) []byte {
	clients := []string{"c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8"}
	s := newScript(history.Header{Servers: redisNodes(5)}, "stock", 1_000_000, clients...)
	for i := range purchases {
		if broken && i == 2*purchases/3 {
			s.doubleGrant("c2", "c7")
		}
		if i%150 == 149 {
			node := fmt.Sprint("n", 1+i/150%5)
			pause := s.fault(history.Value{Kind: "pause", Class: "pause", Nodes: []string{node}, Text: node + " was paused"}, "its process is stopped")
			s.now += 100 * time.Millisecond
			s.heal(pause, node+" was resumed")
		}
		b := s.begin(clients[i*i%11%8])
		if i%5 == 0 {
			s.ask(clients[(i*i%11+1)%8], history.Fail, "")
		}
		b.finish(history.OK, history.OK)
	}
	return s.end()
}

func open(t testing.TB, saved []byte) *history.Reader {
	t.Helper()
	r, err := history.NewReader(bytes.NewReader(saved))
	require.NoError(t, err)
	return r
}

func untrueIn(t testing.TB, story []string, report *checker.Report, saved []byte) []string {
	t.Helper()
	untrue, err := storytest.Check(story, report, open(t, saved))
	require.NoError(t, err)
	return untrue
}

// auditedEvents keeps the longest histories from being held in memory.
const auditedEvents = 100_000

// reportOn also holds the story against the history.
func reportOn(t testing.TB, saved []byte) *Run {
	t.Helper()
	run := unaudited(t, saved)
	if run.Events < auditedEvents {
		assert.Empty(t, untrueIn(t, run.Story, run.Report, saved), strings.Join(run.Story, "\n"))
	}
	return run
}

func unaudited(t testing.TB, saved []byte) *Run {
	t.Helper()
	report, err := checker.Check(open(t, saved))
	require.NoError(t, err)
	r := open(t, saved)
	run, err := NewRun(r, report, expect.Judge(report, r.Header().Scenario.Expect))
	require.NoError(t, err)
	return run
}

func printed(run *Run) string {
	var out bytes.Buffer
	run.Print(&out, false)
	return out.String()
}

// saved gives the files of a run by name. "go test -artifacts" keeps them to look at.
func saved(t *testing.T, run *Run) map[string]string {
	t.Helper()
	dir := t.ArtifactDir()
	require.NoError(t, run.Save(dir))
	files := map[string]string{}
	for _, name := range []string{"report.html", "timeline.svg", "result.json"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		files[name] = string(text)
	}
	return files
}
