package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/comparison"
)

// lockSet is some of the locks of a comparison.
type lockSet []*comparison.Lock

func (set lockSet) where(keep func(*comparison.Lock) bool) lockSet {
	return slices.DeleteFunc(slices.Clone(set), func(l *comparison.Lock) bool { return !keep(l) })
}

// each lists the locks, each with an aside.
func (set lockSet) each(about func(*comparison.Lock) string) string {
	var names []string
	for _, l := range set {
		names = append(names, lockLabel(l)+aside(about(l)))
	}
	return list(names)
}

func (set lockSet) String() string { return set.each(func(*comparison.Lock) string { return "" }) }

// ranked returns the locks that have a figure from a run that upheld everything, lowest first.
func (set lockSet) ranked(m metric) lockSet {
	set = set.where(func(l *comparison.Lock) bool {
		_, ok := m.of(l)
		return ok && l.Benchmarks[m.story].State == comparison.Upheld
	})
	slices.SortStableFunc(set, func(a, b *comparison.Lock) int { return cmp.Compare(m.value(a), m.value(b)) })
	return set
}

// ran returns the locks that were run. The control is no lock.
func (c *Comparison) ran() lockSet {
	return lockSet(c.Locks).where(func(l *comparison.Lock) bool { return l.NotRun == "" && !l.Control })
}

// under names the faults whose cell in a row matches.
func (c *Comparison) under(row comparison.Row, match func(*comparison.Cell) bool) (titles []string) {
	for _, f := range c.Faults {
		if run := row[f.Name]; run != nil && match(run) {
			titles = append(titles, strings.ToLower(f.Title))
		}
	}
	return titles
}

func lostData(run *comparison.Cell) bool { return run.State == comparison.DataRefuted }
func keptData(run *comparison.Cell) bool { return run.DataHeld }

// undecided cells say nothing of the data, either way.
func undecided(run *comparison.Cell) bool { return !lostData(run) && !keptData(run) }

// on returns the locks that were run on a store.
func (c *Comparison) on(store comparison.Store) lockSet {
	return c.ran().where(func(l *comparison.Lock) bool { return l.On(store) != nil })
}

func (c *Comparison) alwaysKept(row comparison.Row) bool {
	return len(c.under(row, keptData)) == len(c.Faults)
}

// keepers returns the locks that were seen to keep the data on a store in every story.
func (c *Comparison) keepers(store comparison.Store) lockSet {
	return c.ran().where(func(l *comparison.Lock) bool { return c.alwaysKept(l.On(store)) })
}

// losers returns the locks that were seen to lose data on a store.
func (c *Comparison) losers(store comparison.Store) lockSet {
	return c.ran().where(func(l *comparison.Lock) bool { return len(c.under(l.On(store), lostData)) > 0 })
}

// safeStores returns the stores on which the control kept the data in every story.
func (c *Comparison) safeStores() []comparison.Store {
	return slices.DeleteFunc(slices.Clone(comparison.Stores), func(store comparison.Store) bool {
		return !slices.ContainsFunc(c.Locks, func(l *comparison.Lock) bool { return l.Control && c.alwaysKept(l.On(store)) })
	})
}

func (c *Comparison) safe(store comparison.Store) bool { return slices.Contains(c.SafeStores, store) }

// timed returns the locks that have performance runs.
func (c *Comparison) timed() lockSet {
	return lockSet(c.Locks).where(func(l *comparison.Lock) bool { return len(l.Benchmarks) > 0 })
}

func ownsStore(l *comparison.Lock) bool { return l.Can("store") }
