package reports

import (
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// trends follows the stock and the time to acquire over a whole run. Its
// buckets widen as the run goes, like those of activity.
type trends struct {
	width   time.Duration
	samples [buckets]sample

	opening, stock, sold int64
	records              map[string]record
	pending              map[string]record // by grant, until it commits
}

// record is a key's stock at one of its versions.
type record struct{ n, version int64 }

// sample is one bucket of a run.
type sample struct {
	changed     time.Duration // when the stock or the sales last did, or 0
	stock, sold int64

	granted        time.Duration // when the slowest grant came
	grants         int64
	total, slowest time.Duration
}

func newTrends() trends {
	return trends{width: 100 * time.Microsecond, records: map[string]record{}, pending: map[string]record{}}
}

// add notes an event that came at the time since the first.
func (t *trends) add(e *history.Event, since time.Duration) {
	written := record{e.Value.N, e.Value.Version}
	switch {
	case e.F == history.Setup:
		t.opening += e.Value.N
		t.stock += e.Value.N
		t.records[e.Key] = written
	case e.F == history.Final:
		t.store(e.Key, written)
	case e.F == history.Commit && e.Type != history.Invoke:
		if staged, ok := t.pending[e.Grant]; ok && e.Type == history.OK {
			t.store(e.Key, staged)
		}
		delete(t.pending, e.Grant)
	case e.Type != history.OK:
		return
	case e.F == history.Write && e.Value.Pending:
		t.pending[e.Grant] = written
	case e.F == history.Write:
		t.store(e.Key, written)
	case e.F == history.Purchase && e.Value.Done:
		t.sold++
	default:
		return
	}
	s := t.at(since)
	s.changed, s.stock, s.sold = e.Time, t.stock, t.sold
}

// store ignores the answer to a write that a later one has overtaken.
func (t *trends) store(key string, r record) {
	if old, ok := t.records[key]; ok && r.version >= old.version {
		t.stock += r.n - old.n
		t.records[key] = r
	}
}

func (t *trends) addGrant(wait interval, since time.Duration) {
	took := wait.to - wait.from
	t.at(since).merge(sample{granted: wait.to, grants: 1, total: took, slowest: took})
}

func (t *trends) at(since time.Duration) *sample {
	for since/t.width >= buckets {
		var merged [buckets]sample
		for i, s := range t.samples {
			merged[i/2].merge(s)
		}
		t.samples, t.width = merged, 2*t.width
	}
	return &t.samples[max(since, 0)/t.width]
}

func (s *sample) merge(later sample) {
	if later.changed > 0 {
		s.changed, s.stock, s.sold = later.changed, later.stock, later.sold
	}
	if later.grants > 0 && later.slowest >= s.slowest {
		s.granted, s.slowest = later.granted, later.slowest
	}
	s.grants += later.grants
	s.total += later.total
}
