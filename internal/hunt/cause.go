package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/nemesis"
)

// cause is how the first fault of a trial met the lock. With no kind, there was none.
type cause struct {
	property checker.Property
	kind     string       // of the fault
	breaks   string       // what the fault breaks, if that is more than the delivery of messages and the running of processes
	call     history.Func // on the lock, that the struck client was in; empty for a holder between calls
	command  string       // at which it struck, if at any
	stale    bool         // A grant was used after its release, or after a rival had taken over.
	intruder bool         // The struck client is the one that was let in second.
	crowded  bool         // The lock is one that several may hold.
	waiter   bool         // It was waiting quietly behind a holder, and was later granted a lock that it did not have.
	// An application's cause is the invariant that it breaks, and what that takes.
	invariant string
	takes     need
	story     string // of all the faults
}

// like reports whether two causes may be one. They must both break safety, or both liveness. Then a bug
// that needs no fault explains those that had one, and a bug that shows between calls explains those within them.
func (c cause) like(other cause) bool {
	switch {
	case c.invariant != "": // A race can also be run slowly.
		return c.invariant == other.invariant && (c.takes == other.takes || min(c.takes, other.takes) == noFault && max(c.takes, other.takes) == pausePastTheLease)
	case isLiveness(c.property) != isLiveness(other.property):
		return false
	case (c.kind == "") != (other.kind == ""):
		return true
	case c.stale != other.stale || c.breaks != other.breaks || c.waiter != other.waiter:
		return false
	case c.breaks != "" && c.property == other.property: // The lock rests on a clock, or on data, in every call.
		return true
	}
	return c.call == other.call || (c.call == "" || other.call == "") && c.intruder == other.intruder
}

// needs orders causes by how little they take.
func (c cause) needs() int { return min(len(c.kind), 1) + int(c.takes) }

func isLiveness(p checker.Property) bool {
	return slices.Contains([]checker.Property{checker.Recovery, checker.Truthful, checker.Try, checker.Fairness, checker.Resilience}, p)
}

func (c cause) String() string {
	switch {
	case c.kind == "":
		return "with no fault"
	case c.invariant != "":
		return "with " + c.takes.String() + ": " + c.story
	}
	return "after " + c.story
}

// learntCommand is a command of one kind of call, in a play with no fault.
type learntCommand struct {
	call        history.Func
	name, shape string // one of the two
}

// learn notes a command, and which follows it.
func (l *outcomes) learn(at position) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at.message != nil {
		byName := learntCommand{call: at.call, name: at.message.Command}
		l.commands[learntCommand{call: at.call, shape: at.command}] = at.next
		if at.next != at.message.Command && !at.again {
			l.commands[byName] = cmp.Or(l.commands[byName], at.next)
		}
	}
}

// learnt reports whether a call sends such a command with no fault.
func (l *outcomes) learnt(at position) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, ok := l.commands[learntCommand{call: at.call, shape: at.command}]
	return ok
}

// causeOf reads from a trial's history why a property was refuted.
func (l *outcomes) causeOf(t *trial, p checker.Property) cause {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := &causeReader{
		cause:   cause{property: p, stale: t.refutes(checker.OwnerRelease), crowded: !t.report.Room.Mutex()},
		witness: t.report.Properties[p].Witness,
		learnt:  l.commands, calls: map[string]history.Func{}, holds: map[string]int{}, commands: map[int64]*timeline.Command{},
	}
	// The checker has just read the history whole, so there are no errors to come.
	_, _ = folder.ReadHistory(t.dir, func(reader *history.Reader) (struct{}, error) {
		return struct{}{}, timeline.New().Read(reader, r.observe)
	})
	var stories []string
	for _, story := range r.stories {
		stories = append(stories, story())
	}
	if r.story = strings.Join(slices.Compact(stories), ", and "); t.report.Application {
		r.invariant = r.witness.Key
		for _, f := range r.faults {
			r.takes = max(r.takes, needOf(f, r.ttl))
		}
	}
	return r.cause
}

type causeReader struct {
	cause
	witness  *checker.Witness
	learnt   map[learntCommand]string
	calls    map[string]history.Func // that each client is in
	holds    map[string]int          // by client
	commands map[int64]*timeline.Command
	stories  []func() string // They are told at the end, once the replies are known.
	faults   []*timeline.Fault
	ttl      time.Duration
}

func (r *causeReader) observe(e timeline.Event) {
	if e.At().Time > r.witness.To {
		return // What came later cannot be the cause.
	}
	switch e := e.(type) {
	case *timeline.Command:
		r.commands[e.Seq] = e
	case *timeline.Call:
		r.follow(e)
	case timeline.Cancel:
		if r.kind != "" {
			story := fmt.Sprintf("%s cancelled its %s", e.Client, cmp.Or(r.calls[e.Client], history.Acquire))
			r.stories = append(r.stories, func() string { return story })
		}
	case *timeline.Fault:
		r.faults = append(r.faults, e)
		r.strike(e)
	case timeline.Init:
		r.ttl = e.TTL
	}
}

func (r *causeReader) follow(e *timeline.Call) {
	client := e.Owner.Name
	if e.Grant == nil || e.F == history.Check {
		return
	}
	if delete(r.calls, client); e.Outcome == history.Invoke {
		r.calls[client] = e.F
	}
	switch {
	case e.Phase == timeline.Granted:
		r.holds[client]++
	case e.Outcome == history.Invoke && e.Grant.Forgotten:
		r.stale = r.stale || !isLiveness(r.property)
	case e.Phase == timeline.ReleaseSent:
		r.holds[client]--
	}
}

func (r *causeReader) strike(f *timeline.Fault) {
	command := cmp.Or(r.commands[f.Seq], new(timeline.Command))
	struck := command.Client
	if i := slices.IndexFunc(f.Clients, func(c string) bool { return r.calls[c] != "" }); i >= 0 {
		struck = f.Clients[i]
	} else if len(f.Clients) > 0 {
		struck = f.Clients[0]
	}
	call := r.calls[struck]
	next := r.learnt[learntCommand{call: call, name: f.Command}]
	if r.stories = append(r.stories, func() string { return tell(f, command, struck, call, next) }); r.kind != "" {
		return
	}
	if r.kind, r.call, r.command = f.Kind, call, f.Command; call == "" && struck != "" && r.holds[struck] == 0 {
		r.call = history.Acquire // The fault lies in wait for it.
	}
	if f.Kind == "kill" && len(f.Clients) > 0 && r.call != history.Acquire && isLiveness(r.property) {
		r.call = "" // A dead holder's lock must end, whatever it was doing.
	}
	r.intruder = r.property == checker.Exclusion && len(r.witness.Clients) > 1 && r.witness.Clients[len(r.witness.Clients)-1] == struck
	if r.property == checker.Exclusion && call == history.Acquire && f.Command == "" && !r.intruder {
		for client, holds := range r.holds {
			r.waiter = r.waiter || client != struck && holds > 0
		}
	}
	if class := nemesis.Class(f.Class); class == nemesis.ClockClass || class == nemesis.AmnesiaClass {
		r.breaks = f.Class
	} else if f.Delay > 0 {
		r.breaks = f.Kind
	}
}

// tell words a fault, as in "b's SETNX was applied, and b was killed before its PEXPIRE".
func tell(f *timeline.Fault, command *timeline.Command, struck string, call history.Func, next string) string {
	story := f.Text
	if what, _, between := strings.Cut(story, " at "+command.Node+"'s reply"); between && command.Outcome != history.Fail {
		story = fmt.Sprintf("%s's %s was applied, and %s at its reply", struck, f.Command, what)
		if next != "" {
			story = fmt.Sprintf("%s's %s was applied, and %s before its %s", struck, f.Command, what, next)
		}
	}
	if call != "" {
		story += fmt.Sprintf(", during %s's %s", struck, call)
	}
	return story
}
