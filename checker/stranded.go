package checker

import (
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// stranded finds a client that cannot get a lock which is free, and which others can get.
// That refutes resilience, and clears the lock of being stuck.
type stranded struct {
	w       *world
	keys    perKey[strandedKey]
	failing map[*owner]*failures
	found   []*failures
}

type strandedKey struct {
	worked *grant // the last that was given promptly, with no fault active
	// Since then, these failed to get the lock while it was free.
	failed  *owner
	several bool
}

// failures are one client's acquires of one key, all in vain and with no fault active.
type failures struct {
	owner      *owner
	key        *key
	calm       mark // when the last fault before them ended
	from, to   mark
	errorsOnly bool   // none was answered busy
	other      *grant // another client's, which shows that the lock works
	proved     bool   // that grant came between two of the failures
}

func (s *stranded) observe(e *event) {
	switch {
	case e.phase == askGranted:
		delete(s.failing, e.owner)
		if !s.w.anyFault.since(e.sent.Time) && e.Time-e.sent.Time < s.w.bound/4 {
			*s.keys.of(e.key) = strandedKey{worked: e.grant}
		}
	case e.phase == askBusy || e.phase == askUnknown:
		if s.w.bound > 0 && !s.w.anyFault.active && inVain(e) {
			s.fail(e)
		} else {
			delete(s.failing, e.owner)
		}
	case e.phase == aside && e.F == history.Exit:
		delete(s.failing, e.owner)
	}
}

// inVain reports whether an acquire was denied for some other reason than a holder.
func inVain(e *event) bool {
	if e.abandoned || e.owner.dead || e.grant.cancelled {
		return false
	}
	held := e.key.heldFor(e.Time) - e.grant.heldBefore
	return e.failedEarly() || !e.key.occupied() && held <= (e.Time-e.sent.Time)/4
}

// failedEarly reports whether an acquire ended in an error, and not by waiting in vain.
func (e *event) failedEarly() bool {
	return e.phase == askUnknown && !e.abandoned && (e.grant.try || e.Time-e.sent.Time < e.grant.wait*9/10)
}

func (s *stranded) fail(e *event) {
	k, calm, bound := s.keys.of(e.key), s.w.anyFault.ended, s.w.bound
	k.failed, k.several = e.owner, k.several || k.failed != nil && k.failed != e.owner
	f := s.failing[e.owner]
	if f == nil || f.key != e.key || f.calm != calm || e.sent.Time-f.to.Time > bound/2 && f.to.Time-f.from.Time < bound {
		f = &failures{owner: e.owner, key: e.key, calm: calm, from: e.sent, errorsOnly: true}
		s.failing[e.owner] = f
	}
	f.to, f.errorsOnly = e.at, f.errorsOnly && e.phase == askUnknown
	other := k.worked
	if f.proved || e.Time <= calm.Time+bound || e.Time-max(f.from.Time, calm.Time) < bound/2 ||
		other == nil || other.owner == e.owner || other.asked.Line < calm.Line {
		return
	}
	// A long acquire that fails after the other's grant is evidence as good as a new one.
	if f.proved = other.granted.Line > f.from.Line; !f.proved && !f.errorsOnly {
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
func (s *stranded) explains(k *key, from, to time.Duration) bool {
	return slices.ContainsFunc(s.confirmed(), func(f *failures) bool { return f.key == k && f.from.Time <= to && f.to.Time >= from })
}
