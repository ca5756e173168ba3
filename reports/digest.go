package reports

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

// Limits that keep a digest, and so a report, small whatever the history.
const (
	maxCalls     = detailLines // near a witness
	maxWitnessed = 1000        // more calls, if they are part of one
	maxOpen      = 20000       // calls and grants that have yet to end
	maxFaults    = 300         // far from a witness; as many again may be near one
	maxClients   = 16          // with a lane of their own, besides those of the lead witness
)

// interval is a stretch of a run's time.
type interval struct{ from, to time.Duration }

func (i interval) meets(o interval) bool { return i.from <= o.to && o.from <= i.to }

// call is an invocation joined to its completion, an event that stands alone,
// or a grant from its acquire to its end.
type call struct {
	interval
	firstLine, lastLine int64
	client, key, grant  string
	f                   history.Func
	outcome             history.Type // Invoke when no answer came
	token, err          string
	probe               bool
	n                   int64 // the number read or written
	duplicate, pending  bool
	cancelled           bool          // the runner asked the client to give it up
	certainUntil        time.Duration // of a grant: the end of its certain hold
}

func (c *call) sent() moment     { return moment{c.from, c.firstLine} }
func (c *call) answered() moment { return moment{c.to, c.lastLine} }

// settled reports whether the call's outcome is known.
func (c *call) settled() bool { return c.outcome == history.OK || c.outcome == history.Fail }

// vain reports whether the call is an acquire that got no lock.
func (c *call) vain() bool { return c.f == history.Acquire && c.outcome != history.OK }

// granted is the function of a call that stands for a grant.
const granted history.Func = "granted"

// digest is all that a report keeps of a history.
type digest struct {
	focus
	tally    tally
	faults   faultLog
	activity activity
	trends   trends
	whole    interval
	calls    []*call    // those in focus, in the order of their ends
	detailed []interval // where calls has everything
	clients  []string   // those with a lane
	newcomer string     // the client that the runner added, if it did

	open     openCalls
	inDetail bool
	dead     []string // clients with a lane that have exited, and not yet started again
}

func digestOf(r *history.Reader, report *checker.Report) (*digest, error) {
	d := &digest{focus: focusOn(report), tally: newTally(report), trends: newTrends(), open: openCalls{byClient: map[string]map[callID]*call{}}}
	if d.lead != nil {
		d.clients = slices.Clone(d.lead.Clients[:min(len(d.lead.Clients), maxClients)])
	}
	if err := r.Each(d.add); err != nil {
		return nil, err
	}
	d.closeAll()
	d.faults.finish(d.whole.to)
	slices.SortStableFunc(d.calls, func(a, b *call) int { return cmp.Compare(a.lastLine, b.lastLine) })
	for _, f := range d.faults.kept {
		f.wake(d.calls)
	}
	slices.SortFunc(d.clients, byName)
	d.clients = slices.Compact(d.clients)
	return d, nil
}

// byName puts c2 before c10.
func byName(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func (d *digest) add(e *history.Event) {
	d.advance(e)
	d.tally.add(e)
	d.trends.add(e, e.Time-d.whole.from)
	switch e.F {
	case history.Fault, history.Heal, history.Stall:
		d.faults.add(e, d.inDetail)
	case history.Init:
		late := d.tally.refusals+d.tally.unanswered > 0 && !slices.Contains(d.clients, e.Process)
		if late && strings.TrimRight(e.Process, "+") == history.Newcomer {
			d.newcomer = e.Process
		}
		d.laneOf(e.Process)
		if i := slices.Index(d.dead, e.Process); i >= 0 {
			d.dead = slices.Delete(d.dead, i, i+1)
			d.keep(newCall(e))
		}
	case history.Cancel:
		if asking := d.open.find(e, history.Acquire); asking != nil {
			asking.cancelled = true
		}
	case history.Exit:
		if slices.Contains(d.clients, e.Process) && !slices.Contains(d.dead, e.Process) {
			d.dead = append(d.dead, e.Process)
		}
		d.endAll(d.open.takeAllOf(e.Process), e)
		d.keep(newCall(e))
	case history.Acquire, history.Check, history.Extend, history.Release,
		history.Read, history.Write, history.Apply, history.Commit:
		if e.Type == history.Invoke {
			d.invoke(e)
		} else {
			d.complete(e)
		}
	}
}

func (d *digest) advance(e *history.Event) {
	if d.tally.events == 0 {
		d.whole.from = e.Time
	}
	d.whole.to = e.Time
	near := d.near(e.Line, e.Line)
	if near && !d.inDetail {
		d.detailed = append(d.detailed, interval{from: e.Time})
		d.faults.recall()
	}
	if near {
		d.detailed[len(d.detailed)-1].to = e.Time
	}
	d.inDetail = near
	if d.open.count >= maxOpen {
		d.closeAll()
	}
}

func newCall(e *history.Event) *call {
	return &call{
		interval: interval{e.Time, e.Time}, firstLine: e.Line, lastLine: e.Line,
		client: e.Process, key: e.Key, grant: e.Grant, f: e.F, outcome: e.Type,
		token: e.Token, probe: e.Value.Probe, n: e.Value.N,
	}
}

func (d *digest) invoke(e *history.Event) {
	d.open.put(newCall(e))
	if e.F != history.Release {
		return
	}
	if grant := d.open.take(e, granted); grant != nil {
		d.endAll([]*call{grant}, e)
	}
}

func (d *digest) complete(e *history.Event) {
	c := d.open.take(e, e.F)
	if c == nil {
		c = newCall(e)
	}
	c.to, c.lastLine, c.outcome, c.err = e.Time, e.Line, e.Type, e.Error
	c.token = cmp.Or(e.Token, c.token)
	c.n = cmp.Or(e.Value.N, c.n)
	c.duplicate, c.pending = e.Value.Duplicate, e.Value.Pending
	d.keep(c)
	if e.Type != history.OK {
		return
	}
	switch e.F {
	case history.Acquire:
		grant := newCall(e)
		grant.f, grant.certainUntil = granted, e.Time
		d.open.put(grant)
		d.trends.addGrant(c.interval, e.Time-d.whole.from)
		d.activity.add(d.laneOf(e.Process), e.Time-d.whole.from)
	case history.Check, history.Extend:
		if grant := d.open.find(e, granted); grant != nil {
			grant.certainUntil = max(grant.certainUntil, c.from)
		}
	case history.Write, history.Apply:
		d.activity.add(storeLane, e.Time-d.whole.from)
	}
}

// endAll closes calls and grants at the event e. It sorts them to make reports
// repeatable, which the order of a map would not.
func (d *digest) endAll(calls []*call, e *history.Event) {
	slices.SortFunc(calls, func(a, b *call) int { return cmp.Compare(a.firstLine, b.firstLine) })
	for _, c := range calls {
		c.to, c.lastLine = e.Time, e.Line
		d.keep(c)
	}
}

func (d *digest) closeAll() {
	d.endAll(d.open.takeAll(), &history.Event{Time: d.whole.to, Line: d.tally.lastLine})
}

func (d *digest) keep(c *call) {
	kept := len(d.calls)
	if kept < maxCalls && d.near(c.firstLine, c.lastLine) || kept < maxCalls+maxWitnessed && d.witnessed(c) {
		c.err, c.token = shorten(c.err, maxText), shorten(c.token, maxName)
		d.laneOf(c.client)
		d.calls = append(d.calls, c)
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
