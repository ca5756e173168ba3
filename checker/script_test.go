package checker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// script writes a history from lines of shorthand, split by newline or semicolon:
//
//	@500                       move the clock to 500 ms; each event also takes 1 µs
//	a acquire g1 ok token=3    a call and its completion
//	a acquire g1 ...           only the call
//	a ...acquire g1 ok         only the completion
//	store final n=3            an event that stands alone
//	fault a                    a fault on a client (or on node n1), seen to bite
//	fault a kind=latency delay=9ms
//	heal                       the latest fault is taken off
//	serving
//	=                          the next event has the same time as the last
type script struct {
	out    bytes.Buffer
	now    time.Duration
	faults int
}

func (s *script) emit(e history.Event) {
	s.now += time.Microsecond
	e.Time = s.now
	line, _ := json.Marshal(e)
	s.out.Write(append(line, '\n'))
}

func (s *script) line(words []string) {
	switch first := words[0]; {
	case first[0] == '@':
		ms, _ := strconv.Atoi(first[1:])
		s.now = time.Duration(ms) * time.Millisecond
	case first == "=":
		s.now -= time.Microsecond
	case first == "heal":
		s.emit(history.Event{Process: history.Nemesis, Type: history.Info, F: history.Heal, Value: history.Value{Fault: s.faults}})
	case first == "serving":
		s.emit(history.Event{Process: history.Nemesis, Type: history.Info, F: history.Serving})
	case first == "fault":
		s.fault(words[1], words[2:])
	default:
		s.call(words)
	}
}

func (s *script) fault(target string, words []string) {
	s.faults++
	e := history.Event{Process: history.Nemesis, Type: history.Invoke, F: history.Fault, Value: history.Value{Fault: s.faults, Clients: []string{target}}}
	if target == "n1" {
		e.Value.Clients, e.Value.Nodes = nil, e.Value.Clients
	}
	outcome := history.OK
	for _, word := range words {
		if name, text, assigns := strings.Cut(word, "="); assigns {
			assign(&e, name, text)
		} else {
			outcome = history.Type(word)
		}
	}
	s.emit(e)
	if e.Type = outcome; outcome != "..." {
		s.emit(e)
	}
}

func (s *script) call(words []string) {
	f, onlyCompletion := strings.CutPrefix(words[1], "...")
	e := history.Event{Process: words[0], F: history.Func(f), Key: "k", Type: history.Info}
	alone := !slices.Contains(callFuncs, e.F)
	for _, word := range words[2:] {
		name, text, assigns := strings.Cut(word, "=")
		switch {
		case assigns:
			assign(&e, name, text)
		case word[0] == 'g':
			e.Grant = word
		default:
			e.Type = history.Type(word)
		}
	}
	if !alone && !onlyCompletion {
		s.emit(history.Event{Process: e.Process, Type: history.Invoke, F: e.F, Key: e.Key, Grant: e.Grant, Value: history.Value{Wait: e.Value.Wait, Mode: e.Value.Mode}})
	}
	if e.Type != "..." {
		s.emit(e)
	}
}

func assign(e *history.Event, name, text string) {
	switch name {
	case "key":
		e.Key = text
	case "token":
		e.Token = text
	case "error":
		e.Error = text
	case "host":
		e.Value.Host = text
	case "kind":
		e.Value.Kind, e.Value.Class = text, cmp.Or(map[string]string{"pause": "pause", "kill": "crash", "clock": "clock", "failover": "amnesia"}[text], "network")
	case "caps":
		e.Value.Caps = strings.Split(text, ",")
	default:
		if d, err := time.ParseDuration(text); err == nil {
			text = fmt.Sprint(int64(d))
		}
		if err := json.Unmarshal(fmt.Appendf(nil, "{%q:%s}", name, text), &e.Value); err != nil {
			panic(err)
		}
	}
}

// checkLog checks exactly the lines given.
func checkLog(t testing.TB, lines string) *Report {
	t.Helper()
	s := &script{}
	s.out.WriteString(`{"format":"lockpick","version":1}` + "\n")
	for line := range strings.FieldsFuncSeq(lines, func(r rune) bool { return r == '\n' || r == ';' }) {
		if words := strings.Fields(line); len(words) > 0 {
			s.line(words)
		}
	}
	r, err := history.NewReader(&s.out)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Check(r)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// begin starts a run with clients a, b and c. Their TTL of 1 s makes the bound 4 s.
func begin(caps string) string {
	return fmt.Sprintf("runner start; a init ttl=1s caps=%[1]s; b init ttl=1s caps=%[1]s; c init ttl=1s caps=%[1]s;", caps)
}

func checkRun(t testing.TB, caps, lines string) *Report {
	t.Helper()
	return checkLog(t, begin(caps)+lines+"; runner end")
}

// The two special kinds of inconclusive, for tables.
const (
	untested Verdict = "unexercised"
	stalled  Verdict = "stalled"
)

func outcome(r Result) Verdict {
	switch {
	case r.Unexercised:
		return untested
	case r.Stalled:
		return stalled
	}
	return r.Verdict
}

type row struct {
	name  string
	want  Verdict
	lines string
}

func runTable(t *testing.T, p Property, caps string, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) { wantVerdict(t, checkRun(t, caps, r.lines), p, r.want) })
	}
}

// wantVerdict also demands the grounds that go with the verdict.
func wantVerdict(t *testing.T, report *Report, p Property, want Verdict) {
	t.Helper()
	got := report.Properties[p]
	text, _ := json.Marshal(got)
	if outcome(got) != want {
		t.Fatalf("%s: want %s, got %s", p, want, text)
	}
	t.Log(string(text))
	if w := got.Witness; want == Refuted && (w.Summary == "" || len(w.Events) < 2 || len(w.Events) > 6 || w.To < w.From) {
		t.Errorf("poor witness: %s", text)
	}
	if want != Refuted && got.Coverage+got.Reason == "" || bytes.Contains(text, []byte("%!")) {
		t.Errorf("poor grounds: %s", text)
	}
}

// callFuncs are the functions that have an invoke and an answer.
var callFuncs = []history.Func{
	history.Acquire, history.Check, history.Extend, history.Release, history.Read, history.Write,
	history.Apply, history.Commit, history.Purchase, history.Job, history.Fetch,
	history.Borrow, history.Return, history.Query, history.Report, history.Term,
}
