package checker

import (
	"slices"

	"github.com/lockpick/lockpick/checker/timeline"
)

// demand is a condition that several properties put on their verdict.
type demand uint8

const (
	needsLock       demand = 1 << iota // unsupported for a lock that claims no exclusion
	needsContention                    // not upheld unless clients competed for a key
)

type property struct {
	name    Property
	start   func(*world) judge
	rank    int // of several that are refuted, the lowest says most about the cause
	demands demand
	cap     string // that the lock must declare
	meaning string
	remedy  string
}

const guardTheStore = "Have the store refuse a stale writer: by a fencing token that reads raise too, " +
	"by a version that each write must match, or by applying each effect only once."

// properties is in the order in which reports show them.
var properties = []property{
	{Exclusion, newExclusion, 2, needsLock | needsContention, "", "never two holders at once",
		"Remove what let the second holder in, or stop relying on the lock alone. " + guardTheStore},
	{Isolation, newIsolation, 11, needsContention, "", "nobody else writes between a holder's read and its write",
		"The lock did not cover the whole read and write. Commit before releasing. " + guardTheStore},
	{Data, newData, 10, needsContention, "", "nothing oversold, lost or done twice",
		guardTheStore},
	{Linearizable, newLinearizable, 12, needsContention, "", "whole operations look as if they ran one at a time",
		guardTheStore},
	{TokenOrder, newTokenOrder, 4, needsLock | needsContention, timeline.CapToken, "fencing tokens only go up",
		"Draw the token in the same atomic step as the grant, from a counter that outlives a restart or a failover."},
	{OwnerRelease, newOwnerRelease, 1, needsLock | needsContention, "", "a former holder cannot free its successor's lock",
		"Compare the owner and release, or extend, in one atomic step."},
	{Truthful, newTruthful, 5, needsLock | needsContention, "", "a free lock never answers busy",
		"Answer busy only when another holder is certain, and clean up after an attempt that failed."},
	{Recovery, newRecovery, 6, needsLock, "", "the lock can be had again in time",
		"Give the lock its expiry, or tie it to a session, in the same atomic step that takes it."},
	{Retention, newRetention, 7, needsLock | needsContention, "", "a healthy holder keeps the lock for its lease",
		"Count the lease from when the request was sent, and confirm an extension only once it has taken effect."},
	{Resilience, newResilience, 13, needsLock, "", "a mild fault costs no lease, and no client stays broken",
		"After an error, reconnect and try again: renew until the lease really ends, and put a deadline on every call."},
	{Reentrancy, newReentrancy, 3, needsLock | needsContention, timeline.CapReentrant, "a holder can enter again, and its last release frees the lock",
		"Count an owner's holds, and free the lock only with the last release."},
	{Fairness, newFairness, 8, needsLock | needsContention, timeline.CapFair, "waiters are served in the order they came",
		"Grant the lock in the order of the queue, or do not declare it fair."},
	{Try, newTry, 9, needsLock | needsContention, timeline.CapTry, "a try answers without waiting for the holder",
		"Answer a try at once, without waiting for the holder."},
}

// Properties returns every property, in the order in which reports show them.
func Properties() []Property {
	names := make([]Property, len(properties))
	for i, p := range properties {
		names[i] = p.name
	}
	return names
}

// Promises returns the properties that a lock must keep, with the one first that says most about why it did not.
func Promises() []Property {
	promises := slices.DeleteFunc(Properties(), Property.IsWeakness)
	slices.SortStableFunc(promises, func(a, b Property) int { return a.row().rank - b.row().rank })
	return promises
}

func (p Property) row() property {
	if i := slices.IndexFunc(properties, func(row property) bool { return row.name == p }); i >= 0 {
		return properties[i]
	}
	return property{}
}

// Meaning says in a few plain words what the property promises.
func (p Property) Meaning() string { return p.row().meaning }

// Remedy gives the usual cure for a lock that does not keep the property.
func (p Property) Remedy() string { return p.row().remedy }

// OfTheStore reports whether the property is about the data, whatever the lock does.
func (p Property) OfTheStore() bool { return p.row().demands&needsLock == 0 }

// IsWeakness reports whether the property, when refuted, leaves the lock's promises unbroken.
func (p Property) IsWeakness() bool { return p == Resilience }
