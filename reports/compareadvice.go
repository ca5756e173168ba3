package reports

import (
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

func (c *Comparison) conclude() string {
	var parts []string
	for _, store := range comparison.Stores {
		switch tried := len(c.on(store)); {
		case tried == 0:
		case len(parts) == 0:
			parts = append(parts, fmt.Sprintf("%d of %s lost data on a %s store", len(c.losers(store)), count(tried, "lock"), store))
		default:
			parts = append(parts, fmt.Sprintf("%d of %d on a %s one", len(c.losers(store)), tried, store))
		}
	}
	var sentences []string
	if len(parts) > 0 {
		sentences = append(sentences, sentence(list(parts)))
	}
	for _, store := range c.SafeStores {
		sentences = append(sentences, fmt.Sprintf("The %s store kept the data with no lock at all.", store))
	}
	switch {
	case len(sentences) > 0:
		return strings.Join(sentences, " ")
	case c.runs() > 0:
		return "With no lock, no store was seen to keep the data in every story."
	}
	return "None of the locks could run here."
}

func (c *Comparison) advise() []Advice {
	if len(c.ran())+len(c.SafeStores) == 0 {
		return []Advice{}
	}
	return slices.DeleteFunc([]Advice{
		{"The data must be right", c.adviseData()},
		{"The store can check a token, but not a version", c.adviseFenced()},
		{"The store can't check a token or a version", c.advisePlain()},
		{"Work must go on when a server dies", c.adviseUptime()},
		{"A dead or stuck holder must not hold others up", c.adviseTakeover()},
		{"A small fault must not cost the lock", c.adviseWeaknesses()},
		{"One key is hot", c.adviseSpeed()},
	}, func(a Advice) bool { return a.Text == "" })
}

// adviseData recommends no lock for what a store does without one.
func (c *Comparison) adviseData() string {
	var parts []string
	for _, store := range c.SafeStores {
		parts = append(parts, fmt.Sprintf("Use a %s store. With no lock at all it kept the data in all %d stories, "+
			"so the credit is the store's, and it is no reason to prefer one lock to another.", store, len(c.Faults)))
		parts = append(parts, c.exceptions(store)...)
	}
	if len(parts) > 0 {
		return strings.Join(parts, " ")
	}
	parts = []string{"No store was seen to keep the data in every story without a lock."}
	for _, store := range []comparison.Store{comparison.Fenced, comparison.Versioned} {
		parts = append(parts, c.standings(store)...)
	}
	return strings.Join(parts, " ")
}

func (c *Comparison) adviseFenced() string {
	if len(c.SafeStores) == 0 { // The advice on the data has said it already.
		return ""
	}
	return strings.Join(c.standings(comparison.Fenced), " ")
}

// standings tells how each lock did on a store whose results depend on the lock.
func (c *Comparison) standings(store comparison.Store) (sentences []string) {
	if len(c.on(store)) == 0 {
		return nil
	}
	keepers := "no lock was seen to keep"
	if set := c.keepers(store); len(set) > 0 {
		keepers = set.String() + " kept"
	}
	sentences = append([]string{fmt.Sprintf("On a %s store, %s the data in all %d stories.", store, keepers, len(c.Faults))}, c.exceptions(store)...)
	open := c.on(store).where(func(l *comparison.Lock) bool {
		return !c.alwaysKept(l.On(store)) && len(c.under(l.On(store), lostData)) == 0
	})
	if len(open) > 0 {
		sentences = append(sentences, fmt.Sprintf("There is no full verdict on %s.", open.each(c.shortfall(store))))
	}
	return sentences
}

// exceptions tells of each loss of data on a store.
func (c *Comparison) exceptions(store comparison.Store) (sentences []string) {
	for _, f := range c.Faults {
		if losers := c.on(store).where(func(l *comparison.Lock) bool { return lostData(l.On(store)[f.Name]) }); len(losers) > 0 {
			sentences = append(sentences, fmt.Sprintf("Under %s, it did not save %s.", strings.ToLower(f.Title), losers))
		}
	}
	if inside := c.losers(store).where(ownsStore); len(inside) > 0 {
		sentences = append(sentences, fmt.Sprintf("With %s the store is in the lock's own database, which server faults strike too; no fault strikes the others' store.", inside))
	}
	return sentences
}

// shortfall describes the stories in which a lock was not seen to keep the data on a store.
func (c *Comparison) shortfall(store comparison.Store) func(*comparison.Lock) string {
	return func(l *comparison.Lock) string {
		var parts []string
		if lost := c.under(l.On(store), lostData); len(lost) > 0 {
			parts = append(parts, "lost it under "+list(lost))
		}
		if open := c.under(l.On(store), undecided); len(open) > 0 {
			parts = append(parts, "not judged under "+list(open))
		}
		return strings.Join(parts, "; ")
	}
}

func (c *Comparison) advisePlain() string {
	if len(c.ran()) == 0 || c.safe(comparison.Plain) {
		return ""
	}
	kept := func(l *comparison.Lock) int { return len(c.under(l.Plain, keptData)) }
	most := kept(slices.MaxFunc(c.ran(), func(a, b *comparison.Lock) int { return kept(a) - kept(b) }))
	if most == 0 {
		return "No lock was seen to keep the data on a plain store."
	}
	if slices.ContainsFunc(c.Locks, func(l *comparison.Lock) bool { return l.Control && kept(l) >= most }) {
		return "On a plain store, no lock was seen to keep the data in more stories than no lock at all."
	}
	best := c.ran().where(func(l *comparison.Lock) bool { return kept(l) == most })
	text := fmt.Sprintf("The best on a plain store kept the data in %d of %d stories: %s.", most, len(c.Faults), best.each(c.shortfall(comparison.Plain)))
	if inside := best.where(ownsStore); len(inside) > 0 {
		text += fmt.Sprintf(" %s can protect only data in the same database.", inside)
	}
	if most < len(c.Faults) {
		text += " Unless you can rule those faults out, use a lock only to save duplicate work."
	}
	return text
}

func (c *Comparison) adviseWeaknesses() string {
	weakUnder := func(l *comparison.Lock) (titles []string) {
		for _, s := range slices.Concat(c.Faults, c.Benchmarks) {
			if slices.ContainsFunc(rowsOf(l), func(row comparison.Row) bool { return row[s.Name] != nil && row[s.Name].Weakness != "" }) {
				titles = append(titles, strings.ToLower(s.Title))
			}
		}
		return titles
	}
	weak := c.ran().where(func(l *comparison.Lock) bool { return len(weakUnder(l)) > 0 })
	if len(weak) == 0 {
		return ""
	}
	return fmt.Sprintf("Resilience was refuted for %s. That is a weakness, and no broken promise.",
		weak.each(func(l *comparison.Lock) string { return list(weakUnder(l)) }))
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
	for _, store := range comparison.Stores {
		if keepers := c.keepers(store).ranked(contendedRate); len(keepers) > 0 && !c.safe(store) {
			text += fmt.Sprintf(" Of those that kept the data in every story on a %s store, the fastest was %s.", store, keepers[len(keepers)-1:].each(contendedRate.text))
		}
	}
	if tails := c.ran().ranked(acquireTime(comparison.High, "p99")); len(tails) > 1 {
		text += fmt.Sprintf(" The shortest p99 wait was with %s.", tails[:1].each(acquireTime(comparison.High, "p99").text))
	}
	return text
}
