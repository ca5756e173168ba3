package checker

import (
	"cmp"
	"math"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// The caps that bear on a verdict, as the driver protocol spells them.
const (
	capToken      = "token"
	capRenews     = "renews"
	capConnection = "connection"
	capReentrant  = "reentrant"
	capFair       = "fair"
	capTry        = "try"
	capLockless   = "lockless"
)

// mark is where an event is in the history. The zero mark is "never".
type mark struct {
	Line int64
	Time time.Duration
}

func (m mark) happened() bool { return m.Line > 0 }

// world is what the history has shown so far. The tracker keeps it up to date,
// and judges only read it.
type world struct {
	now       mark
	scripted  bool // it began with a start event: it is our run, not a converted log
	ended     bool // it reached an end event without an error
	contended bool
	caps      map[string]bool // declared by any client
	bound     time.Duration   // on recovery; zero if unknown
	keys      []*key
	calls     map[callID]call

	anyFault  disturbance
	nodeFault disturbance // touches every client
	lastFault mark        // when the latest began
	stalls    stalls
	stranded  *stranded

	// tick is how coarse a converted log's clock seems to be: every time so far is a multiple of it.
	tick time.Duration
}

func newWorld() *world {
	w := &world{caps: map[string]bool{}, calls: map[callID]call{}, tick: time.Second}
	w.stranded = &stranded{w: w, failing: map[*owner]*failures{}}
	return w
}

// refusedFree reports whether an acquire that was just answered busy had a free
// lock to itself throughout, with no fault.
func (w *world) refusedFree(g *grant) bool {
	return g.foundFree && g.key.callsBegun == g.callNumber && !w.anyFault.since(g.asked.Time)
}

// owner is one life of a client, from its init to its exit.
type owner struct {
	name, host        string
	ttl               time.Duration // zero if unknown
	renews, reentrant bool
	connection        bool // its locks end with its connection
	watched           bool // the history records every fault on it, which a converted log does not
	born              mark
	dead              bool
	fault, hostFault  *disturbance

	grants map[handle]*grant // granted, and release not yet called
	nests  map[*key][]*grant // the same, outermost first, if the lock is reentrant
	txns   map[handle]*txn
}

func (o *owner) String() string { return o.name }

// innermost returns a reentrant owner's latest open grant of a key, or nil.
func (o *owner) innermost(k *key) *grant {
	if nest := o.nests[k]; len(nest) > 0 {
		return nest[len(nest)-1]
	}
	return nil
}

// key is one lock and the record that it protects.
type key struct {
	name  string
	index int

	latest     *grant
	unreleased []*grant // the last few grants whose release had not been called when the latest was given
	holders    int      // grants whose living owner has not called release
	unsettled  int      // grants whose release has not answered ok
	tainted    bool     // an acquire's outcome is unknown, so it may never be free again

	orphaned  bool          // a holder was killed, and nobody has been granted the lock since
	held      time.Duration // for how long in all it had been occupied by heldUntil
	heldUntil time.Duration

	inFlight   int // calls on the lock or the store
	callsBegun int64
	answered   mark // the last of them
	tie        *tie

	writing       int64 // writes in flight or not yet committed
	writesSettled int64
	writesUnknown int64

	contention
}

// freeAt reports whether the lock was surely free, and left alone, before t.
func (k *key) freeAt(t time.Duration) bool {
	return k.unsettled == 0 && !k.tainted && k.inFlight == 0 && k.writing == 0 && (!k.answered.happened() || k.answered.Time < t)
}

func (k *key) occupied() bool { return k.holders > 0 || k.orphaned }

// heldFor returns for how long in all the lock has been occupied by now.
func (k *key) heldFor(now time.Duration) time.Duration {
	if k.occupied() {
		return k.held + now - k.heldUntil
	}
	return k.held
}

// addHolders must be the only way in which the holders change, so that heldFor is right.
func (k *key) addHolders(now time.Duration, n int, orphaned bool) {
	k.held, k.heldUntil = k.heldFor(now), now
	k.holders, k.orphaned = k.holders+n, orphaned
}

// tie watches for a call on a key that is logged after an answer, but with the same
// time. The two are concurrent, so the call may be what caused that answer.
type tie struct {
	time  time.Duration
	owner *owner // who got the answer
	found bool
}

// tied returns a test, to be made later, of whether another client's call ties with this answer.
func (e *event) tied() func() bool {
	t := e.key.tie
	if t == nil || t.time != e.Time {
		t = &tie{time: e.Time, owner: e.owner}
		e.key.tie = t
	} else if t.owner != e.owner {
		t.owner = nil
	}
	return func() bool { return t.found }
}

// perKey is a judge's own state for each key.
type perKey[T any] []*T

func (p *perKey[T]) of(k *key) *T {
	for len(*p) <= k.index {
		*p = append(*p, nil)
	}
	if (*p)[k.index] == nil {
		(*p)[k.index] = new(T)
	}
	return (*p)[k.index]
}

// grant is one acquire and, if that succeeded, what became of it.
type grant struct {
	name  string
	token string
	owner *owner
	key   *key
	outer *grant // the grant that its reentrant owner had already

	asked, queued, granted mark
	claimed                mark // when the last request that drew a claim was sent
	lost                   mark // when it was first told so
	released               mark // when release was called

	// The lease last began at an unknown moment between these two.
	leaseAsked, leaseGiven time.Duration

	callNumber int64
	wait       time.Duration // how long its acquire might wait
	heldBefore time.Duration // the key's heldFor when it was asked for
	try        bool
	calm       bool // no fault can have delayed its acquire's answer
	extending  bool // an extend is under way or went unanswered, so the lease may have any length
	cancelled  bool
	foundFree  bool
	folded     bool // it entered a lease that may have been running, and need not have renewed it
	forgotten  bool // a handle that was released already, or never granted
}

// fold makes a grant that has just been given a part of its owner's hold, if there is one.
func (g *grant) fold() {
	// Of two acquires that an owner had open at once, the one answered later is nested.
	g.outer = cmp.Or(g.outer, g.owner.innermost(g.key))
	if g.outer.standing() && g.asked.Time < g.outer.leaseGiven+g.owner.ttl {
		g.folded, g.leaseAsked = true, g.outer.leaseAsked
	}
}

// open reports whether the grant was given and its owner has yet to release it.
func (g *grant) open() bool {
	return g.granted.happened() && !g.released.happened() && !g.owner.dead
}

// standing reports whether the owner has no reason to think the grant gone.
func (g *grant) standing() bool { return g != nil && g.open() && !g.lost.happened() }

// surelyLeased is the time up to which the lease must last. The last quarter is
// left out, since honest locks give up early to allow for drift.
func (g *grant) surelyLeased() time.Duration {
	switch {
	case g.owner.renews && g.owner.watched:
		return math.MaxInt64
	case g.owner.renews: // a pause that was not logged may have stopped the renewals, of a session that is older than the grant
		return g.leaseAsked + g.owner.ttl/4
	}
	return g.leaseAsked + g.owner.ttl*3/4
}

// leasedAt is surelyLeased, but also serves a grant that was long waited for. If
// that was seen to be held, its lease is taken to have begun within half a TTL
// before the answer, which only a fault or a stall would belie.
func (g *grant) leasedAt(t time.Duration) bool {
	return t < g.surelyLeased() || g.owner.watched && !g.folded && g.claimed.happened() && t < g.leaseGiven+g.owner.ttl/2
}

// phase sorts events by what they mean to the judges.
type phase uint8

const (
	aside   phase = iota // about the run itself: see F
	unknown              // a function that this version does not know
	orphan               // a completion without an invoke

	askSent
	askGranted
	askBusy
	askUnknown
	claimSent // a check or an extend
	claimMade
	claimDenied
	claimUnknown
	releaseSent
	releaseDone
	storeSent
	storeDone
	workSent // a purchase, job or fetch
	workDone
)

// event is a line of the history, tied to what it is about.
type event struct {
	*history.Event
	call
	phase   phase
	at      mark
	settled []write // the writes whose fate this event decides
	// abandoned marks a completion made up for a call that never got one.
	abandoned bool
}

// call is an operation that was invoked.
type call struct {
	sent  mark
	owner *owner
	key   *key
	grant *grant // for calls on the lock
}

// toldLost reports whether the event tells an owner that a grant which it had
// not released before is gone.
func (e *event) toldLost() bool {
	return e.phase == claimDenied && !e.grant.forgotten ||
		e.phase == releaseDone && e.Type == history.Fail && !e.grant.forgotten
}

// handle names a grant among its owner's. A log without grant ids has only keys.
type handle struct{ grant, key string }

func handleOf(e *history.Event) handle {
	if e.Grant != "" {
		return handle{grant: e.Grant}
	}
	return handle{key: e.Key}
}

type callID struct {
	process string
	f       history.Func
	handle
}
