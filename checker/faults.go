package checker

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// fault lasts from its invoke until the backend serves again.
type fault struct {
	kind, class, text string
	delay             time.Duration // of a latency
	onNodes           bool
	began             mark
	healed            mark
	ended             mark
}

// reaches reports whether the fault lasted until t, or lasts still.
func (f *fault) reaches(t time.Duration) bool { return !f.ended.happened() || f.ended.Time >= t }

// closesConnections reports whether the fault itself may end a connection.
func (f *fault) closesConnections() bool {
	return f.kind == "reset" || f.kind == "drop" || f.kind == "refuse" || f.class == "crash" || f.class == "amnesia"
}

// mild reports whether a renewed lease ought to survive the fault: one lost message or
// reset, an outage of up to TTL/8, or a latency of up to TTL/20.
func (f *fault) mild(ttl, now time.Duration) bool {
	over := f.healed
	if f.onNodes {
		over = f.ended
	}
	switch f.kind {
	case "reset", "drop":
		return true
	case "latency":
		return f.delay > 0 && f.delay <= ttl/20
	case "partition", "refuse", "hold", "pause", "kill":
		// An outage that is meant to last TTL/8 is healed a little later than that.
		return cmp.Or(over.Time, now)-f.began.Time <= ttl/8+ttl/50
	}
	return false
}

// disturbance is the faults on one part of the system: a client, a process, the nodes, or all.
type disturbance struct {
	active bool
	ended  mark

	faults []*fault // but for those on clocks; they end in the order in which they began
	skews  []*fault // the periods in which one of its clocks was wrong
	clocks []string // those that a fault has moved
}

// since reports whether a fault was active at any time from t on.
func (d *disturbance) since(t time.Duration) bool {
	return d.active || d.ended.happened() && d.ended.Time >= t
}

func (d *disturbance) skewed() bool {
	return len(d.skews) > 0 && !d.skews[len(d.skews)-1].ended.happened()
}

// enoughFaults is how many of a disturbance's faults a judge gets to see at once.
const enoughFaults = 8

// faultsOn returns the first faults that may have affected an owner from t on, in order.
func (w *world) faultsOn(o *owner, t time.Duration) (found []*fault) {
	if !w.touched(o, t) {
		return nil
	}
	for _, d := range []*disturbance{&w.nodeFault, o.fault, o.hostFault} {
		for _, list := range [][]*fault{d.faults, d.skews} {
			list = list[sort.Search(len(list), func(i int) bool { return list[i].reaches(t) }):]
			found = append(found, list[:min(len(list), enoughFaults)]...)
		}
	}
	slices.SortFunc(found, func(a, b *fault) int { return cmp.Compare(a.began.Line, b.began.Line) })
	return slices.CompactFunc(found, func(a, b *fault) bool { return a.began == b.began })
}

// firstDelay returns the first fault from t on that may have held up an owner's messages, or nil.
func (w *world) firstDelay(o *owner, t time.Duration) *fault {
	for _, f := range w.faultsOn(o, t) {
		if f.class != history.ClockClass {
			return f
		}
	}
	return nil
}

// touched reports whether a fault may have affected an owner from t on.
func (w *world) touched(o *owner, t time.Duration) bool {
	return w.nodeFault.since(t) || o.fault.since(t) || o.hostFault.since(t)
}

// healthy reports whether no fault touched a grant, nor its owner in the TTL
// before it: a session can take that long to show the damage.
func (w *world) healthy(g *grant) bool {
	return !g.owner.dead && !w.touched(g.owner, g.asked.Time-g.owner.ttl)
}

// faultTracker keeps the world's disturbances up to date.
type faultTracker struct {
	clients   map[string]*disturbance
	hosts     map[string]*disturbance
	disturbed []*disturbance
	open      []*fault
	unhealed  map[int]*fault
	clocks    history.Clocks
}

func (t *tracker) beginFault(h *history.Event) {
	v := h.Value
	f := &fault{kind: v.Kind, class: v.Class, text: v.Text, delay: v.Delay, began: t.now}
	touched := []*disturbance{&t.anyFault}
	if f.onNodes = len(v.Nodes) > 0 && !v.Private || len(v.Clients) == 0; f.onNodes {
		touched = append(touched, &t.nodeFault)
	}
	for _, name := range v.Clients {
		touched = append(touched, entry(t.clients, name))
		if o := t.owners[name]; o != nil {
			touched = append(touched, o.hostFault)
		}
	}
	t.clocks.Observe(h)
	t.open, t.unhealed[v.Fault] = append(t.open, f), f
	for _, d := range touched {
		if !d.active {
			d.active = true
			t.disturbed = append(t.disturbed, d)
		}
		if f.class == history.ClockClass {
			d.skew(*f, slices.Concat(v.Clients, v.Nodes))
		} else if d != &t.anyFault {
			d.faults = append(d.faults, f)
		}
	}
}

func (d *disturbance) skew(f fault, clocks []string) {
	if !d.skewed() {
		d.skews, d.clocks = append(d.skews, &f), nil
	}
	for _, name := range clocks {
		if !slices.Contains(d.clocks, name) {
			d.clocks = append(d.clocks, name)
		}
	}
}

func (t *tracker) healFault(number int) {
	if f := t.unhealed[number]; f != nil {
		f.healed = t.now
		delete(t.unhealed, number)
	}
}

// endFaults ends all but the faults that have left a clock wrong.
func (t *tracker) endFaults() {
	for _, f := range t.open {
		f.healed, f.ended = cmp.Or(f.healed, t.now), t.now
	}
	t.open = t.open[:0]
	clear(t.unhealed)
	t.disturbed = slices.DeleteFunc(t.disturbed, func(d *disturbance) bool {
		if d.skewed() {
			if slices.ContainsFunc(d.clocks, t.clocks.Wrong) {
				return false
			}
			d.skews[len(d.skews)-1].ended = t.now
		}
		d.active, d.ended = false, t.now
		return true
	})
}
