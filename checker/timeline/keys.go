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
	Unreleased []*Grant // the open grants, or the latest of them if there are far too many
	Tainted    bool     // an acquire's outcome is unknown, so the lock may never be free again
	occupancy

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
		k = &Key{Name: name, Index: len(t.Keys), occupancy: occupancy{room: &t.Room}}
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

// Room returns that of the key's lock.
func (o *occupancy) Room() Room {
	if o.room == nil { // An orphan's key has only its name.
		return Room{}
	}
	return *o.room
}

// aloneAt reports whether no call on the key was under way at t.
func (k *Key) aloneAt(t time.Duration) bool {
	return k.inFlight == 0 && k.Writing == 0 && (!k.answered.Happened() || k.answered.Time < t)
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
