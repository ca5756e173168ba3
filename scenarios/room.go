package scenarios

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/workloads"
)

// Permits is the parameter that says how many may hold a semaphore.
const Permits = "permits"

// usualWorkload returns the workload that shows what a lock with these caps is for.
func usualWorkload(caps []locks.Cap, storage string) *workloads.Workload {
	switch {
	case slices.Contains(caps, locks.CapShared):
		return workloads.Reports
	case !slices.Contains(caps, locks.CapCounting):
		return workloads.All[0]
	case slices.Contains(caps, locks.CapStore) || cmp.Or(storage, InMemory) != InMemory:
		return workloads.Lookup
	}
	return workloads.Pool
}

// For returns the plan for a driver whose caps have become known.
func (p *Plan) For(caps []locks.Cap) *Plan {
	if !p.anyWorkload {
		return p
	}
	fitted, s := *p, *p.Scenario
	fitted.Scenario, fitted.WorkloadKind = &s, usualWorkload(caps, p.Storage)
	s.Workload = fitted.WorkloadKind.Name
	return &fitted
}

// checkRoom refuses readers and permits that the lock does not have.
func (p *Plan) checkRoom(caps []locks.Cap) error {
	lock := cmp.Or(p.Lock, "the driver")
	for i, step := range p.Steps.Flat() {
		if ModeOf(step) == locks.Shared && !slices.Contains(caps, locks.CapShared) {
			line := 0
			if i < len(p.stepLines) {
				line = p.stepLines[i]
			}
			return &InputError{p.source, line, fmt.Errorf("the mode shared needs a read-write lock, and %s does not declare the cap `shared`", lock)}
		}
	}
	if p.Params[Permits] != "" && p.Settings.Permits > 1 && !slices.Contains(caps, locks.CapCounting) {
		return p.Wrong("params."+Permits, fmt.Errorf("%d permits need a semaphore, and %s does not declare the cap `counting`", p.Settings.Permits, lock))
	}
	return nil
}

// ModeOf returns the mode that a step names, if any.
func ModeOf(step Step) locks.Mode {
	switch step := step.(type) {
	case Run:
		return step.Mode
	case Acquire:
		return step.Mode
	case Load:
		return step.Mode
	}
	return ""
}
