package checker

import (
	"slices"
	"sort"
	"time"
)

const (
	// stallLag is how long after its end a stall may still go unrecorded.
	stallLag = 500 * time.Millisecond
	// maxSuspects is plenty: one that no stall excuses is enough.
	maxSuspects = 32
)

// stalls are the spells in which the machine stood still, by their ends.
type stalls []stall

type stall struct {
	from, to time.Duration
	before   time.Duration // the length of all earlier ones
}

func (s *stalls) add(end, length time.Duration) {
	next := stall{from: end - max(length, 0), to: end}
	if n := len(*s); n > 0 {
		last := (*s)[n-1]
		next.from, next.before = max(next.from, last.to), last.before+last.to-last.from
	}
	*s = append(*s, next)
}

// within adds up the stalls that reach into a spell.
func (s stalls) within(from, to time.Duration) time.Duration {
	i := sort.Search(len(s), func(i int) bool { return s[i].to >= from })
	j := sort.Search(len(s), func(i int) bool { return s[i].from > to }) - 1
	if j < i {
		return 0
	}
	return s[j].before + s[j].to - s[j].from - s[i].before
}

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
	lost := w.stalls.within(s.from, s.to)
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
	return s.addSuspect(suspect{from: from, to: s.w.now.Time, margin: margin}, witness)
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

// result gives the verdict if there was any suspect.
func (s *suspects) result() (r Result, found bool) {
	excused := s.excused
	for _, next := range s.list {
		switch {
		case next.cleared():
		case next.stalled(s.w):
			excused = true
		case next.margin > 0 && s.w.tick > 2*next.margin:
			r, found = inconclusive("the log's times are in steps of %s, which is too coarse to judge a seeming violation", s.w.tick), true
		case s.w.scripted && !s.w.ended && s.w.now.Time < next.to+stallLag:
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
