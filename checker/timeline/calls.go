package timeline

import (
	"cmp"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// Call is an operation of a client. It is shown twice: when it is sent, and
// again, with its answer filled in, when it ends.
type Call struct {
	Moment // of the invoke, and later of the answer
	Sent   Moment
	F      history.Func
	Phase  Phase

	Owner   *Owner
	Key     *Key
	Grant   *Grant // nil unless the call is on the lock
	GrantID string // which calls on the store have too
	Offered int64  // the number that a write sets out to store

	Outcome      history.Type // Invoke until the call ends
	Token, Error string
	N, Retries   int64
	Settled      []Write  // the writes whose fate the answer decides
	Displaced    []*Grant // those that must have ended, for this grant to fit

	Probe     bool // the runner asked, not the workload's guard
	Done      bool // the purchase, job or fetch had its effect
	Pending   bool // the write counts only once it is committed
	Duplicate bool // the store had this effect already
	Cut       bool // its client exited while it was open
	Abandoned bool // no answer came, so it was ended as unknown
}

// Phase says what sort of call an event is about, and how far that has come.
type Phase uint8

// The phases. A claim is a check or an extend, and work is a whole operation, such as a purchase.
const (
	AcquireSent Phase = iota + 1
	Granted
	Busy
	AcquireUnknown
	ClaimSent
	ClaimMade
	ClaimDenied
	ClaimUnknown
	ReleaseSent
	ReleaseDone
	StoreSent
	StoreDone
	WorkSent
	WorkDone
)

// phases are those of one sort of call when it is invoked, ok, failed and unknown.
type phases struct{ sent, ok, fail, info Phase }

// phasesOf returns zeros for an event that is no call.
func phasesOf(f history.Func) phases {
	switch f {
	case history.Acquire:
		return phases{AcquireSent, Granted, Busy, AcquireUnknown}
	case history.Check, history.Extend:
		return phases{ClaimSent, ClaimMade, ClaimDenied, ClaimUnknown}
	case history.Release:
		return phases{ReleaseSent, ReleaseDone, ReleaseDone, ReleaseDone}
	case history.Read, history.Write, history.Apply, history.Commit, history.Borrow, history.Return:
		return phases{StoreSent, StoreDone, StoreDone, StoreDone}
	case history.Purchase, history.Job, history.Fetch, history.Query, history.Report, history.Term:
		return phases{WorkSent, WorkDone, WorkDone, WorkDone}
	}
	return phases{}
}

// Took returns how long the call has been under way.
func (c *Call) Took() time.Duration { return c.Time - c.Sent.Time }

// EndsAcquire reports whether the event is the end of an acquire, with any outcome.
func (c *Call) EndsAcquire() bool { return c.F == history.Acquire && c.Phase != AcquireSent }

// ToldLost reports whether the answer tells an owner that a grant which it had not released before is gone.
func (c *Call) ToldLost() bool {
	return (c.Phase == ClaimDenied || c.Phase == ReleaseDone && c.Outcome == history.Fail) && !c.Grant.Forgotten
}

// Released reports whether the event is a release that was answered ok.
func (c *Call) Released() bool { return c.Phase == ReleaseDone && c.Outcome == history.OK }

// FailedEarly reports whether an acquire ended in an error, and not by waiting in vain.
func (c *Call) FailedEarly() bool {
	return c.Phase == AcquireUnknown && !c.Abandoned && (c.Grant.Try() || c.Took() < c.Grant.wait*9/10)
}

// Outwaited reports whether an acquire that was answered busy did most of its waiting after m.
func (c *Call) Outwaited(m Moment) bool {
	return c.Phase == Busy && !c.Grant.Try() && c.Time-m.Time > m.Time-c.Sent.Time
}

func (t *Timeline) feedCall(e *history.Event, p phases) {
	client, id := t.clientOf(e.Process), callID{e.F, e.Handle()}
	c := client.take(id)
	if e.Type == history.Invoke {
		if c != nil {
			t.abandon(c)
		}
		client.open[id] = t.send(client, e, p.sent)
		return
	}
	if c == nil {
		c = &Call{Sent: t.Now, F: e.F, Owner: &Owner{Name: e.Process}, Key: &Key{Name: e.Key}, GrantID: e.Grant}
		c.fill(e, p)
		t.visit(Orphan{c})
		return
	}
	c.fill(e, p)
	t.end(c, e)
}

// fill puts an answer into its call.
func (c *Call) fill(e *history.Event, p phases) {
	v := &e.Value
	c.Moment, c.Outcome, c.Token, c.Error = Moment{e.Line, e.Time}, e.Type, cmp.Or(e.Token, c.Token), e.Error
	c.N, c.Retries, c.Done, c.Pending, c.Duplicate = v.N, v.Retries, v.Done, v.Pending, v.Duplicate
	switch e.Type {
	case history.OK:
		c.Phase = p.ok
	case history.Fail:
		c.Phase = p.fail
	default:
		c.Phase = p.info
	}
}

func (t *Timeline) abandon(c *Call) {
	c.Moment, c.Outcome, c.Phase, c.Abandoned = t.Now, history.Info, phasesOf(c.F).info, true
	t.end(c, &history.Event{})
}

func (t *Timeline) send(client *client, e *history.Event, p Phase) *Call {
	// A converted log need not announce that a client is back.
	c := &Call{
		Moment: t.Now, Sent: t.Now, F: e.F, Phase: p, Owner: t.ownerOf(client, !t.Scripted), Key: t.keyOf(e.Key),
		GrantID: e.Grant, Offered: e.Value.N, Outcome: e.Type, Token: e.Token, Probe: e.Value.Probe,
	}
	switch p {
	case AcquireSent:
		c.Grant = t.ask(c, &e.Value)
	case ClaimSent, ReleaseSent:
		if c.Grant = c.Owner.grants[e.Handle()]; c.Grant == nil {
			c.Grant = &Grant{Name: e.Grant, Owner: c.Owner, Key: c.Key, Forgotten: true}
		}
		c.Key = c.Grant.Key
	}
	if tie := c.Key.tie; tie != nil && tie.time == c.Time && tie.owner != c.Owner {
		tie.found = true
	}
	t.visit(c)
	if p != WorkSent {
		c.Key.inFlight++
		c.Key.callsBegun++
	}
	t.apply(c)
	return c
}

func (t *Timeline) end(c *Call, answer *history.Event) {
	if g := c.Grant; c.Phase == Granted {
		g.Granted, g.LeaseGiven, g.HeldUntil, g.Token = c.Moment, c.Time, c.Time, answer.Token
		g.Calm = c.Owner.Watched && t.FirstDelay(c.Owner, c.Sent.Time) == nil
		g.fold()
		c.Displaced = c.Key.displacedBy(g)
	}
	settleWrites(c, &answer.Value)
	t.visit(c)
	if c.Phase != WorkDone {
		c.Key.inFlight--
		c.Key.answered = c.Moment
	}
	t.apply(c)
}

// apply brings a call's key and grant up to date, once the call has been shown.
func (t *Timeline) apply(c *Call) {
	k, g := c.Key, c.Grant
	switch c.Phase {
	case AcquireSent, WorkSent:
		k.engage(c.Owner)
	case WorkDone:
		k.disengage()
	case Granted:
		t.hold(c)
		k.Tainted = k.Tainted || t.MayHaveTakenMore(g)
	case Busy, AcquireUnknown:
		k.refuse()
		k.Tainted = k.Tainted || c.Phase == AcquireUnknown
	case ClaimSent:
		g.Extending = g.Extending || c.F == history.Extend
	case ClaimMade:
		if c.Sent.Line > g.Claimed.Line {
			g.Claimed, g.HeldUntil = c.Sent, max(g.HeldUntil, c.Sent.Time)
		}
		if c.F == history.Extend {
			g.LeaseAsked, g.LeaseGiven, g.Extending = c.Sent.Time, c.Time, false
		}
	case ReleaseSent:
		letGo(c)
	case ReleaseDone:
		if !g.Forgotten {
			k.disengage()
			if c.Outcome == history.OK {
				k.unsettled = k.unsettled.add(g.Whole, -1)
			}
		}
	case StoreSent:
		beginStoreCall(c)
	}
	if c.ToldLost() {
		g.Lost = cmp.Or(g.Lost, c.Moment)
	}
	t.Contended = t.Contended || k.Contended
}

// markAcquire notes on an open acquire that it was queued or cancelled.
func (t *Timeline) markAcquire(e *history.Event) {
	client, id := t.clientOf(e.Process), callID{history.Acquire, e.Handle()}
	c := cmp.Or(client.open[id], client.cut[id])
	if e.F == history.Cancel {
		if t.visit(Cancel{t.Now, e.Process}); c != nil {
			c.Grant.Cancelled = true
		}
	} else if t.visit(t.Now); c != nil {
		c.Grant.Queued = t.Now // The latest counts, since a waiter that queues anew has lost its place.
	}
}

func (c *Call) handle() history.Handle { return history.HandleOf(c.GrantID, c.Key.Name) }
