package checker

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"

	"github.com/lockpick/lockpick/checker/history"
)

// shop simulates clients that buy under a lock, and is read as their history.
type shop struct {
	clients, keys int
	events        int64
	unlocked      bool // everyone is granted at once
	killEvery     int  // sales; the killed client's calls never complete
	atEnd         func()
}

type shelf struct {
	name                  string
	stock, version, token int64
	held                  bool
}

type buyer struct {
	name, grant string
	step        int
	shelf       *shelf
	saw         history.Value
}

func (s shop) check(t testing.TB) *Report {
	t.Helper()
	in, out := io.Pipe()
	go func() { out.CloseWithError(s.write(out)) }()
	r, err := history.NewReader(in)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Check(r)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func (s shop) write(out io.Writer) error {
	rec, rng := history.NewRecorder(out, history.Header{}), rand.New(rand.NewPCG(1, 2))
	alone := func(process string, f history.Func, key string, v history.Value) {
		rec.Record(history.Event{Process: process, Type: history.Info, F: f, Key: key, Value: v})
	}
	declared := history.Value{Caps: []string{capToken, capRenews}, Bound: 1e12}
	alone(history.Runner, history.Start, "", history.Value{})
	shelves, buyers := make([]shelf, s.keys), make([]buyer, s.clients)
	for i := range shelves {
		shelves[i] = shelf{name: fmt.Sprint("k", i), stock: s.events}
		alone(history.Store, history.Setup, shelves[i].name, history.Value{N: s.events})
	}
	for i := range buyers {
		buyers[i].name = fmt.Sprint("c", i)
		alone(buyers[i].name, history.Init, "", declared)
	}
	for n, grants, writes := int64(0), 0, 0; n < s.events; {
		b := &buyers[rng.IntN(len(buyers))]
		if b.step == 0 {
			grants++
			b.grant, b.shelf = "g"+strconv.Itoa(grants), &shelves[rng.IntN(len(shelves))]
		}
		for burst := 1 + rng.IntN(4); burst > 0 && b.advance(rec, s.unlocked); burst-- {
			if n++; b.step == 0 {
				break
			}
			if b.step != wroteStep {
				continue
			}
			if writes++; s.killEvery > 0 && writes%s.killEvery == 0 {
				alone(b.name, history.Exit, "", history.Value{})
				alone(b.name, history.Init, "", declared)
				b.step, b.shelf.held = 0, false
				break
			}
		}
	}
	for _, k := range shelves {
		alone(history.Store, history.Final, k.name, history.Value{N: k.stock, Version: k.version})
	}
	alone(history.Runner, history.End, "", history.Value{})
	err := rec.Flush()
	if s.atEnd != nil {
		s.atEnd()
	}
	return err
}

const wroteStep = 9

// advance records a buyer's next event, unless it has to wait for the lock.
func (b *buyer) advance(rec *history.Recorder, unlocked bool) bool {
	k := b.shelf
	e := history.Event{Process: b.name, Type: history.Invoke, Key: k.name, Grant: b.grant, F: history.Purchase}
	if calls := [...]history.Func{history.Acquire, history.Read, history.Check, history.Write, history.Release}; b.step > 0 && b.step <= 10 {
		if e.F = calls[(b.step-1)/2]; b.step%2 == 0 {
			e.Type = history.OK
		}
	}
	switch b.step {
	case 2:
		if k.held && !unlocked {
			return false
		}
		k.held, k.token = true, k.token+1
		e.Token = strconv.FormatInt(k.token, 10)
	case 4:
		b.saw = history.Value{N: k.stock, Version: k.version}
		e.Value = b.saw
	case 8:
		k.stock, k.version = b.saw.N-1, k.version+1
		e.Value = history.Value{N: k.stock, Version: k.version, Base: b.saw.Version}
	case 10:
		k.held = false
	case 11:
		e.Type, e.Value = history.OK, history.Value{Done: true, N: b.saw.N - 1}
	}
	rec.Record(e)
	b.step = (b.step + 1) % 12
	return true
}

func TestLongRuns(t *testing.T) {
	for _, s := range []shop{
		{clients: 8, keys: 1}, {clients: 8, keys: 1, killEvery: 7}, {clients: 200, keys: 500, killEvery: 50},
		{clients: 200, keys: 1, unlocked: true},
	} {
		s.events = 60_000
		want := Upheld
		if s.unlocked {
			want = Refuted
		}
		report := s.check(t)
		for _, p := range []Property{Exclusion, Isolation, Data, Linearizable} {
			wantVerdict(t, report, p, want)
		}
		wantVerdict(t, report, TokenOrder, Upheld)
	}
}

func liveHeap() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc) / (1 << 20)
}

func TestMemoryDoesNotGrowWithTheHistory(t *testing.T) {
	var short, long float64
	shop{clients: 8, keys: 2, events: 30_000, atEnd: func() { short = liveHeap() }}.check(t)
	shop{clients: 8, keys: 2, events: 600_000, atEnd: func() { long = liveHeap() }}.check(t)
	if long > short+2 {
		t.Errorf("live heap: %.1f MiB after 30,000 events, %.1f MiB after 600,000", short, long)
	}
}

// BenchmarkCheck counts an event as an operation, and includes writing it.
func BenchmarkCheck(b *testing.B) {
	for name, s := range map[string]shop{
		"2-clients":      {clients: 2, keys: 1},
		"10000-keys":     {clients: 500, keys: 10_000},
		"killed-clients": {clients: 8, keys: 1, killEvery: 10},
		"500-unlocked":   {clients: 500, keys: 1, unlocked: true},
	} {
		b.Run(name, func(b *testing.B) {
			var heap float64
			s.events, s.atEnd = int64(b.N), func() { heap = liveHeap() }
			s.check(b)
			b.ReportMetric(heap, "live-MiB")
		})
	}
}
