package checker

import (
	"github.com/lockpick/lockpick/checker/timeline"
)

// leaks looks for a part of a lock that never comes back: a dead holder's permit, say, or its
// place among the readers. The rest of the lock goes on being granted, so it never looks stuck.
type leaks struct {
	*suspects
	keys perKey[leakKey]
}

type leakKey struct {
	doubt   timeline.Moment // when something last happened that may have left a part behind
	by      *timeline.Owner
	cause   string
	refused *timeline.Owner // a client that has been refused although the bound had passed since
	writer  timeline.Moment // when a writer last gave up, which may keep readers out for a while
}

func (l *leaks) observe(e *timeline.Call) {
	if l.w.Mutex() {
		return
	}
	switch {
	case e.Phase == timeline.AcquireUnknown:
		l.doubt(e.Key, e.Moment, e.Owner, "gets no clear answer to its acquire")
	case e.Phase == timeline.ReleaseDone && !e.Grant.Forgotten && !e.Released():
		l.doubt(e.Key, e.Moment, e.Owner, "releases, and is not answered ok")
	case e.Phase == timeline.Granted && !e.Key.Fills(e.Grant) && l.w.MayHaveTakenMore(e.Grant):
		l.doubt(e.Key, e.Moment, e.Owner, "is granted after a fault that may have made it ask twice")
	case e.Phase == timeline.Granted && e.Key.Fills(e.Grant):
		l.keys.of(e.Key).refused = nil
	case e.Phase == timeline.Busy:
		l.judge(e)
		if e.Grant.Whole {
			l.keys.of(e.Key).writer = e.Moment
		}
	}
}

func (l *leaks) doubt(key *timeline.Key, at timeline.Moment, by *timeline.Owner, cause string) {
	*l.keys.of(key) = leakKey{doubt: at, by: by, cause: cause}
}

func (l *leaks) judge(e *timeline.Call) {
	k, g, bound := l.keys.of(e.Key), e.Grant, l.w.Bound
	start := max(k.doubt.Time, l.w.AnyFault.Ended.Time)
	if g.Shared {
		start = max(start, k.writer.Time)
	}
	if !k.doubt.Happened() || bound == 0 || !l.w.RefusedRoom(g) || e.Sent.Time <= start+bound {
		return
	}
	// A fault may have broken this one client, and not the lock.
	if l.w.Touched(e.Owner, e.Owner.Born.Time) && (k.refused == nil || k.refused == e.Owner) {
		k.refused = e.Owner
		return
	}
	l.add(start, bound, func() *Witness {
		return newWitness(e.Key, start, e.Time, "%s was refused %q%s although its living holders left room, %s after that should have come free, and the bound is %s",
			e.Owner, e.Key.Name, g.Purpose(), timeline.Round(e.Sent.Time-start), bound).
			blame(k.by.Name, "").about(g).
			cite(k.doubt, "%s %s", k.by, k.cause).
			cite(l.w.AnyFault.Ended, "the backend serves, and no fault is active").
			cite(e.Sent, "%s asks for the lock, which has %s", e.Owner, count(int64(e.Key.Holders()), "living holder")).
			cite(e.Moment, "%s is told that it is busy", e.Owner)
	}).unless(e.Tied())
}
