package checker

import (
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// Term is a time in which a client took itself for the leader: from its grant until it was
// told that it had lost the lock, called release or was killed.
type Term struct {
	Client string        `json:"client"`
	Key    string        `json:"key"`
	From   time.Duration `json:"from"`
	To     time.Duration `json:"to"`
	Duties int64         `json:"duties"` // that the store took
	End    string        `json:"end"`    // lost, resigned, killed or open
}

// maxTerms is how many terms a report lists. The figures count them all.
const maxTerms = 200

// leadership measures who led when, in a history of the leader workload.
type leadership struct {
	w     *world
	terms []*Term
	keys  perKey[seat]
	open  map[*timeline.Grant]*Term
	// A duty may land after its term has ended, so the listed terms stay known by their grants' ids.
	listed map[[2]string]*Term

	count, duties int64
	two, none     time.Duration
}

// seat is the leadership of one key.
type seat struct {
	contested bool // Somebody has stood for it.
	leaders   int
	since     time.Duration // the last change
}

func newLeadership(w *world) *leadership {
	return &leadership{w: w, open: map[*timeline.Grant]*Term{}, listed: map[[2]string]*Term{}}
}

func (l *leadership) observe(e *timeline.Call) {
	if e.F == history.Term && e.Phase == timeline.WorkSent {
		if s := l.keys.of(e.Key); !s.contested {
			*s = seat{contested: true, since: e.Time}
		}
	}
	if len(l.keys) == 0 || !l.keys.of(e.Key).contested {
		return
	}
	switch g := e.Grant; {
	case e.Phase == timeline.Granted && !e.Owner.Dead:
		l.begin(g)
	case e.EndsAcquire():
		l.change(e.Key, 0, true)
	case e.ToldLost():
		l.end(g, "lost")
	case e.Phase == timeline.ReleaseSent:
		l.end(g, "resigned")
	case e.F == history.Apply && e.Outcome == history.OK:
		if l.duties++; l.listed[[2]string{e.Owner.Name, e.GrantID}] != nil {
			l.listed[[2]string{e.Owner.Name, e.GrantID}].Duties++
		}
	}
}

func (l *leadership) notice(e timeline.Event) {
	switch e := e.(type) {
	case timeline.Exit:
		for _, g := range e.Grants {
			l.end(g, "killed")
		}
	case timeline.Cutoff:
		for _, g := range e.Grants {
			l.end(g, "open")
		}
	}
}

func (l *leadership) begin(g *timeline.Grant) {
	term := &Term{Client: g.Owner.Name, Key: g.Key.Name, From: g.Granted.Time}
	l.open[g] = term
	if l.count++; l.count <= maxTerms {
		l.terms, l.listed[[2]string{g.Owner.Name, g.Name}] = append(l.terms, term), term
	}
	l.change(g.Key, 1, true)
}

func (l *leadership) end(g *timeline.Grant, how string) {
	if term := l.open[g]; term != nil {
		term.To, term.End = l.w.Now.Time, how
		delete(l.open, g)
		l.change(g.Key, -1, false)
	}
}

// change adds up the time since the last change. wanted says that somebody has been standing for election.
func (l *leadership) change(k *timeline.Key, leaders int, wanted bool) {
	s, now := l.keys.of(k), l.w.Now.Time
	switch {
	case s.leaders > 1:
		l.two += now - s.since
	case s.leaders == 0 && wanted:
		l.none += now - s.since
	}
	s.leaders, s.since = s.leaders+leaders, now
}

func (l *leadership) figures() []Figure {
	if len(l.keys) == 0 {
		return nil
	}
	return []Figure{
		number("terms", "terms of leadership", l.count), number("duties", "duties done", l.duties),
		millis("two-leaders", "time with two leaders", l.two), millis("no-leader", "time with no leader", l.none),
	}
}
