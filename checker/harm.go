package checker

import (
	"cmp"
	"strconv"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// harm looks for the damage that shows in a single answer of the store: a pool that is
// overdrawn, a torn read, or a former leader's duty that lands after its successor's.
type harm struct {
	keys    perKey[harmKey]
	witness *Witness // the first

	borrowed, overdrawn int64
	reports, torn       int64
	duties, late        int64
}

type harmKey struct {
	borrowers []sale                        // those that have a connection
	write     timeline.Write                // the latest
	reads     map[[2]string][]sale          // of each report under way, by client and grant
	terms     map[[2]string]*timeline.Grant // of each leader at work
	duties    []duty                        // the latest few
}

type duty struct {
	timeline.Write
	term *timeline.Grant
}

func (h *harm) observe(e *timeline.Call) {
	k, id := h.keys.of(e.Key), [2]string{e.Owner.Name, e.GrantID}
	for _, w := range e.Settled {
		if w.Fate == history.OK {
			if k.write = w; w.F == history.Apply && k.terms[id] != nil {
				h.judgeDuty(k, duty{w, k.terms[id]})
			}
		}
	}
	switch ok := e.Outcome == history.OK; {
	case e.F == history.Borrow && ok:
		h.borrow(k, e)
	case e.F == history.Return && ok:
		k.giveBack(e)
	case e.F == history.Report && e.Phase == timeline.WorkSent:
		k.reads = with(k.reads, id, []sale{})
	case e.F == history.Read && ok && k.reads[id] != nil:
		k.reads[id] = append(k.reads[id], sale{e.Owner.Name, e.GrantID, e.Moment, e.N})
	case e.F == history.Report && e.Phase == timeline.WorkDone:
		if reads := k.reads[id]; ok && len(reads) > 1 {
			h.judgeReport(k, e.Key, reads[0], reads[len(reads)-1])
		}
		delete(k.reads, id)
	case e.F == history.Term && e.Phase == timeline.WorkSent:
		k.terms = with(k.terms, id, nil)
	case e.F == history.Term:
		delete(k.terms, id)
	case e.Phase == timeline.Granted:
		if _, stands := k.terms[id]; stands {
			k.terms[id] = e.Grant
		}
	}
}

// with sets a key of a map that may be nil.
func with[K comparable, V any](m map[K]V, k K, v V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[k] = v
	return m
}

func (h *harm) borrow(k *harmKey, e *timeline.Call) {
	h.borrowed++
	k.borrowers = append(k.borrowers, sale{e.Owner.Name, e.GrantID, e.Moment, e.N})
	if e.N >= 0 {
		return
	}
	if h.overdrawn++; h.witness != nil {
		return
	}
	size := e.Key.Setup.N
	h.witness = newWitness(e.Key, e.Time, e.Time, "the pool %q has %s, and %d were in use at once", e.Key.Name, count(size, "connection"), size-e.N).
		cite(e.Key.Setup.Moment, "the pool has %s", count(size, "connection"))
	for _, b := range k.borrowers {
		h.witness.blame(b.client, b.grant).cite(b.at, "%s borrows a connection, which leaves %d", b.client, b.left)
	}
}

func (k *harmKey) giveBack(e *timeline.Call) {
	for i, b := range k.borrowers {
		if b.client == e.Owner.Name && b.grant == e.GrantID {
			k.borrowers = append(k.borrowers[:i], k.borrowers[i+1:]...)
			return
		}
	}
}

func (h *harm) judgeReport(k *harmKey, key *timeline.Key, first, second sale) {
	if h.reports++; first.left == second.left {
		return
	}
	if h.torn++; h.witness != nil {
		return
	}
	h.witness = newWitness(key, first.at.Time, second.at.Time, "%s's report on %q is torn: it read the stock as %d and then as %d, under one grant",
		first.client, key.Name, first.left, second.left).
		blame(first.client, first.grant).
		cite(first.at, "%s reads %d", first.client, first.left).
		cite(second.at, "%s reads %d", second.client, second.left)
	if w := k.write; w.At.Line > first.at.Line {
		h.witness.blame(w.Client, w.Grant).cite(w.At, "%s", describe(w))
	}
}

// judgeDuty compares a duty with the latest few, since their answers may be recorded in another order than they landed in.
func (h *harm) judgeDuty(k *harmKey, d duty) {
	h.duties++
	for _, other := range k.duties {
		first, second := other, d
		if first.Version > second.Version {
			first, second = second, first
		}
		if !succeeds(first.term, second.term) {
			continue
		}
		h.late++
		h.witness = cmp.Or(h.witness, newWitness(d.term.Key, min(first.At.Time, second.At.Time), d.At.Time,
			"%s's duty landed after one by %s, its successor as the leader of %q", second.Client, first.Client, d.term.Key.Name).
			about(second.term, first.term).
			cite(second.term.Granted, "%s becomes the leader", second.Client).
			cite(first.term.Granted, "%s becomes the leader", first.Client).
			cite(first.At, "%s does a duty, making version %d", first.Client, first.Version).
			cite(second.At, "%s does a duty, making version %d", second.Client, second.Version))
		break
	}
	k.duties = pushRecent(k.duties, d, recentWrites)
}

// succeeds reports whether one term came after another. A late answer can make a grant seem
// the later one, so it counts as that only if its token agrees or it was asked for afterwards.
func succeeds(later, earlier *timeline.Grant) bool {
	if later.Asked.Time > earlier.Granted.Time {
		return true
	}
	a, errA := strconv.ParseUint(later.Token, 10, 64)
	b, errB := strconv.ParseUint(earlier.Token, 10, 64)
	if errA == nil && errB == nil && a != b && earlier.Asked.Time <= later.Granted.Time {
		return a > b
	}
	return later.Granted.Line > earlier.Granted.Line
}

// coverage says what was put to the test, or is empty.
func (h *harm) coverage() string {
	switch {
	case h.borrowed > 0:
		return "a connection was borrowed " + count(h.borrowed, "time") + ", and the pool was never overdrawn"
	case h.duties > 1:
		return strconv.FormatInt(h.duties, 10) + " duties landed in the order of their leaders' terms"
	case h.reports > 0:
		return count(h.reports, "report") + " read the same stock twice"
	}
	return ""
}

func (h *harm) figures() (figures []Figure) {
	if h.borrowed > 0 {
		figures = append(figures, number("overdrawn", "times that the pool was overdrawn", h.overdrawn))
	}
	if h.reports > 0 {
		figures = append(figures, number("torn-reads", "torn reads", h.torn))
	}
	if h.duties > 0 {
		figures = append(figures, number("late-duties", "duties that landed after a successor's", h.late))
	}
	return figures
}
