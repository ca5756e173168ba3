package hunt

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// playsYAML holds one scenario a document. Its tags are the caps that it needs.
//
//go:embed plays.yaml
var playsYAML string

// These clients act while a fault holds another, and as it ends. No play uses them.
const (
	rival     = "rival"
	latecomer = "latecomer"
)

// clients are all the names that trials give to clients.
var clients = []string{"a", "b", "c", rival, latecomer}

// warmUp comes before every play. A client library's first calls differ from the
// later ones, and from one server's life to the next (it loads its scripts, say),
// so without it a message would have another number on a fresh server.
var warmUp = []scenarios.Step{
	{Verb: "acquire", Args: scenarios.Args{Client: "a", Key: warmUpKey}},
	{Verb: "extend", Args: scenarios.Args{Client: "a"}},
	{Verb: "check", Args: scenarios.Args{Client: "a"}},
	{Verb: "release", Args: scenarios.Args{Client: "a"}},
}

const warmUpKey = "warm-up"

// noWait makes an acquire a try.
const noWait scenarios.Span = "0s"

// play is a short story with no fault in it.
type play struct {
	*scenarios.Scenario
	tally   *survey.Play
	traffic []scenarios.Traffic // its messages, by its own steps
}

func loadPlays() ([]*play, error) {
	var plays []*play
	for document := range strings.SplitSeq(playsYAML, "\n---\n") {
		s, err := scenarios.Parse("plays.yaml", []byte(document))
		if err != nil {
			return nil, err
		}
		plays = append(plays, &play{Scenario: s, tally: &survey.Play{Name: s.Name}})
	}
	return plays, nil
}

// suits reports whether a lock has the caps that the play needs.
func (p *play) suits(caps []locks.Cap) bool {
	return !slices.ContainsFunc(p.Tags, func(tag string) bool { return !slices.Contains(caps, locks.Cap(tag)) })
}

// informative reports whether the play, once learnt, has shown a bug or a message to strike.
func (p *play) informative() bool { return p.tally.Broken || len(p.traffic) > 0 }

// busy returns the clients that hold the lock, or are asking for it, before a step.
func (p *play) busy(step int) []string {
	open := p.depths(step)
	return slices.DeleteFunc(slices.Clone(p.Clients), func(client string) bool { return open[client] <= 0 })
}

// renewsOnly reports whether the play is there for the mild faults that renewal ought to survive.
func (p *play) renewsOnly() bool { return slices.Contains(p.Tags, string(locks.CapRenews)) }

// rivalHolder returns the client that holds the lock before a step, unless that is the given
// one. The plays name their clients in the order in which they get the lock.
func (p *play) rivalHolder(client string, step int) string {
	if busy := p.busy(step); len(busy) > 0 && busy[0] != client {
		return busy[0]
	}
	return ""
}

// plainRefusal reports whether the story waits at a step for an acquire that one holder
// keeps out. After a stale call, a wrong grant would be put down to that call.
func (p *play) plainRefusal(step int) bool {
	s := p.Steps[step]
	return p.asks(s.Client, step) && s.Until != "queued" && s.Key == "" && len(p.busy(step)) == 1 &&
		!slices.ContainsFunc(p.Steps[:step], func(s scenarios.Step) bool { return s.Stale })
}

// depths counts each client's acquires that have had no release before a step.
func (p *play) depths(step int) map[string]int {
	open := map[string]int{}
	for i, s := range p.Steps[:step] {
		awaited := s.Verb == "acquire" && p.queued(s.Client, i)
		switch {
		case s.Verb == "acquire" && !awaited:
			open[s.Client]++
		case s.Verb == "run" && s.Until != "":
			open[s.Client] = 1
		case s.Verb == "run", s.Verb == "release" && !s.Stale:
			open[s.Client]--
		}
	}
	return open
}

// asks reports whether a step begins an acquire by the client.
func (p *play) asks(client string, step int) bool {
	s := p.Steps[step]
	return s.Client == client && (s.Verb == "acquire" || s.Verb == "run") && !slices.Contains(p.busy(step), client)
}

// fresh reports whether the step before has given the client a new lease.
func (p *play) fresh(client string, step int) bool {
	s := p.Steps[step-1]
	return s.Client == client && !s.Stale && (s.Verb == "extend" || p.asks(client, step-1) && s.Until != "queued" && len(p.busy(step-1)) == 0)
}

// races reports whether steps leave to chance who comes first: free-running clients
// do, and so does a cancel that no fault has made room for.
func races(steps []scenarios.Step) bool {
	return slices.ContainsFunc(steps, func(s scenarios.Step) bool { return s.Verb == "load" || s.Verb == "cancel" || races(s.Steps) })
}

// outstays reports whether a rival waits out the lease that a step begins or extends.
func (p *play) outstays(step int) bool {
	return step+1 < len(p.Steps) && p.Steps[step+1].Wait == "1.5*ttl"
}

// queued reports whether a client's last acquire before a step left it asking.
func (p *play) queued(client string, step int) bool {
	for _, s := range slices.Backward(p.Steps[:step]) {
		if s.Verb == "acquire" && s.Client == client {
			return s.Until == "queued"
		}
	}
	return false
}

// scenario returns the whole trial: the play on the hunted lock, with faults before some of its steps.
func (h *hunter) scenario(p *play, faults ...placement) *scenarios.Scenario {
	s := *h.base
	s.Name, s.Share, s.Steps = p.Name, p.Share, slices.Clone(warmUp)
	for i, step := range p.Steps {
		for _, f := range faults {
			if f.step == i {
				s.Steps = append(s.Steps, f.steps()...)
			}
		}
		s.Steps = append(s.Steps, step)
	}
	s.Steps = append(s.Steps, aftermath(faults, h.lab.caps())...)
	for i, step := range s.Steps {
		// A lock with no try may take a wait of zero for a wait without end.
		if step.Wait == noWait && !slices.Contains(h.lab.caps(), locks.CapTry) {
			s.Steps[i].Wait = briefly
		}
	}
	return withSteps(&s, s.Steps)
}

// withSteps returns a copy of a scenario with these steps, and the clients that they use.
func withSteps(from *scenarios.Scenario, steps []scenarios.Step) *scenarios.Scenario {
	s := *from
	s.Steps, s.Clients = steps, nil
	for _, client := range clients {
		if uses(steps, client) || slices.Contains(slices.Concat(s.Share...), client) {
			s.Clients = append(s.Clients, client)
		}
	}
	return &s
}

func uses(steps []scenarios.Step, client string) bool {
	return slices.ContainsFunc(steps, func(s scenarios.Step) bool {
		return s.Client == client || slices.Contains(s.Target, client) || slices.Contains(s.Clients, client) ||
			s.At != nil && s.At.Client == client || uses(s.Then, client) || uses(s.Steps, client)
	})
}
