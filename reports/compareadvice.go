package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/comparison"
)

// Advice is what the results suggest for one need.
type Advice struct {
	Need string `json:"need"`
	Text string `json:"text"`
}

type lockSet []*comparison.Lock

func (set lockSet) where(keep func(*comparison.Lock) bool) lockSet {
	return slices.DeleteFunc(slices.Clone(set), func(l *comparison.Lock) bool { return !keep(l) })
}

// each lists the locks, each with an aside.
func (set lockSet) each(about func(*comparison.Lock) string) string {
	var names []string
	for _, l := range set {
		names = append(names, l.Name+aside(about(l)))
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

func (c *Comparison) ran() lockSet {
	return lockSet(c.Locks).where(func(l *comparison.Lock) bool { return l.NotRun == "" })
}

// under names the faults whose cell in a row matches.
func (c *Comparison) under(row map[string]*comparison.Cell, match func(*comparison.Cell) bool) (titles []string) {
	for _, f := range c.Faults {
		if match(row[f.Name]) {
			titles = append(titles, strings.ToLower(f.Title))
		}
	}
	return titles
}

func lostData(run *comparison.Cell) bool { return run.State == comparison.DataRefuted }
func keptData(run *comparison.Cell) bool { return run.DataHeld }

// keepers returns the locks that were seen to keep the data under every fault, on the guarded store.
func (c *Comparison) keepers() lockSet {
	return c.ran().where(func(l *comparison.Lock) bool { return len(c.under(l.Guarded, keptData)) == len(c.Faults) })
}

// nearKeepers tells of the locks that only a missing verdict keeps from being keepers.
func (c *Comparison) nearKeepers() string {
	untried := func(l *comparison.Lock) []string {
		return c.under(l.Guarded, func(run *comparison.Cell) bool { return !decisive(run) })
	}
	nearly := c.ran().where(func(l *comparison.Lock) bool {
		kept, open := len(c.under(l.Guarded, keptData)), len(untried(l))
		return open > 0 && kept > open && kept+open == len(c.Faults)
	})
	if len(nearly) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s kept the data wherever there was a verdict.", nearly.each(func(l *comparison.Lock) string { return "not judged under " + list(untried(l)) }))
}

func (c *Comparison) conclude() string {
	ran := c.ran()
	if len(ran) == 0 {
		return "None of the locks could run here."
	}
	plain := ran.where(func(l *comparison.Lock) bool { return len(c.under(l.Plain, lostData)) > 0 })
	guarded := ran.where(func(l *comparison.Lock) bool { return len(c.under(l.Guarded, lostData)) > 0 })
	text := fmt.Sprintf("%d of %s lost data on a plain store. On a fenced or versioned one, ", len(plain), count(len(ran), "lock"))
	if len(guarded) == 0 {
		return text + "none was seen to."
	}
	var faults []string
	for _, l := range guarded {
		faults = append(faults, c.under(l.Guarded, lostData)...)
	}
	slices.Sort(faults)
	return text + fmt.Sprintf("%d did, under %s.", len(guarded), list(slices.Compact(faults)))
}

func (c *Comparison) advise() []Advice {
	if len(c.ran()) == 0 {
		return []Advice{}
	}
	return slices.DeleteFunc([]Advice{
		{"The data must be right", c.adviseGuarded()},
		{"The store can't check a token or a version", c.advisePlain()},
		{"Work must go on when a server dies", c.adviseUptime()},
		{"A dead or stuck holder must not hold others up", c.adviseTakeover()},
		{"One key is hot", c.adviseSpeed()},
	}, func(a Advice) bool { return a.Text == "" })
}

func (c *Comparison) adviseGuarded() string {
	store := func(l *comparison.Lock) string { return l.Store }
	text := "No lock was seen to keep the data in every story, even with the store's help."
	if keepers := c.keepers(); len(keepers) > 0 {
		text = fmt.Sprintf("Have the store check each write, and choose from those that then kept the data in all %d stories: %s.", len(c.Faults), keepers.each(store))
	}
	text += c.nearKeepers()
	for _, f := range c.Faults {
		if losers := c.ran().where(func(l *comparison.Lock) bool { return lostData(l.Guarded[f.Name]) }); len(losers) > 0 {
			text += fmt.Sprintf(" Under %s, the store's check did not save %s.", strings.ToLower(f.Title), losers)
		}
	}
	return text
}

func (c *Comparison) advisePlain() string {
	kept := func(l *comparison.Lock) int { return len(c.under(l.Plain, keptData)) }
	most := kept(slices.MaxFunc(c.ran(), func(a, b *comparison.Lock) int { return kept(a) - kept(b) }))
	if most == 0 {
		return "No lock was seen to keep the data on a plain store."
	}
	describe := func(set lockSet) string {
		return set.each(func(l *comparison.Lock) string {
			if lost := c.under(l.Plain, lostData); len(lost) > 0 {
				return "lost it under " + list(lost)
			}
			return ""
		})
	}
	best := c.ran().where(func(l *comparison.Lock) bool { return kept(l) == most })
	text := fmt.Sprintf("The best on a plain store kept the data in %d of %d stories: %s.", most, len(c.Faults), describe(best))
	if inside := best.where(func(l *comparison.Lock) bool { return l.Can("store") }); len(inside) > 0 {
		text += fmt.Sprintf(" %s can protect only data in the same database.", inside)
	}
	if most < len(c.Faults) {
		text += " Unless you can rule those faults out, use a lock only to save duplicate work."
	}
	return text
}

func (c *Comparison) adviseUptime() string {
	ranked := c.ran().ranked(uptime)
	slices.Reverse(ranked)
	up := ranked.where(func(l *comparison.Lock) bool { return uptime.value(l) > 0 })
	var parts []string
	if len(up) > 0 {
		parts = append(parts, fmt.Sprintf("With a node dead, sales went on for this share of the time: %s.", up.each(uptime.text)))
	}
	if down := ranked.where(func(l *comparison.Lock) bool { return uptime.value(l) == 0 }); len(down) > 0 {
		parts = append(parts, fmt.Sprintf("While the node was dead, nothing was sold with %s.", down))
	}
	return strings.Join(parts, " ")
}

func (c *Comparison) adviseTakeover() string {
	ranked := c.ran().ranked(takeoverTime)
	if len(ranked) == 0 {
		return ""
	}
	text := fmt.Sprintf("After a holder's crash, the quickest takeover was with %s", ranked[:1].each(takeoverTime.text))
	if len(ranked) > 1 {
		text += ", and the slowest with " + ranked[len(ranked)-1:].each(takeoverTime.text)
	}
	text += "."
	if held := c.ran().where(func(l *comparison.Lock) bool { return l.Plain[comparison.Paused].Blocked }); len(held) > 0 {
		text += fmt.Sprintf(" With %s, a paused holder kept its rival out for the whole wait.", held)
	}
	return text
}

func (c *Comparison) adviseSpeed() string {
	ranked := c.ran().ranked(contendedRate)
	if len(ranked) == 0 {
		return ""
	}
	slices.Reverse(ranked)
	text := fmt.Sprintf("The most critical sections a second on one key: %s.", ranked[:min(3, len(ranked))].each(contendedRate.text))
	if keepers := c.keepers().ranked(contendedRate); len(keepers) > 0 {
		text += fmt.Sprintf(" Of those that kept the data in every story, the fastest was %s.", keepers[len(keepers)-1:].each(contendedRate.text))
	}
	if tails := c.ran().ranked(acquireTime(comparison.High, "p99")); len(tails) > 1 {
		text += fmt.Sprintf(" The shortest p99 wait was with %s.", tails[:1].each(acquireTime(comparison.High, "p99").text))
	}
	return text
}
