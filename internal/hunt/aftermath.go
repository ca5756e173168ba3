package hunt

import (
	"slices"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// calm ends a play's faults, and begins its aftermath.
var calm = scenarios.Await{Event: scenarios.AwaitCalm}

// aftermath comes after every play, with every client still alive. The lock must
// answer truthfully and come free, and the client that was struck must be none the
// worse: it keeps out while another holds the lock, and then gets it.
func aftermath(faults []placement, caps []locks.Cap) scenarios.Steps {
	struck, other := "a", "b"
	if len(faults) > 0 {
		struck = faults[0].position.client
	}
	if struck == other {
		other = "a"
	}
	// The other goes first, since the struck client might clear away what it has left behind.
	steps := scenarios.Steps{
		calm,
		scenarios.Acquire{Client: other, Wait: noWait}, scenarios.Release{Client: other},
		scenarios.Run{Client: other, Until: workloads.Granted},
		scenarios.Acquire{Client: struck, Wait: noWait}, scenarios.Release{Client: struck},
		scenarios.Run{Client: other}, scenarios.Run{Client: struck},
	}
	if !slices.Contains(caps, locks.CapRenews) || !slices.ContainsFunc(faults, placement.meetsRenewal) {
		return steps
	}
	// Renewal must still work. For a TTL after a fault, a loss would be put down to that.
	return append(steps, scenarios.Sleep{For: "ttl"},
		scenarios.Acquire{Client: struck}, scenarios.Acquire{Client: other, Wait: "1.3*ttl"},
		scenarios.Release{Client: struck}, scenarios.Release{Client: other})
}

// meetsRenewal reports whether the fault may strike a renewal, and leave its process alive.
func (p placement) meetsRenewal() bool {
	kills := p.variant.class == nemesis.CrashClass && !p.variant.onServer()
	return !kills && slices.Contains(p.call().busy, p.position.client)
}
