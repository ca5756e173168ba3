package timeline

import (
	"maps"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// client is what lasts of a client from one of its lives to the next.
type client struct {
	name   string
	owner  *Owner // its latest life, if it has had one
	faults Disturbance
	// The calls that await an answer. Those that were open at an exit are cut.
	open, cut map[callID]*Call
}

type callID struct {
	f history.Func
	history.Handle
}

func (c *client) take(id callID) *Call {
	if call := c.open[id]; call != nil {
		delete(c.open, id)
		return call
	}
	defer delete(c.cut, id)
	return c.cut[id]
}

// Owner is one life of a client, from its init to its exit.
type Owner struct {
	Name              string
	TTL               time.Duration // zero if unknown
	Renews, Reentrant bool
	Connection        bool // its locks end with its connection
	Watched           bool // the history records every fault on it, which a converted log does not
	Born              Moment
	Dead              bool
	Nests             map[*Key][]*Grant // of a reentrant lock, the open grants, outermost first

	faults, hostFaults *Disturbance
	grants             map[history.Handle]*Grant // those that are open
	txns               map[history.Handle]*txn
}

func (o *Owner) String() string { return o.Name }

// innermost returns a reentrant owner's latest open grant of a key, or nil.
func (o *Owner) innermost(k *Key) *Grant {
	if nest := o.Nests[k]; len(nest) > 0 {
		return nest[len(nest)-1]
	}
	return nil
}

// holds reports whether the owner has an open grant of a key.
func (o *Owner) holds(k *Key) bool {
	return len(o.grants) > 0 && slices.ContainsFunc(k.Unreleased, func(g *Grant) bool { return g.Owner == o })
}

func (t *Timeline) clientOf(name string) *client {
	c := t.clients[name]
	if c == nil {
		c = &client{name: name, open: map[callID]*Call{}, cut: map[callID]*Call{}}
		t.clients[name] = c
	}
	return c
}

// ownerOf returns a client's current life. With revive, it begins a new one if that has ended.
func (t *Timeline) ownerOf(c *client, revive bool) *Owner {
	if c.owner == nil || c.owner.Dead && revive {
		c.owner = &Owner{
			Name: c.name, faults: &c.faults, hostFaults: &c.faults, Watched: t.Scripted, Born: t.Now,
			grants: map[history.Handle]*Grant{}, Nests: map[*Key][]*Grant{}, txns: map[history.Handle]*txn{},
		}
	}
	return c.owner
}

func (t *Timeline) declare(o *Owner, v *history.Value) {
	o.TTL, o.Connection = v.TTL, slices.Contains(v.Caps, CapConnection)
	o.Renews, o.Reentrant = slices.Contains(v.Caps, CapRenews), slices.Contains(v.Caps, CapReentrant)
	if v.Host != "" {
		o.hostFaults = entry(t.hosts, v.Host)
	}
	for _, c := range v.Caps {
		t.Caps[c] = true
	}
	t.Permits, t.ReadWrite = max(t.Permits, v.Permits), t.ReadWrite || t.Caps[CapShared]
	if v.Bound > 0 {
		t.Bound = max(t.Bound, v.Bound)
	} else if v.TTL > 0 {
		t.Bound = max(t.Bound, 2*v.TTL+2*time.Second)
	}
}

func (t *Timeline) exit(c *client, key string) {
	o := t.ownerOf(c, false)
	e := Exit{Cutoff{Moment: t.Now}, o, key}
	e.add(c)
	t.visit(e)
	for _, g := range e.Grants {
		g.Key.orphan(g, e.Time)
		g.Key.Unreleased = without(g.Key.Unreleased, g)
	}
	for id, call := range c.open {
		c.cut[id], call.Cut = call, true
	}
	clear(c.open)
	o.Dead, o.grants, o.Nests = true, nil, nil
}

func (e *Cutoff) add(c *client) {
	e.Calls = slices.AppendSeq(e.Calls, maps.Values(c.open))
	if c.owner != nil {
		e.Grants = slices.AppendSeq(e.Grants, maps.Values(c.owner.grants))
	}
}
