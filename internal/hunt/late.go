package hunt

import (
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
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

// guardedWrite is a write, from the sending of the guard that allowed it. With no
// guard, it rests on the acquire.
type guardedWrite struct {
	period
	client, key string
	sent        time.Duration
	rejected    bool
}

type grantTime struct {
	client, key string
	at          time.Duration
}

type faultPeriod struct {
	period
	history.Value
}

// writeLog holds as much of a history as it takes to tell why a write was late.
type writeLog struct {
	inits  map[string]history.Value // by client
	writes []*guardedWrite
	grants []grantTime
	faults []*faultPeriod
	stalls []period

	guards map[string]time.Duration // by grant
	open   map[string]*guardedWrite // by grant
}

// readExcuse looks for a write that landed after a rival's grant, and for what made it so late.
func readExcuse(reader *history.Reader) (best excuse, err error) {
	log := &writeLog{inits: map[string]history.Value{}, guards: map[string]time.Duration{}, open: map[string]*guardedWrite{}}
	err = reader.Each(log.observe)
	for _, w := range log.writes {
		if at, ok := log.overtaken(w); ok && !w.rejected {
			best = max(best, log.excuse(w, at))
		}
	}
	return best, err
}

func (l *writeLog) observe(e *history.Event) {
	invoked := e.Type == history.Invoke
	switch {
	case e.F == history.Init:
		l.inits[e.Process] = e.Value
	case invoked && (e.F == history.Acquire || e.F == history.Check && !e.Value.Probe):
		l.guards[e.Grant] = e.Time
	case e.F == history.Acquire && e.Type == history.OK:
		l.grants = append(l.grants, grantTime{e.Process, e.Key, e.Time})
	case e.F == history.Write || e.F == history.Apply:
		l.observeWrite(e)
	case e.F == history.Fault && invoked:
		l.faults = append(l.faults, &faultPeriod{period{e.Time, never}, e.Value})
	case e.F == history.Heal:
		l.endFaults(e.Time, func(f *faultPeriod) bool { return f.Fault == e.Value.Fault && !f.onNodes() })
	case e.F == history.Serving:
		l.endFaults(e.Time, func(*faultPeriod) bool { return true })
	case e.F == history.Stall:
		l.stalls = append(l.stalls, period{e.Time - e.Value.Duration, e.Time})
	}
}

func (l *writeLog) observeWrite(e *history.Event) {
	if e.Type == history.Invoke {
		w := &guardedWrite{period: period{l.guards[e.Grant], never}, client: e.Process, key: e.Key, sent: e.Time}
		l.writes, l.open[e.Grant] = append(l.writes, w), w
	} else if w := l.open[e.Grant]; w != nil {
		w.to, w.rejected = e.Time, e.Type == history.Fail
	}
}

func (l *writeLog) endFaults(at time.Duration, which func(*faultPeriod) bool) {
	for _, f := range l.faults {
		if which(f) {
			f.to = min(f.to, at)
		}
	}
}

func (f *faultPeriod) onNodes() bool { return len(f.Nodes) > 0 && !f.Private }

// overtaken returns when a rival was last granted the lock between a write's guard and its landing.
func (l *writeLog) overtaken(w *guardedWrite) (at time.Duration, ok bool) {
	for _, g := range slices.Backward(l.grants) {
		if g.key == w.key && g.client != w.client && w.meets(period{g.at, g.at}) {
			return g.at, true
		}
	}
	return 0, false
}

func (l *writeLog) excuse(w *guardedWrite, overtaken time.Duration) excuse {
	writer := l.inits[w.client]
	leased := !slices.Contains(writer.Caps, string(locks.CapRenews)) && !slices.Contains(writer.Caps, string(locks.CapConnection))
	var struck bool
	var delayed, stalled time.Duration
	for _, f := range l.faults {
		onWriter := slices.ContainsFunc(f.Clients, func(c string) bool { return c == w.client || l.inits[c].Host == writer.Host })
		// A fault that begins after the rival's grant finds the write late already.
		if !f.meets(period{w.from, overtaken}) || !onWriter && !f.onNodes() {
			continue
		}
		// The store is in memory, so once the write is sent only a pause of its client can hold it up.
		exposed := period{w.from, w.sent}
		if onWriter && f.Class == string(nemesis.PauseClass) {
			exposed = w.period
		}
		delayed += f.overlap(exposed)
		// A fault may instead end the hold early, but a fixed lease does not depend on its holder's links.
		struck = struck || f.meets(exposed) || f.onNodes() || !leased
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
