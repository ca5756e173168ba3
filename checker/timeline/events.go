package timeline

import (
	"cmp"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// Moment is a place in a history. The zero Moment is "never".
type Moment struct {
	Line int64
	Time time.Duration
}

// At returns the moment itself, and so that of any event which embeds one.
func (m Moment) At() Moment { return m }

// Happened reports whether the moment is in the history.
func (m Moment) Happened() bool { return m.Line > 0 }

// Compare orders moments by time, and those that share a time by line.
func (m Moment) Compare(o Moment) int {
	return cmp.Or(cmp.Compare(m.Time, o.Time), cmp.Compare(m.Line, o.Line))
}

// Event is what one line of a history means. It is a *Call, a *Command, a *Fault or one of the types
// below. A line that only adds to an earlier event, as a heal does, is a bare Moment.
type Event interface{ At() Moment }

type (
	// Start opens a run of a scenario with so many steps.
	Start struct {
		Moment
		Steps int
	}
	// Step is a step of the scenario. With an Error, it did not fire.
	Step struct {
		Moment
		Number      int
		Text, Error string
	}
	// End closes a run. With an Error, the harness failed or was interrupted.
	End struct {
		Moment
		Error string
	}
	// Init says that a client is ready. Clients with the same Host share a process.
	Init struct {
		Moment
		Client, Host string
		Caps         []string
		TTL          time.Duration
	}
	// Exit says that a client was killed.
	Exit struct {
		Cutoff
		Owner *Owner
		Key   string // a converted log may name one
	}
	// Cutoff lists, in no order, what was open when a client or the whole history ended.
	Cutoff struct {
		Moment
		Calls  []*Call
		Grants []*Grant
	}
	// Cancel says that the runner asked a client to give up an acquire.
	Cancel struct {
		Moment
		Client string
	}
	// Audit is a key's record in the store, before the run or, if Final, after it.
	Audit struct {
		Moment
		Key                 *Key
		Final               bool
		N, Version, Effects int64
	}
	// Operation is the beginning or the end of an application's operation. A client has one at a time.
	Operation struct {
		Moment
		Client  string
		Outcome history.Type // Invoke at its beginning
		Text    string       // the request or the command, and at its end the answer
	}
	// Invariant is what one of an application's invariants gave, after the run.
	Invariant struct {
		Moment
		Name, Server, Query, Result string
		Holds                       bool
	}
	// Stall says that the machine stood still for so long, up to this moment.
	Stall struct {
		Moment
		Length time.Duration
	}
	// Miss says that a fault was not seen to bite.
	Miss struct {
		Moment
		Fault *Fault
	}
	// Orphan is an answer that has no invoke. Its owner and key have only their names.
	Orphan struct{ *Call }
	// Unknown is a line that a newer version wrote.
	Unknown struct {
		Moment
		F history.Func
	}
)
