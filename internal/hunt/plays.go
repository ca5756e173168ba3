package hunt

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/span"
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
var warmUp = scenarios.Steps{
	scenarios.Acquire{Client: "a", Key: "warm-up"}, scenarios.Extend{Client: "a"}, scenarios.Check{Client: "a"}, scenarios.Release{Client: "a"},
}

// noWait makes an acquire a try.
const noWait span.Span = "0s"

// play is a short story with no fault in it.
type play struct {
	*scenarios.Scenario
	calls   []call // one for each step
	tally   *survey.Play
	traffic []message // its messages, by its own steps
}

type message struct {
	Step               int
	Client, Node, Name string
	Reply              bool
}

func loadPlays() ([]*play, error) {
	var plays []*play
	for document := range strings.SplitSeq(playsYAML, "\n---\n") {
		s, err := scenarios.Parse("plays.yaml", []byte(document))
		if err != nil {
			return nil, err
		}
		plays = append(plays, &play{Scenario: s, calls: callsOf(s), tally: &survey.Play{Name: s.Name}})
	}
	return plays, nil
}

// suits reports whether a lock has the caps that the play needs.
func (p *play) suits(caps []locks.Cap) bool {
	return !slices.ContainsFunc(p.Tags, func(tag string) bool { return !slices.Contains(caps, locks.Cap(tag)) })
}

// informative reports whether the play, once learnt, has shown a bug or a message to strike.
func (p *play) informative() bool { return p.tally.Broken || len(p.traffic) > 0 }

// renewsOnly reports whether the play is there for the mild faults that renewal ought to survive.
func (p *play) renewsOnly() bool { return slices.Contains(p.Tags, string(locks.CapRenews)) }

// races reports whether steps leave to chance who comes first: free-running clients
// do, and so does a cancel that no fault has made room for.
func races(steps scenarios.Steps) bool {
	steps = slices.DeleteFunc(slices.Clone(steps), scenarios.AboutFaults)
	return len(scenarios.OfType[scenarios.Load](steps))+len(scenarios.OfType[scenarios.Cancel](steps)) > 0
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
	s.Steps = append(s.Steps, aftermath(faults, h.trials.caps())...)
	for i, step := range s.Steps {
		// A lock with no try may take a wait of zero for a wait without end.
		if try, ok := step.(scenarios.Acquire); ok && try.Wait == noWait && !slices.Contains(h.trials.caps(), locks.CapTry) {
			try.Wait = briefly
			s.Steps[i] = try
		}
	}
	return withSteps(&s, s.Steps)
}

// withSteps returns a copy of a scenario with these steps, and the clients that they use.
func withSteps(from *scenarios.Scenario, steps scenarios.Steps) *scenarios.Scenario {
	s := *from
	s.Steps, s.Clients = steps, nil
	for _, client := range clients {
		if steps.Mention(client) || slices.Contains(slices.Concat(s.Share...), client) {
			s.Clients = append(s.Clients, client)
		}
	}
	return &s
}
