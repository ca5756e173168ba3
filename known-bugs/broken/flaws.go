package main

import "strings"

// Each flaw is one slip in the sound lock of lock.go. Copy nothing from here.

type flaw string

const (
	// After an error, an acquire removes the key that it may have set, without
	// asking whose it is. One broken call by a waiter frees the lock under a
	// healthy holder, which still trusts its lease. Breaks exclusion.
	blindCleanup flaw = "blind-cleanup"

	// The acquire script sets the expiry whether or not it took the key. Waiters
	// keep a crashed holder's key alive for as long as they ask. Breaks recovery.
	waiterRenews flaw = "waiter-renews"

	// An extend that finds the key gone sets it again, and reports success. A
	// rival may have come and gone while the holder was paused. Breaks exclusion.
	extendRetakes flaw = "extend-retakes"

	// The watchdog takes anything but a refusal for a renewal. A holder that is
	// cut off for a TTL goes on believing in its lease. Breaks exclusion.
	errorRenews flaw = "error-renews"

	// Release returns on an error before it stops the watchdog. If the request
	// never arrived, the key is renewed for ever. Breaks recovery.
	watchdogLeak flaw = "watchdog-leak"

	// An acquire waits five seconds for its reply, and takes a timeout for a yes,
	// since the key "must have been set by then". Breaks exclusion.
	timeoutGrants flaw = "timeout-grants"

	// The watchdog ends at its first error, so one lost message costs the lease.
	// This flaw and the next three break only resilience.
	watchdogQuits flaw = "watchdog-quits"

	// The watchdog tries three times without a pause, and then ends. That gets
	// over a lost message, but not over the shortest outage.
	watchdogHurries flaw = "watchdog-hurries"

	// Each renewal moves the lease's end by one period, but the next period begins
	// only at the reply. Under a steady latency the lease falls behind.
	watchdogDrifts flaw = "watchdog-drifts"

	// The connection is made once. After it breaks, every call of that process fails.
	dialsOnce flaw = "dials-once"
)

var flaws = []flaw{
	blindCleanup, waiterRenews, extendRetakes, errorRenews, watchdogLeak,
	timeoutGrants, watchdogQuits, watchdogHurries, watchdogDrifts, dialsOnce,
}

// needsWatchdog tells whether the flaw is in background renewal.
func (f flaw) needsWatchdog() bool {
	return f == errorRenews || strings.HasPrefix(string(f), "watchdog-")
}
