package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// Grant is one acquire and, if that succeeded, what became of it.
type Grant struct {
	Name, Token string
	Owner       *Owner
	Key         *Key
	Outer       *Grant // the grant that its reentrant owner had already

	Asked, Queued, Granted Moment
	Claimed                Moment        // when the request was sent that last drew a claim
	HeldUntil              time.Duration // the end of its hold, which runs from Granted to the latest such request
	Lost                   Moment        // when its owner was first told that it was lost
	Released               Moment        // when release was called

	// The lease last began at an unknown moment between these two.
	LeaseAsked, LeaseGiven time.Duration

	callNumber int64         // of its acquire, among the calls on its key
	wait       time.Duration // how long its acquire might wait
	heldBefore time.Duration // the key's HeldFor when it was asked for

	Shared    bool // it was asked for by a reader
	Whole     bool // it leaves no room for any other
	Nested    bool // its reentrant owner had another grant of the key at the same time
	Displaced bool // a later grant was given its place
	Calm      bool // no fault can have delayed its acquire's answer
	Extending bool // an extend is under way or went unanswered, so the lease may have any length
	Cancelled bool // the runner asked the client to give up the acquire
	FoundRoom bool // when it was asked for, the living holders left room for it, and nothing else was going on
	FoundFree bool // the same, and no crash or unclear answer can have left that room taken
	Folded    bool // it entered a lease that may have been running, and need not have renewed it
	Forgotten bool // it stands for a handle that was released already, or never granted
}

// Try reports whether the acquire was not to wait.
func (g *Grant) Try() bool { return g.wait == 0 }

// Open reports whether the grant was given and its living owner has yet to call release.
func (g *Grant) Open() bool {
	return g != nil && g.Granted.Happened() && !g.Released.Happened() && !g.Owner.Dead
}

// Standing reports whether the owner has no reason to think the grant gone.
func (g *Grant) Standing() bool { return g.Open() && !g.Lost.Happened() }

// SurelyLeased is the time up to which the lease must last. The last quarter is
// left out, since honest locks give up early to allow for drift.
func (g *Grant) SurelyLeased() time.Duration {
	switch {
	case g.Owner.Renews && g.Owner.Watched:
		return math.MaxInt64
	case g.Owner.Renews: // A pause that was not logged may have stopped the renewals, and the session may be older than the grant.
		return g.LeaseAsked + g.Owner.TTL/4
	}
	return g.LeaseAsked + g.Owner.TTL*3/4
}

// LeasedAt is like SurelyLeased, but also serves a grant that was long waited for. If
// that was seen to be held, its lease is taken to have begun within half a TTL
// before the answer, which only a fault or a stall would belie.
func (g *Grant) LeasedAt(t time.Duration) bool {
	return t < g.SurelyLeased() || g.Owner.Watched && !g.Folded && g.Claimed.Happened() && t < g.LeaseGiven+g.Owner.TTL/2
}

// RefusedRoom reports whether an acquire that was just answered busy had room, and
// the key to itself throughout, with no fault, and was not cancelled.
func (t *Timeline) RefusedRoom(g *Grant) bool {
	return g.FoundRoom && g.Key.callsBegun == g.callNumber && !t.AnyFault.Since(g.Asked.Time) && !g.Cancelled
}

// RefusedFree is RefusedRoom for room that was surely free.
func (t *Timeline) RefusedFree(g *Grant) bool { return g.FoundFree && t.RefusedRoom(g) }

// MayHaveTakenMore reports whether an acquire that was just granted may have a second part of the
// lock without knowing it: that of an earlier attempt, whose answer was lost to a fault.
func (t *Timeline) MayHaveTakenMore(g *Grant) bool {
	return !g.Whole && t.Touched(g.Owner, g.Asked.Time)
}

func (t *Timeline) ask(c *Call, v *history.Value) *Grant {
	k := c.Key
	g := &Grant{
		Name: c.GrantID, Owner: c.Owner, Key: k, Outer: c.Owner.innermost(k), Asked: c.Sent, LeaseAsked: c.Time,
		Shared: v.Mode == history.Shared, wait: v.Wait, callNumber: k.callsBegun + 1,
	}
	t.ReadWrite = t.ReadWrite || g.Shared // A converted log may have readers but no init.
	g.Whole = !g.Shared && !t.Semaphore()
	g.heldBefore = k.HeldFor(g.Whole, c.Time)
	// A converted log may begin while somebody holds the lock.
	known := t.Scripted || k.filled || k.Latest != nil && g.Shared && t.Permits == 0
	// A lock need not give one owner two parts.
	g.FoundRoom = known && k.aloneAt(c.Time) && !t.AnyFault.Active && t.Fits(k.open.With(g)) && !c.Owner.holds(k)
	g.FoundFree = g.FoundRoom && !k.Tainted && t.Fits(k.unsettled.With(g))
	return g
}

// fold makes a grant that has just been given a part of its owner's hold, if there is one.
func (g *Grant) fold() {
	// Of two acquires that an owner had open at once, the one answered later is nested.
	g.Outer = cmp.Or(g.Outer, g.Owner.innermost(g.Key))
	if g.Outer != nil {
		g.Nested, g.Outer.Nested = true, true
	}
	if g.Outer.Standing() && g.Asked.Time < g.Outer.LeaseGiven+g.Owner.TTL {
		g.Folded, g.LeaseAsked = true, g.Outer.LeaseAsked
	}
}

const (
	// spareUnreleased is far more grants beyond a key's room than it takes to withhold a verdict.
	spareUnreleased = 16
	// mostReaders is how many readers of one key are held to their promise at a time.
	mostReaders = 4096
)

func (t *Timeline) hold(c *Call) {
	k, g, o := c.Key, c.Grant, c.Owner
	k.Latest = g
	k.enter(c)
	if g.Token != "" {
		t.Caps[CapToken] = true // A converted log may have tokens but no init.
	}
	if o.Dead {
		return
	}
	most := t.Permits + spareUnreleased
	if t.ReadWrite && t.Permits == 0 {
		most = mostReaders
	}
	k.Unreleased = append(k.Unreleased[max(len(k.Unreleased)+1-most, 0):], g)
	// A log with no ids may leave out the release of a grant that had expired.
	if earlier := o.grants[c.handle()]; earlier != nil && !g.Whole && !o.Reentrant {
		k.leave(earlier, c.Time)
		k.Unreleased, earlier.Released = without(k.Unreleased, earlier), c.Moment
	}
	o.grants[c.handle()] = g
	if o.Reentrant {
		o.Nests[k] = append(o.Nests[k], g)
	}
}

func letGo(c *Call) {
	k, g, o := c.Key, c.Grant, c.Owner
	if g.Forgotten {
		return
	}
	k.leave(g, c.Time)
	k.Unreleased = without(k.Unreleased, g)
	delete(o.grants, c.handle())
	// Nested grants that have no ids share a handle, which now means the outer one again.
	if g.Name == "" && g.Outer.Open() && g.Outer.Name == "" {
		o.grants[c.handle()] = g.Outer
	}
	g.Released, g.Outer = c.Moment, nil
	for i, nested := range slices.Backward(o.Nests[k]) {
		if nested == g {
			o.Nests[k] = slices.Delete(o.Nests[k], i, i+1)
			break
		}
	}
	if len(o.Nests[k]) == 0 {
		delete(o.Nests, k)
	}
}
