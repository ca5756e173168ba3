package checker

import (
	"io"
	"runtime"
	"testing"

	"github.com/lockpick/lockpick/bench/shop"
	"github.com/lockpick/lockpick/checker/history"
)

// checkShop calls atEnd when the checker has all but the last lines.
func checkShop(t testing.TB, s shop.Shop, atEnd func()) *Report {
	t.Helper()
	in, out := io.Pipe()
	go func() {
		err := s.Write(out)
		atEnd()
		out.CloseWithError(err)
	}()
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

func TestLongRuns(t *testing.T) {
	for _, s := range []shop.Shop{
		{Clients: 8, Keys: 1}, {Clients: 8, Keys: 1, Mishaps: 50}, {Clients: 200, Keys: 500, Mishaps: 100},
		{Clients: 200, Keys: 1, Unlocked: true}, {Clients: 200, Keys: 1, Unlocked: true, Mishaps: 50},
	} {
		s.Events = 60_000
		want := Upheld
		if s.Unlocked {
			want = Refuted
		}
		report := checkShop(t, s, func() {})
		for _, p := range []Property{Exclusion, Isolation, Data, Linearizable} {
			wantVerdict(t, report, p, want)
		}
		wantVerdict(t, report, TokenOrder, Upheld)
	}
}

func TestLongRunsWithSharedHolds(t *testing.T) {
	for _, s := range []shop.Shop{{Permits: 20}, {Permits: 20, Mishaps: 50}, {Readers: 90}, {Permits: 20, Unlocked: true}, {Readers: 90, Unlocked: true}} {
		s.Clients, s.Keys, s.Events = 100, 1, 30_000
		want := Upheld
		if s.Unlocked {
			want = Refuted
		}
		if got := checkShop(t, s, func() {}).Properties[Exclusion]; got.Verdict != want {
			t.Errorf("%+v: want %s, got %+v %+v", s, want, got, got.Witness)
		}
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
	checkShop(t, shop.Shop{Clients: 8, Keys: 2, Events: 30_000}, func() { short = liveHeap() })
	checkShop(t, shop.Shop{Clients: 8, Keys: 2, Events: 600_000}, func() { long = liveHeap() })
	if long > short+2 {
		t.Errorf("live heap: %.1f MiB after 30,000 events, %.1f MiB after 600,000", short, long)
	}
}

// BenchmarkCheck counts an event as an operation, and includes writing it.
func BenchmarkCheck(b *testing.B) {
	for name, s := range map[string]shop.Shop{
		"2-clients":    {Clients: 2, Keys: 1},
		"10000-keys":   {Clients: 500, Keys: 10_000},
		"100-permits":  {Clients: 500, Keys: 1, Permits: 100},
		"readers":      {Clients: 500, Keys: 1, Readers: 99},
		"mishaps":      {Clients: 8, Keys: 1, Mishaps: 50},
		"500-unlocked": {Clients: 500, Keys: 1, Unlocked: true},
	} {
		b.Run(name, func(b *testing.B) {
			s.Events = int64(b.N)
			checkShop(b, s, func() { b.ReportMetric(liveHeap(), "live-MiB") })
		})
	}
}
