package hunt

import (
	"slices"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/nemesis"
)

// order is the order of the sweep. A placement belongs to the first row that takes it.
// Within a row the variants take turns, and the seed decides the rest.
var order = []func(p placement) bool{
	// An application's races, which take no fault.
	func(p placement) bool { return p.variant.Length == nemesis.Race },
	// A lost message, an error or a crash on the lock's main path. Most bugs in the field need no more, and the trials are quick.
	// A try belongs here too, since only there does a request that loses to its own key show.
	func(p placement) bool {
		return p.after == nil && (p.plain() || p.try && p.rival == nothing) && p.variant.Length == nemesis.Instant && !p.variant.unusual
	},
	// An outage in mid-acquire, after which a client may go on with what its old session had. Few trials can strike servers, so it leads those.
	func(p placement) bool {
		return p.variant.Length == nemesis.Outage && p.after == nil && p.plain() && p.call == history.Acquire
	},
	// The textbook cases: a holder that is cut off or paused, a first holder with few votes, a renewal that meets a hiccup.
	func(p placement) bool {
		return p.plain() && p.sibling == nothing && (p.message == nil || p.variant.Where == nemesis.AtRenewal)
	},
	// Faults that last until the client gives up. They may take seconds, and so must not come last.
	func(p placement) bool { return p.variant.Length == nemesis.UntilAnswered },
	// Every other fault on the main path.
	func(p placement) bool { return p.after == nil && p.plain() && !p.variant.unusual },
	// A second fault, at a command with which the client answers the first.
	func(p placement) bool { return p.after != nil },
	// Slow faults on the side paths: polls, stale handles, overdue holders, shared processes.
	func(p placement) bool { return p.variant.Length != nemesis.Instant },
	// Quick ones there, and the rarer errors.
	func(placement) bool { return true },
}

func rowOf(p placement) int {
	return slices.IndexFunc(order, func(takes func(placement) bool) bool { return takes(p) })
}
