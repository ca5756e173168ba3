package checker

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// idleBreak is how long nobody must ask for a spell of downtime to end.
const idleBreak = time.Second

// tally measures the figures that belong to no property.
type tally struct {
	w *world

	grants, busy, unknown           int64
	rejectedWrites, rejectedReads   int64
	retries, aborted, deadlocks     int64
	askedInFault, answeredInFault   int64
	sections                        int64
	firstAsk, lastRelease           timeline.Moment
	latency                         histogram
	asking                          int
	wantedFrom, lastAnswer, longest time.Duration
	wanted                          bool
}

func (t *tally) observe(e *timeline.Call) {
	// The protocol has no word for a deadlock, but every SQL server's error has.
	if (e.Phase == timeline.AcquireUnknown || e.Phase == timeline.StoreDone) && strings.Contains(strings.ToLower(e.Error), "deadlock") {
		t.deadlocks++
	}
	switch e.Phase {
	case timeline.AcquireSent:
		t.ask(e)
	case timeline.Granted, timeline.Busy, timeline.AcquireUnknown:
		t.answer(e)
	case timeline.ReleaseDone:
		if !e.Grant.Forgotten && !e.Abandoned {
			t.sections++
			t.lastRelease = e.Moment
		}
	case timeline.StoreDone:
		t.retries += e.Retries
		switch {
		case e.Outcome != history.Fail:
		case e.F == history.Commit:
			t.aborted++
		case e.F == history.Read:
			t.rejectedReads++
		default:
			t.rejectedWrites++
		}
	}
}

func (t *tally) ask(e *timeline.Call) {
	t.firstAsk = cmp.Or(t.firstAsk, e.Moment)
	if !t.wanted || t.asking == 0 && e.Time-t.lastAnswer > idleBreak {
		t.wanted, t.wantedFrom = true, e.Time
	}
	t.asking++
	if t.w.AnyFault.Active {
		t.askedInFault++
	}
}

func (t *tally) answer(e *timeline.Call) {
	t.asking--
	t.lastAnswer = e.Time
	fault := &t.w.AnyFault
	if e.Phase != timeline.AcquireUnknown && fault.Active && fault.Began.Line < e.Sent.Line {
		t.answeredInFault++
	}
	if fault.Since(t.wantedFrom) && !e.Abandoned {
		t.longest = max(t.longest, e.Time-t.wantedFrom)
	}
	switch e.Phase {
	case timeline.Granted:
		t.grants++
		t.latency.add(e.Took())
		t.wanted, t.wantedFrom = t.asking > 0, e.Time
	case timeline.Busy:
		t.busy++
	default:
		t.unknown++
	}
}

func (t *tally) figures() (figures []Figure) {
	if t.firstAsk.Happened() {
		figures = append(figures, number("grants", "grants", t.grants))
	}
	for _, f := range []Figure{
		number("busy", "acquires answered busy", t.busy),
		number("unknown-acquires", "acquires with an unknown outcome", t.unknown),
		number("rejected-writes", "writes rejected by the store", t.rejectedWrites),
		number("rejected-reads", "reads rejected by the store", t.rejectedReads),
		number("retries", "retries", t.retries),
		number("aborted-transactions", "aborted transactions", t.aborted),
		number("deadlocks", "calls aborted to end a deadlock", t.deadlocks),
		number("stalls", "stalls of the machine", int64(len(t.w.Stalls))),
		millis("downtime", "longest wait for any grant around a fault", t.longest),
	} {
		if f.Value > 0 {
			figures = append(figures, f)
		}
	}
	if t.askedInFault > 0 {
		figures = append(figures, percent("availability", "acquires answered during a fault", t.answeredInFault, t.askedInFault))
	}
	if t.grants > 0 {
		figures = append(figures,
			millis("acquire-p50", "median time to a grant", t.latency.quantile(0.5)),
			millis("acquire-p99", "99th percentile time to a grant", t.latency.quantile(0.99)))
	}
	if length := t.lastRelease.Time - t.firstAsk.Time; t.sections > 1 && length > 0 {
		figures = append(figures, Figure{Name: "sections-per-second", Label: "critical sections a second", Value: float64(t.sections) / length.Seconds()})
	}
	return figures
}

// bucketsPerDoubling puts a quantile within about 1% of the truth.
const bucketsPerDoubling = 32

// histogram counts durations in buckets of equal ratio.
type histogram struct {
	buckets [64 * bucketsPerDoubling]int64
	total   int64
}

func (h *histogram) add(d time.Duration) {
	h.buckets[int(math.Log2(float64(max(d, 1)))*bucketsPerDoubling)]++
	h.total++
}

func (h *histogram) quantile(q float64) time.Duration {
	rank, i := int64(math.Ceil(q*float64(h.total))), 0
	for ; rank > h.buckets[i]; i++ {
		rank -= h.buckets[i]
	}
	return timeline.Round(time.Duration(math.Exp2((float64(i) + 0.5) / bucketsPerDoubling)))
}
