// Package nemesis injects faults, and records the evidence that each one bit.
package nemesis

import (
	"context"
	"time"

	"github.com/lockpick/lockpick/internal/cluster/link"
)

// Class groups faults by the assumption that they test.
type Class string

// The classes.
const (
	Network Class = "network"
	Pause   Class = "pause"
	Crash   Class = "crash"
	Clock   Class = "clock"
	Amnesia Class = "amnesia"
)

// Classes lists every class.
var Classes = []Class{Network, Pause, Crash, Clock, Amnesia}

// Survivable lists the classes that a lock is expected to survive.
var Survivable = Classes[:3:3]

// Names that a fault may use beside those of clients and servers.
const (
	Leader   = "leader"
	Follower = "follower"
	Nodes    = "nodes"   // every server
	Clients  = "clients" // every client
	Store    = "store"   // the far end of a client's link to a SQL store
)

// Fault is one fault to inject. Its Kind says which fields apply.
type Fault struct {
	Kind    *Kind
	Targets []string
	From    []string // the far ends of the links meant; none means all
	OneWay  string   // Out or In, as the targets see it; empty means both ways

	Delay, Jitter time.Duration
	By            time.Duration // how far a clock moves
	Rate          float64       // bytes a second, or a clock's speed

	At  *Trigger      // strike at this message, and not at once
	For time.Duration // heal after this long; zero waits to be healed
	// Until, if set, is called as the fault strikes. Closing its channel heals the fault before For is over.
	Until func() <-chan struct{}
	// Then, if set, is called once the fault has been applied. It must not block.
	Then func()
}

// The values of OneWay.
const (
	Out = "out"
	In  = "in"
)

// Trigger names the nth message from now on the link from a client to a server, or
// with Nodes, to any. The message is kept back while the fault is applied.
type Trigger struct {
	Client, Node string
	Direction    link.Direction
	Nth          int
}

// Kind is one kind of fault.
type Kind struct {
	Name  string
	Class Class
	// Needs and Takes are the required and optional fields, as scenarios spell them.
	Needs, Takes []string
	// Tell says what happened, as a clause in the past tense.
	Tell func(s *Strike) string
	// Apply strikes. It calls s.Bit, now or later, once the fault is seen to bite.
	// It returns how to heal the fault, or nil for one that is over at once.
	Apply func(ctx context.Context, s *Strike) (*Healing, error)
}

// Healing ends a fault.
type Healing struct {
	Text string
	Do   func(ctx context.Context) error
	// Restarts marks a healing that is not worth its time at the end of a run.
	Restarts bool
}

// Kinds lists every kind of fault.
var Kinds = []*Kind{
	partition, reset, refuse, latency, bandwidth, hold, drop,
	pause, kill, wipe, failover, promote,
	clockJump, clockOffset, clockRate,
}
