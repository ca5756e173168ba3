// Package nemesis declares each fault once, injects it, and records the evidence that it bit.
package nemesis

import (
	"context"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/span"
)

// Faults lists every fault.
var Faults = []Fault{
	Partition{}, Latency{}, Bandwidth{}, Reset{}, Refuse{}, Hold{}, Drop{}, Error{},
	Pause{}, Kill{}, Wipe{}, Failover{}, Promote{}, Reshard{}, Flood{},
	ClockJump{}, ClockOffset{}, ClockRate{},
}

// Fault is one kind of fault. The fields of its type are the arguments of its own,
// with their names in YAML; those without omitempty are required.
type Fault interface {
	Kind() Kind
	// describe says what happened: its Text is a clause in the past tense.
	describe(s *strike) history.Value
	// apply strikes, and calls s.bit, now or later, once the fault is seen to bite.
	// It returns how to heal the fault, or nil for one that is over at once.
	apply(ctx context.Context, s *strike) (*healing, error)
}

// Kind is what scenarios, chaos and the hunt need to know about a fault.
type Kind struct {
	Name    string
	Class   Class
	Strikes Part
	Lasts   bool // It stays until it is healed, and so takes `for`.

	Chaos []Draw    // how a random schedule may use it
	Hunt  []Variant // how a hunt uses it
}

// Class groups faults by the assumption that they test.
type Class string

// The classes.
const (
	NetworkClass Class = "network"
	PauseClass   Class = "pause"
	CrashClass   Class = "crash"
	ClockClass   Class = "clock"
	AmnesiaClass Class = "amnesia"
)

// Classes lists every class.
var Classes = []Class{NetworkClass, PauseClass, CrashClass, ClockClass, AmnesiaClass}

// Survivable lists the classes that a lock is expected to survive.
var Survivable = Classes[:3:3]

// Part is what a fault strikes, which decides the fields of a Spec that apply to it.
type Part int

// The parts.
const (
	Processes   Part = iota // It takes a Target.
	Connections             // It takes a Target and From.
	Traffic                 // It takes a Target, From and OneWay.
	OneMessage              // It needs At, and takes no Target.
)

// Spec is a fault, with where and when to inject it.
type Spec struct {
	Fault  Fault
	Target []string  `yaml:"target" of:"client or node"`
	From   []string  `yaml:"from,omitempty" of:"client or node"` // With none, it means all of the target's links.
	OneWay string    `yaml:"one-way,omitempty" of:"direction" words:"out in"`
	At     *Message  `yaml:"at,omitempty"`
	For    span.Span `yaml:"for,omitempty"` // With none, it waits to be healed.
}

// Names that a fault may use beside those of clients and servers.
const (
	Leader   = "leader"
	Follower = "follower"
	Nodes    = "nodes"   // every server
	Clients  = "clients" // every client
	Store    = "store"   // the far end of a client's link to a SQL store
)

// The values of OneWay, as the targets see it.
const (
	Out = "out"
	In  = "in"
)

// healing ends a fault.
type healing struct {
	text string
	do   func(ctx context.Context) error
	// restarts marks a healing that is not worth its time at the end of a run.
	restarts bool
}
