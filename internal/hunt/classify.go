package hunt

import (
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// excuseOf finds out whether the lock is to blame for a trial's lost data.
func excuseOf(t *trial, caps []locks.Cap) (excuse, error) {
	// Nothing excuses a lock that had two holders, or that does the writing itself.
	if !slices.ContainsFunc(t.broken(), checker.Property.OfTheStore) || t.refutes(checker.Exclusion) || slices.Contains(caps, locks.CapStore) {
		return noExcuse, nil
	}
	return folder.ReadHistory(t.dir, readExcuse)
}

func (t *trial) refutes(p checker.Property) bool {
	return t.report.Properties[p].Verdict == checker.Refuted
}

// broken returns the promises that the trial refutes, the nearest cause first.
func (t *trial) broken() []checker.Property {
	return slices.DeleteFunc(checker.Promises(), func(p checker.Property) bool { return !t.refutes(p) })
}

// shown returns the gravest kind of finding in a trial, and the properties that make it so.
// With no properties, there is none.
func (t *trial) shown() (survey.Kind, []checker.Property) {
	bugs := t.broken()
	if t.excuse != noExcuse {
		bugs = slices.DeleteFunc(bugs, checker.Property.OfTheStore)
	}
	switch {
	case len(bugs) > 0:
		return survey.Bug, bugs
	case t.excuse == lateByAFault:
		return survey.Limit, t.broken()
	case t.excuse == noExcuse && t.refutes(checker.Resilience):
		return survey.Weakness, []checker.Property{checker.Resilience}
	}
	return "", nil
}

// stalled reports whether the trial looked like a bug that a stall could explain.
func (t *trial) stalled() bool {
	return t.excuse == lateByStall || slices.ContainsFunc(checker.Properties(), func(p checker.Property) bool { return t.report.Properties[p].Stalled })
}

// harmless reports whether the trial gives no cause to think that a client is the worse for it. A late write does a client no harm.
func (t *trial) harmless() bool {
	kind, _ := t.shown()
	return kind != survey.Bug && !t.refutes(checker.Resilience) && !t.report.Properties[checker.Resilience].Stalled
}

// conclusive reports whether every fault bit, every step fired, and no stall left a property undecided.
func (t *trial) conclusive() bool {
	return len(t.report.Doubts) == 0 && !t.stalled() && (!t.report.Application || t.report.Worked || t.outlastedTheLease())
}

// outlastedTheLease reports whether an application had an operation after any lease that the fault left had ended.
// If none was ok even then, the one that was struck has probably taken effect, and sold the last item.
func (t *trial) outlastedTheLease() bool {
	return slices.ContainsFunc(t.scenario.Steps, func(step scenarios.Step) bool { return step == scenarios.Sleep{For: pastTheLease} })
}

// metNothing reports whether all went well, but the trial's one fault found no traffic and no connection to strike.
func (t *trial) metNothing() bool {
	kind, _ := t.shown()
	return kind == "" && t.report.Misses == 1 && len(t.report.Doubts) == 1
}
