package main

import (
	"regexp"
	"strings"

	"github.com/lockpick/lockpick/checker/survey"
)

// sign tells a known bug from the same lock's other bugs, by what a finding says.
// An empty pattern matches anything.
type sign struct {
	cause string // a regular expression
	steps string // another, for the steps joined by "; "
}

var (
	// Latency is the only fault, and it begins between calls. In an acquire it meets another bug.
	slowHold = &sign{cause: `^[^,]* was delayed by [^,]*$`}
	// The fault finds a waiter at rest. One "at reply 2" may merely delay a sound grant past its lease.
	silentWaiter = &sign{cause: `(cut off from everything else|\(SIGSTOP\)|closed and refused), during \w+'s acquire`}
	// The holder has time to extend between two wipes. Without that, no version survives them.
	wipesInTurn = &sign{cause: `lost all data.*lost all data`, steps: `wipe: .*; (keep|extend|sleep): .*; wipe: `}
	// These two libraries also believe in an expired session just after a pause.
	serverKilled    = &sign{cause: `n1 was killed`}
	closedInAcquire = &sign{cause: `(closed|reset).*, during \w+'s acquire`}
)

// fits reports whether a finding may be the known bug. With no sign, any may.
func (s *sign) fits(f *survey.Finding) bool {
	return s == nil || regexp.MustCompile(s.cause).MatchString(f.Cause) &&
		regexp.MustCompile(s.steps).MatchString(strings.Join(f.Steps, "; "))
}
