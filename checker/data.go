package checker

import (
	"cmp"
	"fmt"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// recentSales is how many sales a key remembers, to name two of the same item.
const recentSales = 16

// data holds each workload to its invariant.
type data struct {
	w    *world
	keys perKey[ledger]
	harm harm
}

// ledger is one key's account, up to its final read.
type ledger struct {
	workload     history.Func
	setup, final timeline.Audit

	sold     int64
	possible int64 // purchases that are open or unknown
	ops      int64 // operations that completed ok
	recent   []sale
	twice    [2]sale // the first two sales that left the same stock

	success sale             // the first run that reported success
	effects []timeline.Write // the first two effects that were confirmed
	applied int64
}

type sale struct {
	client, grant string
	at            timeline.Moment
	left          int64
}

func newData(w *world) judge { return &data{w: w} }

func (d *data) notice(e timeline.Event) {
	a, ok := e.(timeline.Audit)
	switch {
	case !ok || a.Key.Final.Happened():
	case a.Final:
		d.keys.of(a.Key).final = a
	default:
		d.keys.of(a.Key).setup = a
	}
}

func (d *data) observe(e *timeline.Call) {
	l := d.keys.of(e.Key)
	switch d.harm.observe(e); {
	case l.final.Happened(), e.F == history.Report:
		return
	case e.Phase == timeline.WorkSent:
		l.workload = e.F
		l.possible++
	case e.Phase == timeline.WorkDone && e.Outcome != history.Info:
		l.possible--
		if e.Outcome == history.OK {
			l.confirm(sale{e.Owner.Name, e.GrantID, e.Moment, e.N}, e.F == history.Purchase && e.Done)
		}
	}
	for _, w := range e.Settled {
		if w.F == history.Apply && w.Fate == history.OK {
			if l.applied++; l.applied <= 2 {
				l.effects = append(l.effects, w)
			}
		}
	}
}

func (l *ledger) confirm(s sale, sold bool) {
	l.ops++
	l.success = cmp.Or(l.success, s)
	if !sold {
		return
	}
	l.sold++
	for _, earlier := range l.recent {
		if earlier.left == s.left && !l.twice[0].at.Happened() {
			l.twice = [2]sale{earlier, s}
		}
	}
	l.recent = pushRecent(l.recent, s, recentSales)
}

func (l *ledger) audited() bool {
	return l.final.Happened() && (l.setup.Happened() || l.workload != history.Purchase)
}

func (l *ledger) consumed() int64 { return l.setup.N - l.final.N }

func (d *data) result() Result {
	var ops, contended, keys int64
	var unaudited *timeline.Key
	if d.harm.witness != nil {
		return refuted(d.harm.witness)
	}
	for _, k := range d.w.Keys {
		l := d.keys.of(k)
		if l.workload == history.Query || l.workload == history.Term {
			continue
		}
		judge := l.judgeEffects
		if l.workload == history.Purchase {
			judge = l.judgeStock
		}
		if w := judge(k); w != nil {
			return refuted(w)
		}
		if l.workload == "" {
			continue
		}
		if !l.audited() {
			unaudited = cmp.Or(unaudited, k)
		}
		ops, keys = ops+l.ops, keys+1
		if k.Contended {
			contended += l.ops
		}
	}
	also := d.harm.coverage()
	switch {
	case ops == 0 && also != "":
		return upheld("%s", also)
	case ops == 0:
		return unexercised("no whole operation completed")
	case unaudited != nil:
		return inconclusive("the record of %q was not read both before and after the run", unaudited.Name)
	case contended == 0:
		return unexercised(noContention)
	}
	if also != "" {
		also = ", and " + also
	}
	return upheld("the store's final state agrees with %s on %s%s", count(ops, "completed operation"), count(keys, "key"), also)
}

func (l *ledger) judgeStock(k *timeline.Key) *Witness {
	var summary string
	switch sold := count(l.sold, "item"); {
	case l.setup.Happened() && l.sold > max(l.setup.N, 0):
		summary = fmt.Sprintf("%s of %q sold from a stock of %d: %d oversold", sold, k.Name, l.setup.N, l.sold-l.setup.N)
	case !l.audited():
		return nil
	case l.sold > l.consumed():
		summary = fmt.Sprintf("%s of %q sold, but the stock went from %d to %d: %s lost",
			sold, k.Name, l.setup.N, l.final.N, count(l.sold-l.consumed(), "update"))
	case l.consumed() > l.sold+l.possible:
		summary = fmt.Sprintf("the stock of %q went from %d to %d, but at most %s sold",
			k.Name, l.setup.N, l.final.N, count(l.sold+l.possible, "item"))
	default:
		return nil
	}
	w := newWitness(k, l.setup.Time, l.final.Time, "%s", summary).
		cite(l.setup.Moment, "the stock is %d", l.setup.N).
		cite(l.final.Moment, "the stock ends at %d, after %s", l.final.N, count(l.sold, "confirmed sale"))
	sales := l.recent[max(len(l.recent)-2, 0):]
	if l.twice[0].at.Happened() {
		sales = l.twice[:]
		w.From, w.To = sales[0].at.Time, sales[1].at.Time
	}
	for _, s := range sales {
		w.blame(s.client, s.grant).cite(s.at, "%s sells one and leaves %d", s.client, s.left)
		w.To = max(w.To, s.at.Time)
	}
	return w
}

func (l *ledger) judgeEffects(k *timeline.Key) *Witness {
	effects := l.applied
	if l.final.Happened() {
		effects = l.final.Effects
	}
	what := "the effect of job %q was applied %d times"
	if l.workload == history.Fetch {
		what = "the cache entry %q was rebuilt %d times"
	}
	var w *Witness
	switch s := l.success; {
	case effects > 1:
		w = newWitness(k, l.setup.Time, l.final.Time, what, k.Name, effects)
		for _, effect := range l.effects {
			w.blame(effect.Client, effect.Grant).cite(effect.At, "%s", describe(effect))
		}
		if len(l.effects) == 2 {
			w.From, w.To = w.Events[0].Time, w.Events[len(w.Events)-1].Time
		}
	case effects == 0 && l.workload == history.Job && l.final.Happened() && s.at.Happened() && l.setup.N == 0:
		w = newWitness(k, s.at.Time, l.final.Time, "job %q reported success, but its effect was never applied", k.Name).
			blame(s.client, s.grant).cite(s.at, "%s reports that the job is done", s.client)
	default:
		return nil
	}
	return w.cite(l.final.Moment, "the store ends with %s", count(effects, "effect"))
}

func (d *data) figures() (figures []Figure) {
	var stocked, audited bool
	var sold, oversold, lost, effects int64
	for _, k := range d.w.Keys {
		l := d.keys.of(k)
		if l.workload == history.Term {
			continue
		}
		if l.workload != history.Purchase {
			effects += l.final.Effects
			continue
		}
		stocked, sold = true, sold+l.sold
		if l.setup.Happened() {
			oversold += max(l.sold-max(l.setup.N, 0), 0)
		}
		if l.audited() {
			audited, lost = true, lost+min(max(l.sold-l.consumed(), 0), l.sold)
		}
	}
	if stocked {
		figures = append(figures, number("sold", "items sold", sold), number("oversold", "items oversold", oversold))
	}
	if audited && sold > 0 {
		figures = append(figures, number("lost-updates", "lost updates", lost),
			percent("lost-updates-share", "share of confirmed writes lost", lost, sold))
	}
	if effects > 0 {
		figures = append(figures, number("effects", "effects applied", effects))
	}
	return append(figures, d.harm.figures()...)
}
