package reports

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// Limits that keep a digest, and so a report, small whatever the history.
const (
	maxCalls     = detailLines // near a witness
	maxWitnessed = 1000        // more calls, if they are part of one
	maxFaults    = 300         // far from a witness; as many again may be near one
	maxClients   = 16          // with a lane of their own, besides those of the lead witness
)

// interval is a stretch of a run's time.
type interval struct{ from, to time.Duration }

func (i interval) meets(o interval) bool { return i.from <= o.to && o.from <= i.to }

// call is what a report keeps of a call, of a client's exit or restart, or of a grant.
type call struct {
	interval
	firstLine, lastLine int64
	client, key, grant  string
	f                   history.Func
	outcome             history.Type // Invoke when no answer came
	token, err          string
	purpose             string // of an acquire or a grant on a read-write lock
	probe               bool
	n                   int64 // the number read or written
	duplicate, pending  bool
	cancelled           bool          // the runner asked the client to give it up
	heldUntil           time.Duration // the end of a grant's hold
	commands            []string      // the names of those that it sent, if the story tells them
}

func (c *call) sent() timeline.Moment     { return timeline.Moment{Line: c.firstLine, Time: c.from} }
func (c *call) answered() timeline.Moment { return timeline.Moment{Line: c.lastLine, Time: c.to} }

// settled reports whether the call's outcome is known.
func (c *call) settled() bool { return c.outcome == history.OK || c.outcome == history.Fail }

// vain reports whether the call is an acquire that got no lock.
func (c *call) vain() bool { return c.f == history.Acquire && c.outcome != history.OK }

// granted is the function of a call that stands for a grant.
const granted history.Func = "granted"

// digest is all that a report keeps of a history.
type digest struct {
	focus
	tally      tally
	faults     faultLog
	activity   activity
	trends     trends
	commands   *commandLog
	app        appLog
	unread     *timeline.Unread
	whole      interval
	calls      []*call    // those in focus, in the order of their ends
	operations []*call    // whole ones, kept only where there are commands and no calls on a lock
	detailed   []interval // where calls has everything
	clients    []string   // those with a lane
	newcomer   string     // the client that the runner added, if it did

	begun, inDetail bool
	dead            []string // clients with a lane that have exited, and not yet started again
}

func digestOf(r *history.Reader, report *checker.Report) (*digest, error) {
	d := &digest{focus: focusOn(report), tally: newTally(report), activity: activity{}, trends: trends{records: map[*timeline.Key]record{}}}
	if d.lead != nil {
		d.clients = slices.Clone(d.lead.Clients[:min(len(d.lead.Clients), maxClients)])
	}
	d.commands = newCommandLog(d.clients, d.short)
	r.Trust() // The checker has read the same history.
	t, add := timeline.New(), d.add
	if report.CommandEvents > 0 {
		add = d.withCommands(t)
	}
	if err := t.Read(r, add); err != nil {
		return nil, err
	}
	for _, f := range d.faults.kept {
		f.finish(d.whole.to)
		f.wake(d.calls)
	}
	d.commands.finish(d.faults.kept)
	if d.tally.grants+d.tally.refusals+d.tally.unanswered > 0 {
		d.operations = nil
	}
	slices.SortFunc(d.clients, byName)
	d.clients = slices.Compact(d.clients)
	return d, nil
}

// byName puts c2 before c10.
func byName(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func (d *digest) add(e timeline.Event) {
	d.advance(e.At())
	d.tally.add(e)
	d.app.add(e, d.inDetail)
	d.trends.add(e, d.whole)
	switch e := e.(type) {
	case *timeline.Call:
		d.addCall(e)
	case timeline.Orphan:
		d.addCall(e.Call)
	case *timeline.Fault:
		if !e.Noted {
			d.faults.keep(&fault{Fault: e}, d.inDetail)
		}
	case timeline.Unread:
		d.unread = cmp.Or(d.unread, &e)
	case timeline.Stall:
		d.faults.keep(stallOf(e), d.inDetail)
	case timeline.Init:
		late := d.tally.refusals+d.tally.unanswered > 0 && !slices.Contains(d.clients, e.Client)
		if late && strings.TrimRight(e.Client, "+") == history.Newcomer {
			d.newcomer = e.Client
		}
		d.laneOf(e.Client)
		if i := slices.Index(d.dead, e.Client); i >= 0 {
			d.dead = slices.Delete(d.dead, i, i+1)
			d.keep(between(e.Moment, e.Moment, call{client: e.Client, f: history.Init, outcome: history.Info}))
		}
	case timeline.Exit:
		client := e.Owner.Name
		if slices.Contains(d.clients, client) && !slices.Contains(d.dead, client) {
			d.dead = append(d.dead, client)
		}
		d.cutOff(e.Cutoff)
		d.keep(between(e.Moment, e.Moment, call{client: client, key: e.Key, f: history.Exit, outcome: history.Info}))
	case timeline.Cutoff:
		d.cutOff(e)
	}
}

func (d *digest) advance(now timeline.Moment) {
	if !d.begun {
		d.begun, d.whole.from = true, now.Time
	}
	d.whole.to = now.Time
	near := d.near(now.Line, now.Line)
	if near && !d.inDetail {
		d.detailed = append(d.detailed, interval{from: now.Time})
		d.faults.recall()
	}
	if near {
		d.detailed[len(d.detailed)-1].to = now.Time
	}
	d.inDetail = near
}

func (d *digest) addCall(c *timeline.Call) {
	if c.Phase == timeline.ReleaseSent && !c.Grant.Forgotten {
		d.keep(grantOf(c.Grant, c.Moment))
	}
	if c.Outcome == history.Invoke || c.Abandoned || c.Phase == timeline.WorkDone {
		return
	}
	if c.Outcome == history.Info && c.Owner != nil && c.Owner.Dead {
		return // Its client's exit has ended it already.
	}
	d.keep(callOf(c, c.Moment))
	switch {
	case c.Phase == timeline.Granted:
		d.activity.add(d.laneOf(c.Owner.Name), d.whole)
	case c.Outcome == history.OK && c.Writes():
		d.activity.add(storeLane, d.whole)
	}
}

// cutOff keeps the calls and grants that will have no end of their own, in the order in which they began.
func (d *digest) cutOff(e timeline.Cutoff) {
	var calls []call
	for _, c := range e.Calls {
		if c.Phase != timeline.WorkSent {
			calls = append(calls, callOf(c, e.Moment))
		}
	}
	for _, g := range e.Grants {
		calls = append(calls, grantOf(g, e.Moment))
	}
	slices.SortFunc(calls, func(a, b call) int { return cmp.Compare(a.firstLine, b.firstLine) })
	for _, c := range calls {
		d.keep(c)
	}
}

func callOf(c *timeline.Call, end timeline.Moment) call {
	kept := call{
		client: c.Owner.Name, key: c.Key.Name, grant: c.GrantID, f: c.F, outcome: c.Outcome,
		token: c.Token, err: c.Error, n: c.N, duplicate: c.Duplicate, pending: c.Pending,
	}
	if c.Cut { // The call was kept at its client's exit, so this answer stands alone.
		return between(end, end, kept)
	}
	kept.probe, kept.n = c.Probe, cmp.Or(c.N, c.Offered)
	if c.F == history.Acquire && c.Grant != nil {
		kept.purpose = c.Grant.Purpose()
	}
	kept.cancelled = c.F == history.Acquire && c.Grant != nil && c.Grant.Cancelled
	return between(c.Sent, end, kept)
}

func grantOf(g *timeline.Grant, end timeline.Moment) call {
	return between(g.Granted, end, call{
		client: g.Owner.Name, key: g.Key.Name, grant: g.Name, f: granted, outcome: history.OK, token: g.Token, heldUntil: g.HeldUntil,
		purpose: g.Purpose(),
	})
}

func between(first, last timeline.Moment, c call) call {
	c.interval, c.firstLine, c.lastLine = interval{first.Time, last.Time}, first.Line, last.Line
	return c
}

func (d *digest) keep(c call) {
	kept := len(d.calls)
	if kept < maxCalls && d.near(c.firstLine, c.lastLine) || kept < maxCalls+maxWitnessed && d.witnessed(&c) {
		c.err, c.token = shorten(c.err, maxText), shorten(c.token, maxName)
		d.laneOf(c.client)
		d.calls = append(d.calls, new(c))
	}
}

// laneOf gives a client its own lane while there is room.
func (d *digest) laneOf(client string) laneID {
	if !slices.Contains(d.clients, client) {
		if len(d.clients) >= maxClients {
			return othersLane
		}
		d.clients = append(d.clients, client)
	}
	return laneID{clientGroup, client}
}
