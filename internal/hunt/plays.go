package hunt

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// playsYAML holds one scenario a document. Its tags are the caps that it needs, or one of those below.
//
//go:embed plays.yaml
var playsYAML string

// These clients act while a fault holds another, and as it ends. No play uses them.
const (
	rival     = "rival"
	latecomer = "latecomer"
)

// clients are all the names that trials give to clients.
var clients = append([]string{"a", "b", "c", "d", rival, latecomer}, occupants...)

// noWait makes an acquire a try.
const noWait span.Span = "0s"

// play is a short story with no fault in it.
type play struct {
	*scenarios.Scenario
	tally   *survey.Play
	ofApp   bool
	readers []string // They ask in the shared mode, unless a step names the other.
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

// The tags that are no caps.
const (
	newClient = "new-client" // Its faults meet a process that has never used its lock.
	oddTTL    = "odd-ttl"    // It runs with a second TTL, which is no round number.
	noFaults  = "no-faults"
	starves   = "starves" // The hunt says how its writer fared.
)

// suits reports whether a lock has the caps that the play needs.
func (p *play) suits(caps []locks.Cap) bool {
	return !slices.ContainsFunc(p.Tags, func(tag string) bool {
		return !slices.Contains([]string{newClient, oddTTL, noFaults, starves}, tag) && !slices.Contains(caps, locks.Cap(tag))
	})
}

func (p *play) forNewClient() bool { return slices.Contains(p.Tags, newClient) }
func (p *play) hasOddTTL() bool    { return slices.Contains(p.Tags, oddTTL) }
func (p *play) takesFaults() bool  { return !p.hasOddTTL() && !slices.Contains(p.Tags, noFaults) }

// renewsOnly reports whether the play is there for the mild faults that renewal ought to survive.
func (p *play) renewsOnly() bool { return slices.Contains(p.Tags, string(locks.CapRenews)) }

// races reports whether steps leave to chance who comes first: free-running clients
// do, and so does a cancel that no fault has made room for.
func races(steps scenarios.Steps) bool {
	steps = slices.DeleteFunc(slices.Clone(steps), scenarios.AboutFaults)
	return len(scenarios.OfType[scenarios.Load](steps))+len(scenarios.OfType[scenarios.Cancel](steps)) > 0
}

// oddTTLFor returns a second TTL. A lease that is rounded down to seconds then ends well before its holder thinks.
func oddTTLFor(ttl time.Duration) time.Duration {
	return max(ttl.Truncate(time.Second), time.Second) + 730*time.Millisecond
}

// lesson returns the play with no fault and every client warmed up, and how many steps come before its own.
func (lk *lock) lesson(p *play) (_ *scenarios.Scenario, offset int) {
	var steps scenarios.Steps
	for _, client := range p.Clients {
		if !p.forNewClient() || client == "a" {
			steps = append(steps, warmUp(client)...)
		}
	}
	return lk.fitted(p, append(reading(slices.Concat(steps, p.Steps), p.readers), lk.aftermath(nil)...)), len(steps)
}

// scenario returns a whole trial: the play, with faults before some of its steps. Only the
// first has other clients act for it, since there is only one rival.
func (lk *lock) scenario(p *play, _ bool, faults ...placement) *scenarios.Scenario {
	steps := warmUp(faults[0].client)
	if p.forNewClient() {
		steps = warmUp("a")
	}
	for i, step := range p.Steps {
		for n, f := range faults {
			if f.step == i {
				steps = append(steps, withThen(f.before(lk.servers), n == 0)...)
			}
		}
		if steps = append(steps, step); faults[0].step == i {
			steps = append(steps, faults[0].sequel()...)
		}
	}
	readers := p.readers
	if p.rivalReads(faults[0].client) {
		readers = append([]string{rival}, readers...)
	}
	return lk.fitted(p, append(reading(steps, readers), lk.aftermath(faults)...))
}

func withThen(steps scenarios.Steps, keep bool) scenarios.Steps {
	if fault, ok := steps[0].(scenarios.Inject); ok && !keep {
		fault.Then = nil
		steps[0] = fault
	}
	return steps
}

// fitted returns the steps of a play as a scenario for the hunted lock.
func (lk *lock) fitted(p *play, steps scenarios.Steps) *scenarios.Scenario {
	s := *lk.base
	if s.Name, s.Share, s.Steps = p.Name, p.Share, steps; p.hasOddTTL() {
		s.Params = maps.Clone(s.Params)
		s.Params["ttl"] = lk.oddTTL.String()
	}
	for i, step := range s.Steps {
		// A lock with no try may take a wait of zero for a wait without end.
		if try, ok := step.(scenarios.Acquire); ok && try.Wait == noWait && !slices.Contains(lk.runner.caps(), locks.CapTry) {
			try.Wait = briefly
			s.Steps[i] = try
		}
	}
	if lk.servers.Overstays {
		s.Steps = lk.stretched(s.Steps)
	}
	return withSteps(&s, s.Steps)
}

// stretched adds a TTL to each wait and each fault that is meant to outlast a lease.
func (lk *lock) stretched(steps scenarios.Steps) scenarios.Steps {
	stretch := func(length span.Span) span.Span {
		if settings := lk.plan.Settings; length != "" && settings.Length(length) > settings.TTL {
			return length + "+ttl"
		}
		return length
	}
	return rewritten(steps, func(step scenarios.Step) scenarios.Step {
		switch step := step.(type) {
		case scenarios.Acquire:
			step.Wait = stretch(step.Wait)
			return step
		case scenarios.Run:
			step.Wait = stretch(step.Wait)
			return step
		case scenarios.Inject:
			if _, slows := step.Fault.(nemesis.Latency); !slows {
				step.For = stretch(step.For)
			}
			return step
		}
		return step
	})
}

// rewritten returns a copy of some steps in which each, nested or not, has been through change.
func rewritten(steps scenarios.Steps, change func(scenarios.Step) scenarios.Step) scenarios.Steps {
	steps = slices.Clone(steps)
	for i, step := range steps {
		switch nesting := step.(type) {
		case scenarios.Repeat:
			nesting.Steps = rewritten(nesting.Steps, change)
			step = nesting
		case scenarios.Inject:
			nesting.Then = rewritten(nesting.Then, change)
			step = nesting
		}
		steps[i] = change(step)
	}
	return steps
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
