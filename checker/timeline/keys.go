package timeline

import (
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// Key is one lock and the record that it protects.
type Key struct {
	Name         string
	Index        int   // in the timeline's Keys
	Setup, Final Audit // the latest of each

	Latest     *Grant
	Unreleased []*Grant // the last few grants that were open when the latest was given
	Holders    int      // how many grants are open
	Tainted    bool     // an acquire's outcome is unknown, so the lock may never be free again
	unsettled  int      // how many grants have had no release answered ok

	orphaned  bool          // a holder was killed, and nobody has been granted the lock since
	held      time.Duration // for how long in all it had been occupied by heldUntil
	heldUntil time.Duration

	inFlight   int // calls on the lock or the store
	callsBegun int64
	answered   Moment // when the last of them was
	tie        *tie

	Writing       int64 // writes that are in flight or not yet committed
	WritesUnknown int64
	writesSettled int64

	contention
}

func (t *Timeline) keyOf(name string) *Key {
	k := t.keyNamed[name]
	if k == nil {
		k = &Key{Name: name, Index: len(t.Keys)}
		t.keyNamed[name], t.Keys = k, append(t.Keys, k)
	}
	return k
}

func (t *Timeline) audit(k *Key, e *history.Event) {
	a := Audit{t.Now, k, e.F == history.Final, e.Value.N, e.Value.Version, e.Value.Effects}
	if t.visit(a); a.Final {
		k.Final = a
	} else {
		k.Setup = a
	}
}

// freeAt reports whether the lock was surely free, and left alone, before t.
func (k *Key) freeAt(t time.Duration) bool {
	return k.unsettled == 0 && !k.Tainted && k.inFlight == 0 && k.Writing == 0 && (!k.answered.Happened() || k.answered.Time < t)
}

// Occupied reports whether the lock has a holder, or was left behind by one that was killed.
func (k *Key) Occupied() bool { return k.Holders > 0 || k.orphaned }

// HeldFor returns for how long in all the lock has been occupied by now.
func (k *Key) HeldFor(now time.Duration) time.Duration {
	if k.Occupied() {
		return k.held + now - k.heldUntil
	}
	return k.held
}

// HeldMeanwhile returns for how much of an acquire's time the lock was occupied.
func (c *Call) HeldMeanwhile() time.Duration { return c.Key.HeldFor(c.Time) - c.Grant.heldBefore }

// addHolders must be the only way in which the holders change, so that HeldFor is right.
func (k *Key) addHolders(now time.Duration, n int, orphaned bool) {
	k.held, k.heldUntil = k.HeldFor(now), now
	k.Holders, k.orphaned = k.Holders+n, orphaned
}

// tie watches for a call on a key that is logged after an answer, but with the same
// time. The two are concurrent, so the call may be what caused that answer.
type tie struct {
	time  time.Duration
	owner *Owner // who got the answer
	found bool
}

// Tied returns a test, to be made later, of whether another client's call ties with this answer.
func (c *Call) Tied() func() bool {
	t := c.Key.tie
	if t == nil || t.time != c.Time {
		t = &tie{time: c.Time, owner: c.Owner}
		c.Key.tie = t
	} else if t.owner != c.Owner {
		t.owner = nil
	}
	return func() bool { return t.found }
}
