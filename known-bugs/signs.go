package main

import (
	"regexp"

	"github.com/lockpick/lockpick/checker/survey"
)

// sign tells a known bug from the same lock's other bugs. It is a regular expression for a finding's cause.
type sign string

const (
	// Latency is the only fault, and it begins between calls. In an acquire it meets another bug.
	slowHold sign = `^[^,]* was delayed by [^,]*$`
	// The fault finds a waiter at rest. One at a reply may merely delay a sound grant past its lease.
	silentWaiter sign = `(cut off from everything else|\(SIGSTOP\)|closed and refused), during \w+'s acquire`
	wipesInTurn  sign = `lost all data.*lost all data`
	// These two libraries also believe in an expired session just after a pause.
	serverKilled    sign = `n1 was killed`
	closedInAcquire sign = `(closed|reset).*, during \w+'s acquire`
)

// fits reports whether a finding may be the known bug. With no sign, any may.
func (s sign) fits(f *survey.Finding) bool { return regexp.MustCompile(string(s)).MatchString(f.Cause) }
