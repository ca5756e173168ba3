package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// role says how the events of a Func fit together.
type role uint8

const (
	unknownFunc role = iota
	lockCall
	otherCall // on the store, or a whole operation
	aboutAcquire
	record // a key's record in the store
	aboutRun
)

func roleOf(f Func) role {
	switch f {
	case Acquire, Check, Extend, Release:
		return lockCall
	case Read, Write, Apply, Commit, Borrow, Return, Purchase, Job, Fetch, Query, Report, Term:
		return otherCall
	case Queued, Cancel:
		return aboutAcquire
	case Setup, Final:
		return record
	case Start, Init, Exit, Step, Stall, End, Fault, Heal, Serving, Command, Unread:
		return aboutRun
	}
	return unknownFunc
}

func (r role) isCall() bool { return r == lockCall || r == otherCall }
func (r role) hasKey() bool { return r != unknownFunc && r != aboutRun }

// No real lease is shorter than this, so a smaller number is in some other unit.
const shortestLease = time.Millisecond

// convertedLog refuses whatever the checker would skip or misread in a history that
// Lockpick did not write, since a verdict on part of a log would pass for one on all of it.
type convertedLog struct {
	pace   paceCheck
	fields fieldCheck
	calls  *callCheck
	room   roomCheck
}

func newConvertedLog(times *timebase) *convertedLog {
	return &convertedLog{
		pace:   paceCheck{times: times},
		fields: fieldCheck{remembered: map[fieldName]*field{}},
		calls:  newCallCheck(),
		room:   roomCheck{shared: map[string]bool{}},
	}
}

// admit takes the next event, whose fields have been checked.
func (c *convertedLog) admit(e *Event) error {
	role := roleOf(e.F)
	if err := checkAlone(e, role); err != nil {
		return err
	}
	if err := tidyValue(e); err != nil {
		return err
	}
	if err := c.room.admit(e); err != nil {
		return err
	}
	switch {
	case !role.isCall():
		return c.calls.aside(e)
	case e.Type == Invoke:
		return c.calls.invoke(e)
	}
	sent, err := c.calls.answer(e)
	if err != nil || role != lockCall {
		return err
	}
	if e.F == Acquire {
		if err := c.pace.acquired(e.Time - sent.time); err != nil {
			return err
		}
	}
	return checkOutcome(e, sent)
}

// checkAlone finds what is wrong with an event whatever came before it.
func checkAlone(e *Event, role role) error {
	switch {
	case role == unknownFunc:
		return fmt.Errorf(`unknown "f" %.40q: write acquire, check, extend or release, or leave the event out%s`, e.F, funcWords.hint(string(e.F)))
	case e.F == Start:
		return errors.New(`"start" is only for the first event of a run of Lockpick's: leave it out, or write "init" for a client that starts`)
	case role.hasKey() && e.Key == "":
		return fmt.Errorf(`the %s has no "key": name the lock on every event, or separate locks would be judged as one`, e.F)
	case !role.isCall() && e.F != Fault && e.F != Command && e.Type == Fail:
		return fmt.Errorf(`%q is no call, so it cannot fail: give it the "type" info if it happened, or else leave it out`, e.F)
	case e.F == Write && e.Type == OK && e.Value.Version == 0 && !e.Value.Pending:
		return errors.New(`the write has no "value.version", by which writes are judged: add the version stored, from 1, or log a check of the lock in its place`)
	}
	return nil
}

// tidyValue checks the lengths of time and the caps, and brings them into range.
func tidyValue(e *Event) error {
	v := &e.Value
	if v.Wait < 0 {
		return fmt.Errorf(`"value.wait" is %d: write how many nanoseconds the acquire may wait, or 0 for a try`, v.Wait)
	}
	v.Wait, v.TTL, v.Bound = min(v.Wait, maxLength), min(v.TTL, maxLength), min(v.Bound, maxLength)
	if e.F != Init {
		return nil
	}
	for _, length := range []struct {
		name string
		time.Duration
	}{{"ttl", v.TTL}, {"bound", v.Bound}} {
		if length.Duration != 0 && length.Duration < shortestLease {
			return fmt.Errorf(`"value.%s" is %v: write nanoseconds, such as 30000000000 for 30 s`, length.name, length.Duration)
		}
	}
	for i, name := range v.Caps {
		v.Caps[i] = strings.ToLower(name)
		if word := capWords.meant(name); word != "" && word != v.Caps[i] {
			return fmt.Errorf("unknown cap %q%s", name, capWords.hint(name))
		}
	}
	return nil
}

// These parts of an error's text say that no answer came from the lock.
var (
	brokenWords  = []string{"connection", "econn", "broken pipe", "eof", "i/o", "socket", "network", "unreachable", "unavailable", "no route", "no such host"}
	timeoutWords = []string{"timeout", "timed out", "timedout", "deadline", "cancel"}
)

// checkOutcome refuses an answer that its own error belies. A timeout that is
// logged as a fail would count as the lock keeping a rival out.
func checkOutcome(e *Event, sent openCall) error {
	if e.Error == "" || e.Type == Info {
		return nil
	}
	text := strings.ToLower(e.Error)
	says := func(word string) bool {
		return strings.Contains(text, word) && !strings.Contains(strings.ToLower(e.Key), word)
	}
	waitedOut := e.Type == Fail && sent.waits
	if !slices.ContainsFunc(brokenWords, says) && (waitedOut || !slices.ContainsFunc(timeoutWords, says)) {
		return nil
	}
	meaning := "succeeded"
	if e.Type == Fail && e.F == Acquire {
		meaning = "found the lock busy"
	} else if e.Type == Fail {
		meaning = "found the lock lost"
	}
	return fmt.Errorf(`%q says that the %s %s, but its "error" is %.80q: write the "type" info if the lock gave no answer, or else leave the "error" out`,
		e.Type, e.F, meaning, e.Error)
}
