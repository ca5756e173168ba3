package checker

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// phases gives each call's phase when it is invoked, ok, failed and unknown.
var phases = map[history.Func]struct{ sent, ok, fail, info phase }{
	history.Acquire:  {askSent, askGranted, askBusy, askUnknown},
	history.Check:    {claimSent, claimMade, claimDenied, claimUnknown},
	history.Extend:   {claimSent, claimMade, claimDenied, claimUnknown},
	history.Release:  {releaseSent, releaseDone, releaseDone, releaseDone},
	history.Read:     {storeSent, storeDone, storeDone, storeDone},
	history.Write:    {storeSent, storeDone, storeDone, storeDone},
	history.Apply:    {storeSent, storeDone, storeDone, storeDone},
	history.Commit:   {storeSent, storeDone, storeDone, storeDone},
	history.Purchase: {workSent, workDone, workDone, workDone},
	history.Job:      {workSent, workDone, workDone, workDone},
	history.Fetch:    {workSent, workDone, workDone, workDone},

	history.Queued: {}, history.Cancel: {}, history.Start: {}, history.Init: {}, history.Exit: {},
	history.Setup: {}, history.Final: {}, history.Step: {}, history.Stall: {}, history.End: {},
	history.Fault: {}, history.Heal: {}, history.Serving: {},
}

// tracker pairs calls with their completions, shows each event to the judges,
// and then applies it to the world. It forgets whatever has ended.
type tracker struct {
	*world
	show func(*event)

	keyNamed map[string]*key
	owners   map[string]*owner
	event    event
	faultTracker
}

func newTracker(w *world, show func(*event)) *tracker {
	return &tracker{
		world: w, show: show, keyNamed: map[string]*key{}, owners: map[string]*owner{},
		faultTracker: faultTracker{clients: map[string]*disturbance{}, hosts: map[string]*disturbance{}, unhealed: map[int]*fault{}},
	}
}

func (t *tracker) feed(h *history.Event) {
	for t.tick > 0 && (h.F == history.Start || (h.Time-t.now.Time)%t.tick != 0 && t.now.happened()) {
		t.tick /= 1000
	}
	t.now = mark{h.Line, h.Time}
	p, known := phases[h.F]
	switch {
	case !known:
		t.show(t.begin(h, unknown, call{}))
	case p.sent == aside:
		t.feedAside(h)
	case h.Type == history.Invoke:
		t.invoke(h, p.sent)
	case h.Type == history.OK:
		t.complete(h, p.ok, false)
	case h.Type == history.Fail:
		t.complete(h, p.fail, false)
	default:
		t.complete(h, p.info, false)
	}
}

// finish ends the calls that are still open, as unknown.
func (t *tracker) finish() {
	open := slices.SortedFunc(maps.Keys(t.calls), func(a, b callID) int {
		return cmp.Compare(t.calls[a].sent.Line, t.calls[b].sent.Line)
	})
	for _, id := range open {
		t.abandon(id)
	}
}

func (t *tracker) abandon(id callID) {
	t.complete(&history.Event{
		Line: t.now.Line, Time: t.now.Time, Process: id.process, Type: history.Info,
		F: id.f, Key: id.key, Grant: id.grant,
	}, phases[id.f].info, true)
}

func (t *tracker) begin(h *history.Event, p phase, c call) *event {
	t.event = event{Event: h, call: c, phase: p, at: t.now, settled: t.event.settled[:0]}
	return &t.event
}

func (t *tracker) invoke(h *history.Event, p phase) {
	id := callID{h.Process, h.F, handleOf(h)}
	if _, open := t.calls[id]; open {
		t.abandon(id)
	}
	// A converted log need not announce that a client is back.
	c := call{sent: t.now, owner: t.ownerOf(h.Process, !t.scripted), key: t.keyOf(h.Key)}
	switch p {
	case askSent:
		c.grant = t.ask(h, c)
	case claimSent, releaseSent:
		if c.grant = c.owner.grants[id.handle]; c.grant == nil {
			c.grant = &grant{name: h.Grant, owner: c.owner, key: c.key, forgotten: true}
		}
		c.key = c.grant.key
	}
	t.calls[id] = c
	if tie := c.key.tie; tie != nil && tie.time == h.Time && tie.owner != c.owner {
		tie.found = true
	}
	e := t.begin(h, p, c)
	t.show(e)
	if p != workSent {
		c.key.inFlight++
		c.key.callsBegun++
	}
	t.apply(e)
}

func (t *tracker) complete(h *history.Event, p phase, abandoned bool) {
	id := callID{h.Process, h.F, handleOf(h)}
	c, open := t.calls[id]
	if !open {
		t.show(t.begin(h, orphan, c))
		return
	}
	delete(t.calls, id)
	e := t.begin(h, p, c)
	e.abandoned = abandoned
	if p == askGranted {
		c.grant.granted, c.grant.leaseGiven, c.grant.token = e.at, e.Time, e.Token
		c.grant.calm = c.owner.watched && t.firstDelay(c.owner, c.sent.Time) == nil
		c.grant.fold()
	}
	settleWrites(e)
	t.show(e)
	if p != workDone {
		c.key.inFlight--
		c.key.answered = e.at
	}
	t.apply(e)
}

func (t *tracker) ask(h *history.Event, c call) *grant {
	k := c.key
	return &grant{
		name: h.Grant, owner: c.owner, key: k, outer: c.owner.innermost(k), asked: c.sent, leaseAsked: h.Time,
		wait: h.Value.Wait, try: h.Value.Wait == 0, callNumber: k.callsBegun + 1, heldBefore: k.heldFor(h.Time),
		// A converted log may begin while somebody holds the lock.
		foundFree: k.freeAt(h.Time) && !t.anyFault.active && (t.scripted || k.latest != nil),
	}
}

func (t *tracker) apply(e *event) {
	k, g := e.key, e.grant
	switch e.phase {
	case askSent, workSent:
		k.engage(e.owner)
	case workDone:
		k.disengage()
	case askGranted:
		t.hold(e)
	case askBusy, askUnknown:
		k.refuse()
		k.tainted = k.tainted || e.phase == askUnknown
	case claimSent:
		g.extending = g.extending || e.F == history.Extend
	case claimMade:
		g.claimed = e.sent
		if e.F == history.Extend {
			g.leaseAsked, g.leaseGiven, g.extending = e.sent.Time, e.Time, false
		}
	case releaseSent:
		letGo(e)
	case releaseDone:
		if !g.forgotten {
			k.disengage()
			if e.Type == history.OK {
				k.unsettled--
			}
		}
	case storeSent:
		beginStoreCall(e)
	}
	if e.toldLost() {
		g.lost = cmp.Or(g.lost, e.at)
	}
	t.contended = t.contended || k.contended
}

// maxUnreleased is far more grants of one key at once than it takes to withhold a verdict.
const maxUnreleased = 16

func (t *tracker) hold(e *event) {
	k, g, o := e.key, e.grant, e.owner
	k.latest = g
	k.unsettled++
	if g.token != "" {
		t.caps[capToken] = true // a converted log has tokens but no init
	}
	if o.dead {
		return
	}
	k.addHolders(e.Time, 1, false)
	k.unreleased = pushRecent(slices.DeleteFunc(k.unreleased, func(g *grant) bool { return !g.open() }), g, maxUnreleased)
	o.grants[handleOf(e.Event)] = g
	if o.reentrant {
		o.nests[k] = append(o.nests[k], g)
	}
}

func letGo(e *event) {
	k, g, o := e.key, e.grant, e.owner
	if g.forgotten {
		return
	}
	k.addHolders(e.Time, -1, k.orphaned)
	delete(o.grants, handleOf(e.Event))
	if g.name == "" && g.outer.unnamedAndOpen() {
		o.grants[handleOf(e.Event)] = g.outer
	}
	g.released, g.outer = e.at, nil
	for i, nested := range slices.Backward(o.nests[k]) {
		if nested == g {
			o.nests[k] = slices.Delete(o.nests[k], i, i+1)
			break
		}
	}
	if len(o.nests[k]) == 0 {
		delete(o.nests, k)
	}
}

func (g *grant) unnamedAndOpen() bool { return g != nil && g.name == "" && g.open() }

func (t *tracker) feedAside(h *history.Event) {
	e := t.begin(h, aside, call{})
	switch h.F {
	case history.Setup, history.Final:
		e.key = t.keyOf(h.Key)
	case history.Exit:
		e.owner = t.ownerOf(h.Process, false)
	}
	t.show(e)
	switch h.F {
	case history.Start:
		t.scripted = true
	case history.End:
		t.ended = h.Error == ""
	case history.Init:
		t.declare(t.ownerOf(h.Process, true), h.Value)
	case history.Exit:
		bury(e.owner, h.Time)
	case history.Queued, history.Cancel:
		if c, open := t.calls[callID{h.Process, history.Acquire, handleOf(h)}]; open && h.F == history.Queued {
			c.grant.queued = e.at // the latest counts: a waiter that queues anew has lost its place
		} else if open {
			c.grant.cancelled = true
		}
	case history.Stall:
		t.stalls.add(h.Time, h.Value.Duration)
	case history.Fault:
		if h.Type == history.Invoke || h.Type == history.Info {
			t.lastFault = e.at
			t.beginFault(h)
		}
	case history.Heal:
		t.healFault(h.Value.Fault)
	case history.Serving:
		t.endFaults()
	}
}

func (t *tracker) declare(o *owner, v history.Value) {
	o.ttl, o.host = v.TTL, v.Host
	o.renews, o.reentrant = slices.Contains(v.Caps, capRenews), slices.Contains(v.Caps, capReentrant)
	o.connection = slices.Contains(v.Caps, capConnection)
	if v.Host != "" {
		o.hostFault = entry(t.hosts, v.Host)
	}
	for _, c := range v.Caps {
		t.caps[c] = true
	}
	if v.Bound > 0 {
		t.bound = max(t.bound, v.Bound)
	} else if v.TTL > 0 {
		t.bound = max(t.bound, 2*v.TTL+2*time.Second)
	}
}

func bury(o *owner, now time.Duration) {
	for _, g := range o.grants {
		g.key.addHolders(now, -1, g.key.orphaned || g.key.latest.owner == o)
	}
	o.dead, o.grants, o.nests = true, nil, nil
}

// ownerOf returns a client's current life, or with revive a new one if that has ended.
func (t *tracker) ownerOf(name string, revive bool) *owner {
	o := t.owners[name]
	if o == nil || o.dead && revive {
		fault := entry(t.clients, name)
		o = &owner{
			name: name, fault: fault, hostFault: fault, watched: t.scripted, born: t.now,
			grants: map[handle]*grant{}, nests: map[*key][]*grant{}, txns: map[handle]*txn{},
		}
		t.owners[name] = o
	}
	return o
}

func (t *tracker) keyOf(name string) *key {
	k := t.keyNamed[name]
	if k == nil {
		k = &key{name: name, index: len(t.keys)}
		t.keyNamed[name] = k
		t.keys = append(t.keys, k)
	}
	return k
}

// entry returns m[k], which it makes if need be.
func entry[K comparable, V any](m map[K]*V, k K) *V {
	if m[k] == nil {
		m[k] = new(V)
	}
	return m[k]
}
