package reports

import (
	"cmp"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

const (
	firstCommands  = 10_000 // are all kept, as a run with no load records them
	firstOfLongRun = 1_000  // in their place, where only parts of the run are drawn
	laterCommands  = 1_000  // more may be kept near faults, and any number near a witness
	nearCommands   = 24     // on each side of a fault or a cited event, of each party
)

// command is what a report keeps of a request and its reply, or of a push.
type command struct {
	*timeline.Command
	number   int64          // counts the commands of the history, from 1
	during   *timeline.Call // the call that its client was making, if that is known
	greeting string         // the name of a handshake or a heartbeat that came just before it in that call
	struck   *fault         // the fault that was set off by its request or its reply
	held     bool           // a fault kept its request or its reply back
	last     bool           // its client was killed before it sent another
	telling  bool           // it is among those that explain the lead witness
	early    bool           // its client had yet to make any call
	followed bool           // its call went on to send another
	afterGap bool           // commands before it are missing
}

// sender names the client. The history has only the first of those that share a process.
func (c *command) sender() string {
	if c.during != nil {
		return c.during.Owner.Name
	}
	return c.Client
}

// commandLog keeps the first commands of a history, and later those near its faults and witnesses.
type commandLog struct {
	kept []*command
	gaps bool

	seen, first int64 // The first so many are all kept.
	// The parties are each client of a witness, and under "" all the others.
	parties map[string]*party
	hosts   map[string]string           // by client
	open    map[string][]*timeline.Call // by host; nil before its first call
	latest  map[string]*command         // by host, since its process started
}

// party is some clients' latest commands, which are kept only if something notable follows soon.
type party struct {
	recent []*command
	wanted int // how many of the next are to be kept
}

func newCommandLog(witnesses []string, short bool) *commandLog {
	l := &commandLog{
		parties: map[string]*party{"": {}}, hosts: map[string]string{},
		open: map[string][]*timeline.Call{}, latest: map[string]*command{},
	}
	if l.first = firstOfLongRun; short {
		l.first = firstCommands
	}
	for _, client := range witnesses {
		l.parties[client] = &party{}
	}
	return l
}

func (l *commandLog) add(e timeline.Event) {
	switch e := e.(type) {
	case *timeline.Command:
		l.addCommand(e)
	case *timeline.Call:
		if e.Outcome == history.Invoke {
			host := cmp.Or(l.hosts[e.Owner.Name], e.Owner.Name)
			l.open[host] = append(l.openCalls(host), e)
		}
	case *timeline.Fault:
		if len(l.kept) < int(l.first)+laterCommands {
			l.recall()
		}
	case timeline.Init:
		l.hosts[e.Client] = e.Host
		delete(l.latest, e.Client)
	case timeline.Exit:
		if c := l.latest[e.Owner.Name]; c != nil {
			c.last = true
		}
	}
}

// openCalls returns the last few calls of a host that have not ended.
func (l *commandLog) openCalls(host string) []*timeline.Call {
	const few = 16
	calls := slices.DeleteFunc(l.open[host], func(c *timeline.Call) bool { return c.Outcome != history.Invoke || c.Cut })
	l.open[host] = calls[max(0, len(calls)-few):]
	return l.open[host]
}

func (l *commandLog) addCommand(sent *timeline.Command) {
	l.seen++
	c := &command{Command: sent, number: l.seen}
	if !c.Push {
		c.early = l.open[c.Client] == nil
		c.during = innermost(l.openCalls(c.Client))
		if before := l.latest[c.Client]; before != nil {
			c.last, before.last = before.last, false // It was on its way when its client died.
			before.followed = before.during == c.during
			if before.Routine && before.followed {
				c.greeting = before.Name
			}
		}
		l.latest[c.Client] = c
	}
	p := cmp.Or(l.parties[c.sender()], l.parties[""])
	if l.seen <= l.first || p.wanted > 0 {
		l.kept, p.wanted = append(l.kept, c), max(p.wanted-1, 0)
		return
	}
	p.recent = append(p.recent[max(0, len(p.recent)+1-nearCommands):], c)
}

// innermost returns the latest of a host's open calls, or nil if either of two clients may have sent the command.
func innermost(open []*timeline.Call) (latest *timeline.Call) {
	for _, c := range open {
		if latest != nil && latest.Owner != c.Owner {
			return nil
		}
		latest = c
	}
	return latest
}

// recall keeps the commands on both sides of this point in the history.
func (l *commandLog) recall() {
	for _, p := range l.parties {
		l.kept, p.recent, p.wanted = append(l.kept, p.recent...), nil, nearCommands
	}
}

// finish puts the commands in order, finds the gaps, and notes what the faults did to each.
func (l *commandLog) finish(faults []*fault) {
	slices.SortFunc(l.kept, func(a, b *command) int { return cmp.Compare(a.number, b.number) })
	bySeq := map[int64]*command{}
	for _, c := range l.kept {
		bySeq[c.Seq] = c
	}
	var before int64
	for _, c := range l.kept {
		c.afterGap = c.number > before+1 || c.Seq > 1 && bySeq[c.Seq-1] == nil
		before, l.gaps = c.number, l.gaps || c.afterGap
	}
	l.gaps = l.gaps || before < l.seen
	for _, f := range faults {
		if c := bySeq[f.Seq]; c != nil && f.Seq > 0 && f.Struck() {
			c.struck, f.command = f, c
			c.held = f.Kind == "hold"
		}
		if f.Kind == "partition" && !f.OnNodes {
			l.markHeld(f)
		}
		if f.Class == "pause" {
			l.wake(f)
		}
	}
}

// wake ends a pause at its client's first command, as fault.wake does at its first answer.
func (l *commandLog) wake(f *fault) {
	middle := f.from + (f.to-f.from)/2
	for _, c := range l.kept {
		if !c.Push && c.Sent.Time > middle && c.Sent.Line < f.Healed.Line && slices.Contains(f.Clients, c.Client) {
			f.to, f.Healed = c.Sent.Time-1, timeline.Moment{Line: c.Sent.Line, Time: c.Sent.Time - 1}
			return
		}
	}
}

// markHeld finds the commands that were answered only once a partition had healed.
func (l *commandLog) markHeld(f *fault) {
	for _, c := range l.kept {
		waited := c.Sent.Time < f.to-noticeable && c.Ended.Time > max(f.to-noticeable, f.from)
		if waited && c.Error == "" && slices.Contains(f.Clients, c.Client) && (len(f.Nodes) == 0 || slices.Contains(f.Nodes, c.Node)) {
			c.held = true
		}
	}
}

// withCommands returns what adds the events of a history that has commands.
func (d *digest) withCommands(t *timeline.Timeline) func(timeline.Event) {
	var lines int64
	return func(e timeline.Event) {
		if d.commands.add(e); t.Commands > lines {
			lines = t.Commands
			d.skip(t.Now.Line)
			d.advance(t.Now)
			return
		}
		if d.cited[t.Now.Line] {
			d.commands.recall()
		}
		if c, ok := e.(*timeline.Call); ok && c.Phase == timeline.WorkDone && d.tally.grants == 0 {
			op := callOf(c, c.Moment)
			if len(d.operations) < maxCalls && d.near(op.firstLine, op.lastLine) || len(d.operations) < maxCalls+maxWitnessed && d.witnessed(&op) {
				d.operations = append(d.operations, &op)
			}
		}
		d.add(e)
	}
}
