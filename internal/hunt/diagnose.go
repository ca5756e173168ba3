package hunt

import (
	"fmt"
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
)

// diagnosis says what is wrong with a lock, and what commonly mends that.
type diagnosis struct {
	property checker.Property
	fits     func(c cause) bool // nil fits any cause
	title    string
	remedy   string // With none, it is the property's own.
}

func within(call history.Func) func(cause) bool {
	return func(c cause) bool { return c.kind != "" && c.call == call }
}

func breaking(what string) func(cause) bool { return func(c cause) bool { return c.breaks == what } }

// diagnoses is searched from the top.
var diagnoses = []diagnosis{
	{checker.Exclusion, func(c cause) bool { return c.crowded && c.kind == "" }, "the lock lets in more holders than it has room for, with no fault",
		"Keep an entry and an expiry for each holder. Count them and add yours in one atomic step, and let a release or an expiry remove only one."},
	{checker.Exclusion, func(c cause) bool {
		return c.crowded && c.call == history.Acquire && c.breaks != "clock" && c.breaks != "amnesia"
	},
		"an acquire that meets a fault lets in one holder too many",
		"Look at the holders and add yours in one atomic step, and count the lease from when the request was sent."},
	{checker.Recovery, func(c cause) bool { return c.crowded }, "the lock, or a part of it, never comes back",
		"Give each holder an expiry of its own, which the others' calls do not move. After an error, remove what the request may have made."},
	{checker.Exclusion, breaking("clock"), "a wrong clock lets a second holder in",
		"Let the server time the lease, and count it down on a monotonic clock. Where the server's clock can jump, have the store check a fencing token."},
	{checker.Exclusion, breaking("amnesia"), "a server that loses its data lets a second holder in",
		"Keep a node out for a TTL after it restarts empty, or set the key again on each extend. Have the store check a fencing token."},
	{checker.Exclusion, func(c cause) bool { return c.stale }, "an old handle lets a second holder in",
		"Give each grant a value of its own, and compare that in the same atomic step as the release or the extend."},
	{checker.Exclusion, func(c cause) bool { return c.kind == "" }, "two clients hold the lock at once, with no fault",
		"Take the lock in one atomic step that fails while another has it, on a majority if there are several nodes. Count the lease as the server does."},
	{checker.Exclusion, within(history.Acquire), "an acquire that meets a fault leaves two holders",
		"Take only a definite yes from a majority for a grant, count the lease from when the request was sent, and after a wait or a new session " +
			"make sure that your entry is still there. When you clean up, remove only your own."},
	{checker.Exclusion, within(history.Extend), "an extend that meets a fault leaves two holders",
		"Move the deadline only after a definite yes from a majority, and count it from when the request was sent. An extend must never take or free a key."},
	{checker.Exclusion, within(history.Release), "a release that meets a fault frees another's lock",
		"Compare the owner and release in one atomic step, since the request may arrive late, or twice."},
	{checker.Exclusion, nil, "a holder goes on believing in a lock that it has lost",
		"Keep a deadline of your own, counted from the sending of the last renewal that succeeded, and stop holding when it passes."},
	{checker.Recovery, within(history.Acquire), "an acquire that meets a fault leaves the lock taken for good",
		"Give the lock its expiry in the same atomic step that takes it. After an error, remove what the request may have made, and keep trying until that is sure."},
	{checker.Recovery, within(history.Release), "a release that meets a fault leaves the lock taken for good",
		"Stop renewing before you send the release. If it fails, try again, or end the session or the connection that has the lock."},
	{checker.Recovery, func(c cause) bool { return c.kind == "" }, "the lock stays taken after its release",
		"Release with the command that really frees the lock, on the connection that took it, and stop whatever renews it."},
	{checker.Recovery, nil, "the lock is never freed once its holder is gone",
		"Give the lock an expiry, or tie it to a session, and let only its holder renew that."},
	{checker.Resilience, breaking("latency"), "renewals fall behind under a steady latency",
		"Renew to a whole TTL from now, and time each renewal from the sending of the last."},
	{checker.Resilience, nil, "a mild fault costs the lease, or leaves a client broken", ""},
	{checker.OwnerRelease, nil, "a former holder frees or extends its successor's lock", ""},
	{checker.Truthful, nil, "the lock answers busy though it is free",
		"When a request is sent again, recognise your own value in the lock. Clean up after an attempt that failed."},
	{checker.Retention, nil, "a healthy holder loses the lock within its lease", ""},
	{checker.TokenOrder, nil, "fencing tokens do not rise", ""},
	{checker.Reentrancy, nil, "nested holds are counted wrongly", ""},
	{checker.Fairness, nil, "waiters are served out of turn", ""},
	{checker.Try, nil, "a try waits for the holder", ""},
}

func diagnose(kind survey.Kind, why cause) (title, remedy string) {
	if why.invariant != "" {
		return fmt.Sprintf(appDiagnoses[why.takes].title, why.invariant), appDiagnoses[why.takes].remedy
	}
	found := diagnosis{title: "data is lost although the lock was held"}
	if kind == survey.Limit {
		found.title = "a write comes late after its check"
	}
	if i := slices.IndexFunc(diagnoses, func(d diagnosis) bool { return d.property == why.property && (d.fits == nil || d.fits(why)) }); i >= 0 {
		found = diagnoses[i]
	}
	if found.remedy == "" {
		return found.title, why.property.Remedy()
	}
	return found.title, found.remedy
}
