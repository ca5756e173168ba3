package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	header = `{"format":"lockpick","version":1}` + "\n"
	line   = `{"time":5,"process":"a","type":"ok","f":"init"}`
	start  = `{"time":0,"process":"runner","type":"info","f":"start"}` + "\n"
)

func readAll(text string) (*Reader, []Event, error) {
	r, err := NewReader(strings.NewReader(text))
	var events []Event
	if err == nil {
		err = r.Each(func(e *Event) { events = append(events, *e) })
	}
	return r, events, err
}

var begin = Event{Process: Runner, Type: Info, F: Start}

var full = Event{
	Process: "a \"b\" <é>", Type: OK, F: Write, Key: "k\n", Grant: "g1", Token: "18446744073709551615", Error: "e",
	Value: Value{N: -1, Version: 2, Pending: true, Caps: []string{"token"}, TTL: time.Second, Text: "t"},
}

func TestRoundTrip(t *testing.T) {
	var file bytes.Buffer
	rec := NewRecorder(&file, Header{Seed: 7})
	want := []Event{begin, full, {Process: Runner, Type: Info, F: End}, full}
	want[3].Value.Caps = []string{"other"}
	for i := range want {
		want[i].Time = rec.Record(want[i])
		want[i].Index, want[i].Line = int64(i), int64(i+2)
	}
	if err := rec.Flush(); err != nil {
		t.Fatal(err)
	}
	r, got, err := readAll(file.String())
	if err != nil || !reflect.DeepEqual(got, want) || r.Header().Seed != 7 || r.Cut() != 0 {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	lines := strings.Split(file.String(), "\n")
	if strings.Contains(lines[0], "started") || strings.Contains(lines[3], "value") {
		t.Errorf("empty fields were written:\n%s", &file)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestConcurrentEventsAreWrittenInOrderAsWholeLines(t *testing.T) {
	var file bytes.Buffer
	writes := 0
	rec := NewRecorder(writerFunc(func(p []byte) (int, error) {
		if writes++; !bytes.HasSuffix(p, []byte("\n")) {
			t.Error("wrote part of a line")
		}
		return file.Write(p)
	}), Header{})
	rec.Record(begin)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 2000 {
				rec.Record(full)
			}
		})
	}
	wg.Wait()
	if writes < 3 {
		t.Errorf("%d writes before Flush", writes)
	}
	flushed := rec.Flush()
	_, events, err := readAll(file.String())
	if flushed != nil || err != nil || len(events) != 8001 || events[8000].Index != 8000 {
		t.Errorf("%d events, %v, %v", len(events), flushed, err)
	}
}

func TestWriteErrorSticks(t *testing.T) {
	diskFull, writes := errors.New("disk full"), 0
	rec := NewRecorder(writerFunc(func([]byte) (int, error) { writes++; return 0, diskFull }), Header{})
	rec.Record(full)
	if err := rec.Flush(); !errors.Is(err, diskFull) || writes != 1 {
		t.Errorf("%v after %d writes", err, writes)
	}
}

func TestReadsWhatOtherProgramsWrite(t *testing.T) {
	text := "\ufeff" + strings.TrimSpace(header) + "\r\n\r\n  \n" +
		`{"time":0, "process": 12 ,"Type":"INVOKE","f":"Acquire","key":7,"grant":null,"token":33,"value":null,"extra":[{}]}`
	_, got, err := readAll(text)
	want := []Event{{Process: "12", Type: Invoke, F: Acquire, Key: "7", Token: "33", Line: 4}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBytesThatAreNotUTF8AreRecordedReadably(t *testing.T) {
	var file bytes.Buffer
	rec := NewRecorder(&file, Header{})
	rec.Record(Event{Process: "a", Type: Info, F: End, Error: "a server said \xff\xed\xa0\x80\xc0\x80\xf4\x90\x80\x80\xe2\x82"})
	flushed := rec.Flush()
	if _, events, err := readAll(file.String()); flushed != nil || err != nil || len(events) != 1 {
		t.Errorf("%d events, %v, %v", len(events), flushed, err)
	}
}

func TestLongLinesAreNotReadFarAhead(t *testing.T) {
	long := strings.Replace(line, "}", `,"error":"`+strings.Repeat("x", batchBytes/2)+`"}`+"\n", 1)
	text := strings.NewReader(header + strings.Repeat(long, 12))
	visited := make(chan struct{})
	r, err := NewReader(io.MultiReader(text, readerFunc(func([]byte) (int, error) {
		select {
		case <-visited:
		default:
			t.Error("the whole file was read before its first event was shown")
		}
		return 0, io.EOF
	})))
	if err == nil {
		first := sync.OnceFunc(func() { close(visited) })
		err = r.Each(func(*Event) { first() })
	}
	if err != nil {
		t.Fatal(err)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestCutAnywhereInALine(t *testing.T) {
	e := full
	e.Time = 9
	last, _ := json.Marshal(e)
	for n := 1; n < len(last); n++ {
		r, events, err := readAll(header + line + "\n" + string(last[:n]))
		if err != nil || len(events) != 1 || r.Cut() != 3 {
			t.Fatalf("cut after %q: %d events, cut at %d, %v", last[:n], len(events), r.Cut(), err)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	with := func(old, replacement string) string { return header + strings.Replace(line, old, replacement, 1) }
	for _, c := range [][2]string{
		{"", "line 1: the history is empty"},
		{"\n\n", "line 1: the history is empty"},
		{line, "line 1: not a history's header"},
		{`{"format":"lockp`, "line 1: not a history's header"},
		{`{"format":"lockpick","version":2,"seed":"x"}`, "line 1: format version 2 is newer"},
		{`{"format":"lockpick","version":1,"seed":"x"}`, "line 1: malformed header"},
		{header + line[:20] + "\n" + line, "line 2: malformed"},
		{header + "garbage", "line 2: malformed"},
		{header + line + line, "line 2: malformed"},
		{with(`5`, `"5"`), "line 2: malformed"},
		{with(`5`, `5.5`), `line 2: malformed event: "time" cannot be 5.5: write whole nanoseconds`},
		{with(`"a"`, "\"\xe9\""), "line 2: this is not UTF-8"},
		{"\xff\xfe{\x00", "line 1: this is not UTF-8"},
		{strings.ReplaceAll(header, "\n", "\r") + line, "line 1: lines end in CR alone"},
		{header + line + "\n" + header, "line 3: a second header"},
		{with(`5`, `18446744073709551621`), "line 2: malformed"},
		{with(`"a"`, `{}`), "line 2: malformed"},
		{with(`"ok"`, `"okay"`), `line 2: "type" is "okay"`},
		{with(`"time":5,`, ``), `line 2: the event needs a "time"`},
		{with(`"f"`, `"g"`), `line 2: the event has no "f"`},
		{with(`5`, `6`) + "\n" + line, "line 3: time goes back"},
		{with(`"a"`, `"`+strings.Repeat("a", MaxLine)+`"`), "line 2: longer than the limit"},
	} {
		if _, _, err := readAll(c[0]); err == nil || !strings.HasPrefix(err.Error(), c[1]) {
			t.Errorf("%.100q: got %v, want %s", c[0], err, c[1])
		}
	}
}

var typical = Event{Process: "c12", Type: OK, F: Write, Key: "item-1", Grant: "g123456", Value: Value{N: 991, Version: 9, Base: 8}}

func BenchmarkRecord(b *testing.B) {
	rec := NewRecorder(io.Discard, Header{})
	for b.Loop() {
		rec.Record(typical)
	}
}

func BenchmarkNext(b *testing.B) {
	text, _ := json.Marshal(typical)
	b.Run("reader", func(b *testing.B) {
		r, err := NewReader(strings.NewReader(header + start + strings.Repeat(string(text)+"\n", b.N)))
		b.ResetTimer()
		for e := new(Event); err == nil; {
			err = r.Next(e)
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		for e := new(Event); b.Loop(); {
			_ = json.Unmarshal(text, e)
		}
	})
}
