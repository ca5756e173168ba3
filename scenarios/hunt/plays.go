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

// busy returns the clients that hold the lock, or are asking for it, before a step.
func (p *play) busy(step int) []string {
	open := p.depths(step)
	return slices.DeleteFunc(slices.Clone(p.Clients), func(client string) bool { return open[client] <= 0 })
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
	return withSteps(&s, append(s.Steps, aftermath(faults, h.lab.caps())...))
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
