package hunt

import (
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/nemesis"
)

// need is what it takes for an application to break an invariant, the least first.
type need int

const (
	noFault need = iota
	lostMessage
	crash
	pausePastTheLease
	wrongClock
)

func (n need) String() string {
	return [...]string{"no fault", "a lost message", "a crash", "a pause past the lease", "a wrong clock"}[n]
}

// needOf goes by what a fault really did: a message that was held for less than the lease is only ordinary slowness.
func needOf(f *timeline.Fault, ttl time.Duration) need {
	switch class := nemesis.Class(f.Class); {
	case class == nemesis.ClockClass:
		return wrongClock
	case class == nemesis.CrashClass || class == nemesis.AmnesiaClass:
		return crash
	case f.ClosesConnections():
		return lostMessage
	case f.Healed.Time-f.Began.Time < ttl*4/5:
		return noFault
	}
	return pausePastTheLease
}

// appDiagnoses is by need.
var appDiagnoses = [...]diagnosis{
	noFault: {title: "two operations at once break %q, with no fault",
		remedy: "Make the check and the write one step: a conditional UPDATE, a unique key, or SELECT … FOR UPDATE. With a lock, read only once you have it, and commit before you release it."},
	lostMessage: {title: "a lost message breaks %q",
		remedy: "An error does not say that a command was not applied. Put an effect and its marker in one transaction, and retry only what has a unique key of its own."},
	crash: {title: "a crash breaks %q",
		remedy: "Put an effect and its marker in one transaction, or give the effect a unique key, so that doing it again changes nothing."},
	pausePastTheLease: {title: "a pause past the lease breaks %q",
		remedy: "No lease can stop a client that stalls before its write. Make the write conditional, on the value or the version that was read, or on a fencing token."},
	wrongClock: {title: "a wrong clock breaks %q", remedy: checker.Data.Remedy()},
}
