package hunt

import (
	"slices"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// calm ends a play's faults, and begins its aftermath.
var calm = scenarios.Step{Verb: "await", Args: scenarios.Args{Event: "calm"}}

// aftermath comes after every play, with every client still alive. The lock must
// answer truthfully and come free, and the client that was struck must be none the
// worse: it keeps out while another holds the lock, and then gets it.
func aftermath(faults []placement, caps []locks.Cap) []scenarios.Step {
	struck, other := "a", "b"
	if len(faults) > 0 {
		struck = faults[0].spot.client
	}
	if struck == other {
		other = "a"
	}
	step := func(verb, client string, wait scenarios.Span) scenarios.Step {
		return scenarios.Step{Verb: verb, Args: scenarios.Args{Client: client, Wait: wait}}
	}
	// The other goes first, since the struck client might clear away what it has left behind.
	steps := []scenarios.Step{
		calm,
		step("acquire", other, noWait), step("release", other, ""),
		{Verb: "run", Args: scenarios.Args{Client: other, Until: "granted"}},
		step("acquire", struck, noWait), step("release", struck, ""),
		step("run", other, ""), step("run", struck, ""),
	}
	if !slices.Contains(caps, locks.CapRenews) || !slices.ContainsFunc(faults, placement.meetsRenewal) {
		return steps
	}
	// Renewal must still work. For a TTL after a fault, a loss would be put down to that.
	return append(steps,
		scenarios.Step{Verb: "sleep", Args: scenarios.Args{For: "ttl"}},
		step("acquire", struck, ""), step("acquire", other, "1.3*ttl"), step("release", struck, ""), step("release", other, ""))
}

// meetsRenewal reports whether the fault may strike a renewal, and leave its process alive.
func (p placement) meetsRenewal() bool {
	kills := p.fault.Verb == "kill" && !p.move.alone
	return !kills && slices.Contains(p.play.busy(p.step), p.spot.client)
}
