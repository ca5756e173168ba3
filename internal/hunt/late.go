package hunt

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/nemesis"
)

// excuse says what, other than the lock, accounts for a trial's lost data.
type excuse int

const (
	noExcuse     excuse = iota
	lateByStall         // The machine stood still between a guard and its write.
	lateByAFault        // A fault came between a guard and its write.
)

// period is a stretch of a trial. One that has not ended lasts for ever.
type period struct{ from, to time.Duration }

const never = time.Duration(1<<63 - 1)

func (p period) meets(other period) bool { return p.from <= other.to && other.from <= p.to }

func (p period) overlap(other period) time.Duration {
	return max(0, min(p.to, other.to)-max(p.from, other.from))
}

// guardedWrite is a write, from the sending of the guard that allowed it until it
// landed. With no guard, it rests on the acquire.
type guardedWrite struct {
	period
	*timeline.Call
}

// writeLog holds as much of a history as it takes to tell why a write was late.
type writeLog struct {
	hosts  map[string]string        // by client
	guards map[string]time.Duration // by grant
	writes []guardedWrite
	grants []*timeline.Grant
	faults []*timeline.Fault
	stalls []period
}

// readExcuse looks for a write that landed after a rival's grant, and for what made it so late.
func readExcuse(reader *history.Reader) (best excuse, err error) {
	log := &writeLog{hosts: map[string]string{}, guards: map[string]time.Duration{}}
	err = timeline.New().Read(reader, log.observe)
	for _, w := range log.writes {
		if !w.Abandoned {
			w.to = w.Time
		}
		if at, ok := log.overtaken(w); ok && w.Outcome != history.Fail {
			best = max(best, log.excuse(w, at))
		}
	}
	return best, err
}

func (l *writeLog) observe(e timeline.Event) {
	switch e := e.(type) {
	case timeline.Init:
		l.hosts[e.Client] = e.Host
	case *timeline.Fault:
		l.faults = append(l.faults, e)
	case timeline.Stall:
		l.stalls = append(l.stalls, period{e.Time - e.Length, e.Time})
	case *timeline.Call:
		switch {
		case e.Phase == timeline.AcquireSent, e.Phase == timeline.ClaimSent && e.F == history.Check && !e.Probe:
			l.guards[e.GrantID] = e.Time
		case e.Phase == timeline.Granted:
			l.grants = append(l.grants, e.Grant)
		case e.Phase == timeline.StoreSent && e.Writes():
			l.writes = append(l.writes, guardedWrite{period{l.guards[e.GrantID], never}, e})
		}
	}
}

// overtaken returns when a rival was last granted the lock between a write's guard and its landing.
func (l *writeLog) overtaken(w guardedWrite) (at time.Duration, ok bool) {
	for _, g := range slices.Backward(l.grants) {
		if at := g.Granted.Time; g.Key == w.Key && g.Owner.Name != w.Owner.Name && w.meets(period{at, at}) {
			return at, true
		}
	}
	return 0, false
}

func (l *writeLog) excuse(w guardedWrite, overtaken time.Duration) excuse {
	writer := w.Owner
	leased := !writer.Renews && !writer.Connection
	var struck bool
	var delayed, stalled time.Duration
	for _, f := range l.faults {
		active := period{f.Began.Time, cmp.Or(f.Over().Time, never)}
		onNodes := f.OnNodes && len(f.Nodes) > 0
		onWriter := slices.ContainsFunc(f.Clients, func(c string) bool { return l.hosts[c] == l.hosts[writer.Name] })
		// A fault that begins after the rival's grant finds the write late already.
		if !active.meets(period{w.from, overtaken}) || !onWriter && !onNodes {
			continue
		}
		// The store is in memory, so once the write is sent only a pause of its client can hold it up.
		exposed := period{w.from, w.Sent.Time}
		if onWriter && f.Class == string(nemesis.PauseClass) {
			exposed = w.period
		}
		delayed += active.overlap(exposed)
		// A fault may instead end the hold early, but a fixed lease does not depend on its holder's links.
		struck = struck || active.meets(exposed) || onNodes || !leased
	}
	for _, s := range l.stalls {
		stalled += s.overlap(w.period)
	}
	switch {
	case leased && w.to-w.from-delayed-stalled >= writer.TTL:
		// A write that takes a whole lease by itself is late with or without a fault.
		return noExcuse
	case struck:
		return lateByAFault
	case stalled > 0:
		return lateByStall
	}
	return noExcuse
}
