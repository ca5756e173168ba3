package timeline

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// Fault is shown when it begins. Its later moments are filled in as they come.
type Fault struct {
	Number            int
	Kind, Class, Text string
	Clients, Nodes    []string
	Delay             time.Duration // the most that a latency adds to a message
	OnNodes           bool          // it touches every client, and not only its Clients
	Noted             bool          // a converted log gave it as an info, so no evidence is to come

	// The command at whose request, or reply, it struck. Without one, Command is empty.
	Command string
	Seq     int64
	AtReply bool

	Began, Healed   Moment
	Bit, Missed     Moment // when it was seen to bite, or the harness gave up on seeing that
	Ended           Moment // when the backend served again
	Evidence, Error string // what was said of its bite or its miss
	HealText        string

	// A clock stays wrong after the heal of the fault that moved it.
	Skews  bool   // it left one of its clocks wrong
	Undone Moment // when all of those were right again
	Undoes bool   // it put an earlier fault's clocks right, and left none wrong

	closes bool // whatever its kind
}

// At returns when the fault began.
func (f *Fault) At() Moment { return f.Began }

// Struck reports whether the fault was applied, and not only planned.
func (f *Fault) Struck() bool { return f.Evidence != history.NeverTriggered }

// Over returns when the fault stopped holding up clients, if it has. Nodes need time to serve again after a heal.
func (f *Fault) Over() Moment {
	if f.OnNodes || !f.Healed.Happened() || f.Ended.Happened() && f.Ended.Line < f.Healed.Line {
		return f.Ended
	}
	return f.Healed
}

// Reaches reports whether the fault lasted until t, or lasts still.
func (f *Fault) Reaches(t time.Duration) bool { return !f.Ended.Happened() || f.Ended.Time >= t }

// ClosesConnections reports whether the fault may end a connection. After an error it is the client that may close it.
func (f *Fault) ClosesConnections() bool {
	return f.closes || f.Kind == "reset" || f.Kind == "drop" || f.Kind == "refuse" || f.Kind == "error" || f.Class == "crash" || f.Class == "amnesia"
}

// Disturbance is the faults on one part of the system: a client, a process, the nodes, or all.
type Disturbance struct {
	Active       bool
	Began, Ended Moment // when it last became active, and last ceased to be

	faults []*Fault // all but those on clocks; they end in the order in which they began
	skews  []*Fault // one for each period in which some clock of its was wrong
	clocks []string // those that have been moved in the latest such period
}

// Since reports whether a fault was active at any time from t on.
func (d *Disturbance) Since(t time.Duration) bool {
	return d.Active || d.Ended.Happened() && d.Ended.Time >= t
}

func (d *Disturbance) skewed() bool {
	return len(d.skews) > 0 && !d.skews[len(d.skews)-1].Ended.Happened()
}

// faults is the part of a Timeline that follows the faults.
type faults struct {
	Faults    map[int]*Fault // by number
	AnyFault  Disturbance
	LastFault Moment // when the latest began

	nodeFaults Disturbance
	hosts      map[string]*Disturbance
	disturbed  []*Disturbance // those that are active
	unended    []*Fault
	skewing    []*Fault // those whose clocks are still wrong
	clocks     history.Clocks
}

const (
	// EnoughFaults is how many of one disturbance's faults FaultsOn returns.
	EnoughFaults = 8
	// maxSkewing bounds the work that each move of a clock takes.
	maxSkewing = 600
)

// FaultsOn returns the first faults that may have affected an owner from a time on, in order.
func (t *Timeline) FaultsOn(o *Owner, from time.Duration) (found []*Fault) {
	if !t.Touched(o, from) {
		return nil
	}
	for _, d := range []*Disturbance{&t.nodeFaults, o.faults, o.hostFaults} {
		for _, list := range [][]*Fault{d.faults, d.skews} {
			list = list[sort.Search(len(list), func(i int) bool { return list[i].Reaches(from) }):]
			found = append(found, list[:min(len(list), EnoughFaults)]...)
		}
	}
	slices.SortFunc(found, func(a, b *Fault) int { return a.Began.Compare(b.Began) })
	return slices.CompactFunc(found, func(a, b *Fault) bool { return a.Began == b.Began })
}

// FirstDelay returns the first fault from a time on that may have held up an owner's messages, or nil.
func (t *Timeline) FirstDelay(o *Owner, from time.Duration) *Fault {
	for _, f := range t.FaultsOn(o, from) {
		if f.Class != history.ClockClass {
			return f
		}
	}
	return nil
}

// Touched reports whether a fault may have affected an owner from a time on.
func (t *Timeline) Touched(o *Owner, from time.Duration) bool {
	return t.nodeFaults.Since(from) || o.faults.Since(from) || o.hostFaults.Since(from)
}

// Healthy reports whether no fault touched a grant, nor its owner in the TTL
// before it: a session can take that long to show the damage.
func (t *Timeline) Healthy(g *Grant) bool {
	return !g.Owner.Dead && !t.Touched(g.Owner, g.Asked.Time-g.Owner.TTL)
}

func (t *Timeline) feedFault(e *history.Event) {
	f := cmp.Or(t.Faults[e.Value.Fault], &Fault{Number: e.Value.Fault})
	switch e.Type {
	case history.OK:
		t.visit(t.Now)
		f.Bit, f.Evidence = t.Now, e.Value.Text
	case history.Fail:
		f.Missed, f.Evidence, f.Error = t.Now, e.Value.Text, e.Error
		t.visit(Miss{t.Now, f})
	default:
		t.beginFault(e)
	}
}

func (t *Timeline) beginFault(e *history.Event) {
	v := &e.Value
	f := &Fault{
		Number: v.Fault, Kind: v.Kind, Class: v.Class, Text: v.Text, Clients: v.Clients, Nodes: v.Nodes, Delay: v.Delay,
		OnNodes: len(v.Nodes) > 0 && !v.Private || len(v.Clients) == 0, Noted: e.Type == history.Info, Began: t.Now,
		Command: string(v.Name), Seq: int64(v.Seq), AtReply: bool(v.Reply), closes: bool(v.Closes),
	}
	t.visit(f)
	t.LastFault, t.Faults[f.Number], t.unended = t.Now, f, append(t.unended, f)
	if f.Class == history.ClockClass {
		t.clocks.Observe(e)
		t.moveClocks(f)
	}
	t.disturb(&t.AnyFault, f)
	if f.OnNodes {
		t.disturb(&t.nodeFaults, f)
	}
	for _, name := range f.Clients {
		c := t.clientOf(name)
		if t.disturb(&c.faults, f); c.owner != nil {
			t.disturb(c.owner.hostFaults, f)
		}
	}
}

// moveClocks undoes the earlier faults whose clocks f has put right.
func (t *Timeline) moveClocks(f *Fault) {
	wrong := func(f *Fault) bool { return slices.ContainsFunc(slices.Concat(f.Clients, f.Nodes), t.clocks.Wrong) }
	t.skewing = slices.DeleteFunc(t.skewing, func(earlier *Fault) bool {
		if !wrong(earlier) {
			earlier.Undone, f.Undoes = t.Now, !wrong(f)
		}
		return earlier.Undone.Happened()
	})
	if f.Skews = wrong(f) && len(t.skewing) < maxSkewing; f.Skews {
		t.skewing = append(t.skewing, f)
	}
}

func (t *Timeline) disturb(d *Disturbance, f *Fault) {
	if !d.Active {
		d.Active, d.Began, t.disturbed = true, t.Now, append(t.disturbed, d)
	}
	if f.Class != history.ClockClass {
		if d != &t.AnyFault {
			d.faults = append(d.faults, f)
		}
		return
	}
	if !d.skewed() {
		d.skews, d.clocks = append(d.skews, new(*f)), nil // The copy ends only when the clocks are right.
	}
	for _, name := range slices.Concat(f.Clients, f.Nodes) {
		if !slices.Contains(d.clocks, name) {
			d.clocks = append(d.clocks, name)
		}
	}
}

func (t *Timeline) heal(v *history.Value) {
	if f := t.Faults[v.Fault]; f != nil && !f.Healed.Happened() {
		f.Healed, f.HealText = t.Now, v.Text
	}
}

// endFaults ends every fault, and every disturbance that has no wrong clock.
func (t *Timeline) endFaults() {
	for _, f := range t.unended {
		f.Ended = t.Now
	}
	t.unended = t.unended[:0]
	t.disturbed = slices.DeleteFunc(t.disturbed, func(d *Disturbance) bool {
		if d.skewed() {
			if slices.ContainsFunc(d.clocks, t.clocks.Wrong) {
				return false
			}
			d.skews[len(d.skews)-1].Ended = t.Now
		}
		d.Active, d.Ended = false, t.Now
		return true
	})
}
