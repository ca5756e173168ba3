package scenarios

import (
	"errors"
	"slices"

	"github.com/lockpick/lockpick/workloads"
)

// These are the values of until that end a step sooner than its for would.
const (
	// UntilAnswered heals a fault once its client's call has ended, as when a timeout of its own fires.
	UntilAnswered = "answered"
	// UntilHealed ends a keep once no fault is active.
	UntilHealed = "healed"
)

// untils returns what the verb's until may be, given the points of the workload.
func (v verb) untils(points []workloads.Point) []string {
	switch {
	case v.name == acquireVerb:
		return texts([]workloads.Point{workloads.Queued, workloads.Granted})
	case v.name == keepVerb:
		return []string{UntilHealed}
	case v.fault:
		return []string{UntilAnswered}
	}
	return texts(points)
}

// struckClient returns the client at whose message a fault strikes, or else its only target.
func (a Args) struckClient() string {
	switch {
	case a.At != nil:
		return a.At.Client
	case len(a.Target) == 1:
		return a.Target[0]
	}
	return ""
}

func (p *Plan) checkUntil(step *Step) error {
	switch {
	case step.Until != UntilAnswered:
	case step.For == "":
		return errors.New("until: answered needs for as its limit, since a client may never give up")
	case !slices.Contains(p.clients, step.struckClient()):
		return errors.New("until: answered needs one client to wait for: make it the only target, or name it in at")
	}
	return nil
}
