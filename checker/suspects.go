package checker

import (
	"slices"
	"time"
)

const (
	// stallLag is how long after its end a stall may still go unrecorded.
	stallLag = 500 * time.Millisecond
	// maxSuspects is plenty: one that no stall excuses is enough.
	maxSuspects = 32
)

// suspects are violations that rest on timing. They are judged at the end,
// because a stall is recorded only after the events that it delayed.
type suspects struct {
	w       *world
	list    []*suspect
	excused bool
}

type suspect struct {
	witness  *Witness
	from, to time.Duration
	margin   time.Duration // stalls that add up to this could explain it
	void     func() bool   // if set, says whether later events have cleared the lock
}

func (s *suspect) stalled(w *world) bool {
	lost := w.Stalls.Within(s.from, s.to)
	return lost > 0 && lost >= s.margin
}

func (s *suspect) cleared() bool { return s.void != nil && s.void() }

// unless lets later events clear the lock of the violation.
func (s *suspect) unless(void func() bool) { s.void = void }

// add notes a violation that shows now, and that stalls since from could explain
// by taking a tenth of the lease or bound at stake.
func (s *suspects) add(from, allowed time.Duration, witness func() *Witness) *suspect {
	return s.addWithin(from, allowed/10, witness)
}

func (s *suspects) addWithin(from, margin time.Duration, witness func() *Witness) *suspect {
	return s.addSuspect(suspect{from: from, to: s.w.Now.Time, margin: margin}, witness)
}

func (s *suspects) addSuspect(next suspect, witness func() *Witness) *suspect {
	if len(s.list) == maxSuspects {
		s.list = slices.DeleteFunc(s.list, (*suspect).cleared)
	}
	if next.stalled(s.w) {
		s.excused = true
	} else if len(s.list) < maxSuspects {
		next.witness = witness()
		s.list = append(s.list, &next)
	}
	return &next
}

// verdict gives the result if there was any suspect.
func (s *suspects) verdict() (r Result, found bool) {
	excused := s.excused
	for _, next := range s.list {
		switch {
		case next.cleared():
		case next.stalled(s.w):
			excused = true
		case next.margin > 0 && s.w.Tick > 2*next.margin:
			r, found = inconclusive("the log's times are in steps of %s, which is too coarse to judge a seeming violation", s.w.Tick), true
		case s.w.Scripted && !s.w.Ended && s.w.Now.Time < next.to+stallLag:
			r, found = inconclusive("the history breaks off too soon after a seeming violation to rule out a stall"), true
		default:
			return refuted(next.witness), true
		}
	}
	if excused {
		return stalledResult(), true
	}
	return r, found
}

func stalledResult() Result {
	return Result{Verdict: Inconclusive, Stalled: true, Reason: "the machine stalled when timing mattered: run it again with less load"}
}
