package reports

import (
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// trends follows the stock and the time to acquire over a whole run.
type trends struct {
	series[sample]
	opening, stock, sold int64
	records              map[*timeline.Key]record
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

// add notes an event that came at the end of the run so far.
func (t *trends) add(e timeline.Event, run interval) {
	switch e := e.(type) {
	case timeline.Audit:
		if e.Final {
			t.store(e.Key, record{e.N, e.Version})
		} else {
			t.opening, t.stock, t.records[e.Key] = t.opening+e.N, t.stock+e.N, record{e.N, e.Version}
		}
		t.noteStock(run)
	case *timeline.Call:
		t.addCall(e, run)
	}
}

func (t *trends) addCall(c *timeline.Call, run interval) {
	switch ok := c.Outcome == history.OK; {
	case c.Phase == timeline.Granted:
		t.put(run, sample{granted: c.Time, grants: 1, total: c.Took(), slowest: c.Took()})
	case c.F == history.Purchase && ok && c.Done:
		t.sold++
		t.noteStock(run)
	case c.F == history.Write && ok, c.F == history.Commit && c.Phase == timeline.StoreDone && !c.Abandoned:
		for _, w := range c.Settled {
			if w.F == history.Write && w.Fate == history.OK {
				t.store(c.Key, record{w.N, w.Version})
			}
		}
		t.noteStock(run)
	}
}

func (t *trends) noteStock(run interval) {
	t.put(run, sample{changed: run.to, stock: t.stock, sold: t.sold})
}

// store ignores the answer to a write that a later one has overtaken.
func (t *trends) store(key *timeline.Key, r record) {
	if old, ok := t.records[key]; ok && r.version >= old.version {
		t.stock += r.n - old.n
		t.records[key] = r
	}
}

func (s sample) Merge(later sample) sample {
	if later.changed > 0 {
		s.changed, s.stock, s.sold = later.changed, later.stock, later.sold
	}
	if later.grants > 0 && later.slowest >= s.slowest {
		s.granted, s.slowest = later.granted, later.slowest
	}
	s.grants += later.grants
	s.total += later.total
	return s
}
