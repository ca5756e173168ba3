package scenarios

import (
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads"
)

// Step is one line of a story. The fields of its type are its arguments:
//
//	yaml   the argument's name; without omitempty, it is required
//	of     the kind of name or word that it holds, such as client
//	words  all such words, where they are the same in every scenario
type Step interface{ form() form }

// form says how a step is written.
type form struct {
	verb       string
	short      string   // the argument that `verb: value` sets
	needsOne   []string // It needs at least one of these arguments.
	scriptOnly bool     // It cannot be among a fault's then steps.
}

// stepTypes lists every step but the faults, which package nemesis lists.
var stepTypes = Steps{
	Run{}, Acquire{}, Release{}, Extend{}, Check{}, Cancel{}, Keep{},
	Load{}, Occupy{}, Fill{}, Stop{}, Await{}, Sleep{}, Repeat{}, Heal{}, Chaos{},
}

// Run takes a client through the workload: it begins an operation, or goes on with one.
type Run struct {
	Client string          `yaml:"client" of:"client"`
	Until  workloads.Point `yaml:"until,omitempty" of:"point"`
	Key    Key             `yaml:"key,omitempty"`
	Wait   span.Span       `yaml:"wait,omitempty"`
	Mode   locks.Mode      `yaml:"mode,omitempty" of:"mode" words:"shared exclusive"`
}

// Acquire takes the lock and no more. If the client is still asking, it waits for the answer.
type Acquire struct {
	Client string          `yaml:"client" of:"client"`
	Until  workloads.Point `yaml:"until,omitempty" of:"point" words:"queued granted"`
	Key    Key             `yaml:"key,omitempty"`
	Wait   span.Span       `yaml:"wait,omitempty"`
	Mode   locks.Mode      `yaml:"mode,omitempty" of:"mode" words:"shared exclusive"`
}

// Key names a lock, and the record that it protects.
type Key string

// Release gives back a client's newest grant, or with Stale the last one that it is done with.
type Release struct {
	Client string `yaml:"client" of:"client"`
	Stale  bool   `yaml:"stale,omitempty"`
}

// Extend starts the lease of such a grant anew.
type Extend Release

// Check asks whether such a grant is still held.
type Check Release

// Cancel gives up an acquire or a release that is under way.
type Cancel struct {
	Client string `yaml:"client" of:"client"`
}

// Keep holds on to the lock as a careful application would: it checks, and extends a lease that nothing renews.
type Keep struct {
	Client string    `yaml:"client" of:"client"`
	Until  string    `yaml:"until,omitempty" of:"point" words:"healed"`
	For    span.Span `yaml:"for"`
}

// Load sets clients running freely: for a number of operations each, for a time,
// or with neither, in the background until a Stop.
type Load struct {
	Clients    []string   `yaml:"clients,omitempty" of:"client"`
	Wait       span.Span  `yaml:"wait,omitempty"`
	Operations int        `yaml:"operations,omitempty"`
	For        span.Span  `yaml:"for,omitempty"`
	Mode       locks.Mode `yaml:"mode,omitempty" of:"mode" words:"shared exclusive"`
}

// Occupy has each client take one of a semaphore's permits, and keep it in the background until a Stop.
type Occupy struct {
	Clients []string `yaml:"clients" of:"client"`
}

// Fill has its clients take all of the lock at once and give it back, again and again until that works or the recovery bound has passed.
type Fill Occupy

// Stop ends a load or an occupation that runs in the background.
type Stop struct{}

// Await waits for more grants or refusals, for the last fault to bite, or for the
// faults that have struck to run their course.
type Await struct {
	Event    string `yaml:"event,omitempty" of:"event" words:"fault calm"`
	Grants   int    `yaml:"grants,omitempty"`
	Refusals int    `yaml:"refusals,omitempty"`
}

// Sleep lets time pass.
type Sleep struct {
	For span.Span `yaml:"for"`
}

// Repeat plays its steps several times.
type Repeat struct {
	Times int   `yaml:"times"`
	Steps Steps `yaml:"steps"`
}

// Heal ends the faults on its targets, or with none all faults.
type Heal struct {
	Target []string `yaml:"target,omitempty" of:"client or node"`
}

// Chaos runs a seeded schedule of faults, one after another.
type Chaos struct {
	Classes []nemesis.Class `yaml:"classes,omitempty" of:"fault class"`
	Faults  int             `yaml:"faults,omitempty"`
	For     span.Span       `yaml:"for,omitempty"`
}

// Inject injects a fault. Its verb is the fault's name.
type Inject struct {
	nemesis.Spec
	Until string `yaml:"until,omitempty" of:"point" words:"answered"`
	Then  Steps  `yaml:"then,omitempty"` // They run alongside the script once the fault strikes.
}

// The words that some arguments take.
const (
	AwaitFault = "fault"
	AwaitCalm  = "calm"
	// UntilAnswered heals a fault once its client's call has ended, as when a timeout of its own fires.
	UntilAnswered = "answered"
	// UntilHealed ends a Keep once no fault is active.
	UntilHealed = "healed"
)

func (Run) form() form     { return form{verb: "run", short: "client"} }
func (Acquire) form() form { return form{verb: "acquire", short: "client"} }
func (Release) form() form { return form{verb: "release", short: "client"} }
func (Extend) form() form  { return form{verb: "extend", short: "client"} }
func (Check) form() form   { return form{verb: "check", short: "client"} }
func (Cancel) form() form  { return form{verb: "cancel", short: "client"} }
func (Keep) form() form    { return form{verb: "keep"} }
func (Load) form() form    { return form{verb: "load", short: "clients", scriptOnly: true} }
func (Occupy) form() form  { return form{verb: "occupy", short: "clients", scriptOnly: true} }
func (Fill) form() form    { return form{verb: "fill", short: "clients", scriptOnly: true} }
func (Stop) form() form    { return form{verb: "stop", scriptOnly: true} }
func (Sleep) form() form   { return form{verb: "sleep", short: "for"} }
func (Repeat) form() form  { return form{verb: "repeat", scriptOnly: true} }
func (Heal) form() form    { return form{verb: "heal", short: "target"} }
func (Chaos) form() form {
	return form{verb: "chaos", needsOne: []string{"faults", "for"}, scriptOnly: true}
}

func (a Await) form() form {
	return form{verb: "await", short: "event", needsOne: []string{"grants", "refusals", "event"}, scriptOnly: a.Event == AwaitCalm}
}

func (i Inject) form() form {
	kind := i.Fault.Kind()
	if kind.Strikes == nemesis.OneMessage {
		return form{verb: kind.Name}
	}
	return form{verb: kind.Name, short: "target"}
}

// Client returns the client at whose message the fault strikes, or else its only target.
func (i Inject) Client() string {
	switch {
	case i.At != nil:
		return i.At.Client
	case len(i.Target) == 1:
		return i.Target[0]
	}
	return ""
}

// AboutFaults reports whether a step injects, heals or waits for a fault.
func AboutFaults(step Step) bool {
	switch step := step.(type) {
	case Inject, Heal, Chaos:
		return true
	case Await:
		return step.Event != ""
	}
	return false
}

// Steps is a story, or a part of one.
type Steps []Step

// Flat returns the steps, each followed by those nested in it.
func (s Steps) Flat() (all Steps) {
	for _, step := range s {
		switch all = append(all, step); step := step.(type) {
		case Repeat:
			all = append(all, step.Steps.Flat()...)
		case Inject:
			all = append(all, step.Then.Flat()...)
		}
	}
	return all
}

// OfType returns the steps of one type, nested ones too.
func OfType[T Step](steps Steps) (found []T) {
	for _, step := range steps.Flat() {
		if one, ok := step.(T); ok {
			found = append(found, one)
		}
	}
	return found
}
