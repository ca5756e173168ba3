package checker

import (
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

// stranded finds a client that cannot get a lock which is free, and which others can get.
// That refutes resilience, and clears the lock of being stuck.
type stranded struct {
	w       *world
	keys    perKey[strandedKey]
	failing map[*timeline.Owner]*failures
	found   []*failures
}

type strandedKey struct {
	worked *timeline.Grant // the last that was given promptly, with no fault active
	beside int             // how many held the lock then
	// Since that grant, failed is the last client that could not get the free lock, and several says that it was not the only one.
	failed  *timeline.Owner
	several bool
}

// failures are one client's acquires of one key, all in vain and with no fault active.
type failures struct {
	owner      *timeline.Owner
	key        *timeline.Key
	calm       timeline.Moment // when the last fault before these acquires ended
	from, to   timeline.Moment
	errorsOnly bool            // none was answered busy
	other      *timeline.Grant // a grant to another client, which shows that the lock works
	proved     bool            // the other grant came between two of the failures
}

func (s *stranded) observe(e *timeline.Call) {
	switch e.Phase {
	case timeline.Granted:
		delete(s.failing, e.Owner)
		if !s.w.AnyFault.Since(e.Sent.Time) && e.Took() < s.w.Bound/4 {
			*s.keys.of(e.Key) = strandedKey{worked: e.Grant, beside: e.Key.Holders()}
		}
	case timeline.Busy, timeline.AcquireUnknown:
		if s.w.Bound > 0 && !s.w.AnyFault.Active && inVain(e) {
			s.fail(e)
		} else {
			delete(s.failing, e.Owner)
		}
	}
}

func (s *stranded) notice(e timeline.Event) {
	if exit, ok := e.(timeline.Exit); ok {
		delete(s.failing, exit.Owner)
	}
}

// inVain reports whether an acquire was denied for some other reason than a holder.
func inVain(e *timeline.Call) bool {
	if e.Abandoned || e.Owner.Dead || e.Grant.Cancelled {
		return false
	}
	return e.FailedEarly() || e.Key.Vacant() && !e.Key.Full(e.Grant.Whole) && e.HeldMeanwhile() <= e.Took()/4
}

func (s *stranded) fail(e *timeline.Call) {
	k, calm, bound := s.keys.of(e.Key), s.w.AnyFault.Ended, s.w.Bound
	k.failed, k.several = e.Owner, k.several || k.failed != nil && k.failed != e.Owner
	f := s.failing[e.Owner]
	if f == nil || f.key != e.Key || f.calm != calm || e.Sent.Time-f.to.Time > bound/2 && f.to.Time-f.from.Time < bound {
		f = &failures{owner: e.Owner, key: e.Key, calm: calm, from: e.Sent, errorsOnly: true}
		s.failing[e.Owner] = f
	}
	f.to, f.errorsOnly = e.Moment, f.errorsOnly && e.Phase == timeline.AcquireUnknown
	other := k.worked
	if f.proved || e.Time <= calm.Time+bound || e.Time-max(f.from.Time, calm.Time) < bound/2 ||
		other == nil || other.Owner == e.Owner || other.Asked.Line < calm.Line {
		return
	}
	// A lock that has lost a part still works for one who needs less of it.
	if !f.errorsOnly && !other.Whole && (e.Grant.Whole || k.beside < e.Key.Holders()) {
		return
	}
	// A long acquire that fails after the other's grant is evidence as good as a new one.
	if f.proved = other.Granted.Line > f.from.Line; !f.proved && !f.errorsOnly {
		return
	}
	if f.other == nil && len(s.found) < maxSuspects {
		s.found = append(s.found, f)
	}
	f.other = other
}

// confirmed is called at the end. A grant from before the failures shows that the lock
// works only if no other client has failed since.
func (s *stranded) confirmed() []*failures {
	return slices.DeleteFunc(slices.Clone(s.found), func(f *failures) bool {
		k := s.keys.of(f.key)
		return !f.proved && (!f.errorsOnly || k.worked == f.other && k.several)
	})
}

// explains reports whether the lock worked for others at a time when it seemed to be stuck.
func (s *stranded) explains(k *timeline.Key, from, to time.Duration) bool {
	return slices.ContainsFunc(s.confirmed(), func(f *failures) bool { return f.key == k && f.from.Time <= to && f.to.Time >= from })
}
