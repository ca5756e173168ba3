package hunt

import (
	"slices"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// calm waits for the faults so far to run their course.
var calm = scenarios.Await{Event: scenarios.AwaitCalm}

// warmUp comes before a play, for the client that will be struck. A client library's first calls differ
// from the later ones (it loads its scripts, say), so without it a command would have another number in a new process.
func warmUp(client string) scenarios.Steps {
	return scenarios.Steps{
		scenarios.Acquire{Client: client, Key: warmUpKey}, scenarios.Extend{Client: client}, scenarios.Check{Client: client}, scenarios.Release{Client: client},
	}
}

const warmUpKey = "warm-up"

// aftermath comes after every play, with every client still alive. The lock must
// answer truthfully and come free, and the client that was struck must be none the
// worse: it keeps out while another holds the lock, and then gets it.
func (lk *lock) aftermath(faults []placement) scenarios.Steps {
	struck, other := "a", "b"
	if len(faults) > 0 {
		struck = faults[0].client
	}
	if struck == other {
		other = "a"
	}
	// The other goes first, since the struck client might clear away what it has left behind.
	steps := scenarios.Steps{calm, scenarios.Acquire{Client: other, Wait: noWait}, scenarios.Release{Client: other}}
	if slices.ContainsFunc(faults, placement.meetsRenewal) && slices.Contains(lk.runner.caps(), locks.CapRenews) {
		// Renewal must still work, in the very next hold. For a TTL after a fault, a loss would be put down to that.
		steps = append(steps, scenarios.Sleep{For: "ttl"},
			scenarios.Acquire{Client: struck}, scenarios.Acquire{Client: other, Wait: outlasting},
			scenarios.Release{Client: struck}, scenarios.Release{Client: other})
	}
	return append(append(steps, lk.room.refill(other, struck)...),
		scenarios.Run{Client: other, Until: workloads.Granted},
		scenarios.Acquire{Client: struck, Wait: noWait}, scenarios.Release{Client: struck},
		scenarios.Run{Client: other}, scenarios.Run{Client: struck})
}

// meetsRenewal reports whether the fault strikes a holder that is left to its renewals, and leaves its process alive.
func (p placement) meetsRenewal() bool {
	kills := p.variant.class == nemesis.CrashClass && !p.variant.onServer()
	return !kills && p.call == "" && p.own == holding && p.rival == nothing
}

// warmedUp returns how many of the first steps are warm-ups.
func warmedUp(steps scenarios.Steps) (n int) {
	for ; n < len(steps); n += len(warmUp("")) {
		if acquire, _ := steps[n].(scenarios.Acquire); acquire.Key != warmUpKey {
			break
		}
	}
	return min(n, len(steps))
}
