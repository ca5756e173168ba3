// Package timeline turns the lines of a history into calls, grants and faults.
// The checker, the hunt and the reports all read a history through it.
//
// It reads a stream, and forgets each call and grant once that has ended.
package timeline

import (
	"maps"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// The caps that bear on a verdict, as the driver protocol spells them.
const (
	CapToken      = "token"
	CapRenews     = "renews"
	CapConnection = "connection"
	CapReentrant  = "reentrant"
	CapFair       = "fair"
	CapTry        = "try"
	CapLockless   = "lockless"
	CapShared     = "shared"
)

// Timeline is what a history has shown so far. Its readers must not change it.
type Timeline struct {
	Now       Moment
	Lines     int64           // how many events have been read
	Commands  int64           // how many of those were about commands
	Scripted  bool            // it began with a start event, so it is a run and not a converted log
	Ended     bool            // it reached an end event without an error
	Contended bool            // clients competed for some key
	Caps      map[string]bool // those that any client declared
	Bound     time.Duration   // how long recovery may take; zero if unknown
	Keys      []*Key
	Room
	Stalls Stalls
	faults

	// Tick is how coarse a converted log's clock seems to be: every time so far is a multiple of it.
	Tick time.Duration

	visit    func(Event)
	keyNamed map[string]*Key
	clients  map[string]*client
	commands []*Command // those that are open
	judged   Moment     // of the latest event that is no command
}

// New returns the timeline of a history that has yet to be read.
func New() *Timeline {
	return &Timeline{
		Caps: map[string]bool{}, Tick: time.Second, keyNamed: map[string]*Key{}, clients: map[string]*client{},
		Faults: map[int]*Fault{}, hosts: map[string]*Disturbance{},
	}
}

// Read shows visit an Event for each line of a history, with the timeline as it was just
// before that line. Then it shows a Cutoff, and abandons the calls that are still open.
func (t *Timeline) Read(r *history.Reader, visit func(Event)) error {
	t.visit = visit
	if err := r.Each(t.feed); err != nil || t.Lines == 0 {
		return err
	}
	rest := Cutoff{Moment: t.Now}
	var open []*Call
	for _, c := range t.clients {
		rest.add(c)
		open = slices.AppendSeq(slices.AppendSeq(open, maps.Values(c.open)), maps.Values(c.cut))
	}
	visit(rest)
	slices.SortFunc(open, func(a, b *Call) int { return a.Sent.Compare(b.Sent) })
	for _, c := range open {
		t.abandon(c)
	}
	return nil
}

func (t *Timeline) feed(e *history.Event) {
	t.Now, t.Lines = Moment{e.Line, e.Time}, t.Lines+1
	// Commands may come from another log, with a finer clock, and must change no verdict.
	if e.F != history.Command {
		for t.Tick > 0 && (e.F == history.Start || (e.Time-t.judged.Time)%t.Tick != 0 && t.judged.Happened()) {
			t.Tick /= 1000
		}
		t.judged = t.Now
	}
	if p := phasesOf(e.F); p.sent != 0 {
		t.feedCall(e, p)
		return
	}
	switch v := &e.Value; e.F {
	case history.Queued, history.Cancel:
		t.markAcquire(e)
	case history.Command:
		t.feedCommand(e)
	case history.Operation:
		t.visit(Operation{t.Now, e.Process, e.Type, v.Text})
	case history.Invariant:
		t.visit(Invariant{t.Now, string(v.Name), string(v.Node), v.Text, string(v.Result), e.Type == history.OK})
	case history.Unread:
		t.visit(Unread{t.Now, e.Process, string(v.Node), e.Error})
	case history.Start:
		t.visit(Start{t.Now, v.Steps})
		t.Scripted = true
	case history.Step:
		t.visit(Step{t.Now, v.Step, v.Text, e.Error})
	case history.End:
		t.visit(End{t.Now, e.Error})
		t.Ended = e.Error == ""
	case history.Init:
		t.visit(Init{t.Now, e.Process, v.Host, v.Caps, v.TTL})
		t.declare(t.ownerOf(t.clientOf(e.Process), true), v)
	case history.Exit:
		t.exit(t.clientOf(e.Process), e.Key)
	case history.Setup, history.Final:
		t.audit(t.keyOf(e.Key), e)
	case history.Stall:
		t.visit(Stall{t.Now, v.Duration})
		t.Stalls.add(e.Time, v.Duration)
	case history.Fault:
		t.feedFault(e)
	case history.Heal:
		t.visit(t.Now)
		t.heal(v)
	case history.Serving:
		t.visit(t.Now)
		t.endFaults()
	default:
		t.visit(Unknown{t.Now, e.F})
	}
}

// Round rounds a length of time to the three digits that are worth telling.
func Round(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

// entry returns m[k], which it makes if need be.
func entry[K comparable, V any](m map[K]*V, k K) *V {
	v := m[k]
	if v == nil {
		v = new(V)
		m[k] = v
	}
	return v
}
