package hunt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// application is the subject of a hunt in the user's own program. Faults strike the operation of a, and b is its rival.
type application struct {
	*hunter
	plan          *scenarios.Plan
	races, faults *play
}

var runA, runB = scenarios.Run{Client: "a"}, scenarios.Run{Client: "b"}

func newApplication(h *hunter, plan *scenarios.Plan) *application {
	named := func(name string) *play {
		return &play{Scenario: &scenarios.Scenario{Name: name, Steps: scenarios.Steps{runA}}, tally: &survey.Play{Name: name}, ofApp: true}
	}
	return &application{hunter: h, plan: plan, races: named("races"), faults: named("faults")}
}

func (a *application) prepare(context.Context) error {
	a.ttl = a.plan.Settings.TTL
	a.outcomes.survey.TTL, a.outcomes.survey.Plays = a.ttl.String(), []*survey.Play{a.races.tally, a.faults.tally}
	return nil
}

// learn finds the operation's commands. The first run is alone, since the program may be talking to servers that are not ours.
func (a *application) learn(ctx, timed context.Context) error {
	var seen [3][]position
	for i := range seen {
		messages, worked := new(tap), false
		t, err := a.run(ctx, job{scenario: a.told(a.faults, runA, runB), fresh: i < 2, urgent: true, tap: messages})
		if err != nil {
			return err
		}
		if seen[i], worked, err = a.positionsIn(t, messages); err != nil {
			return err
		}
		if a.judge(timed, t, false) == buggy { // It breaks an invariant with one operation after another.
			a.outcomes.broke(a.races.tally)
			a.outcomes.broke(a.faults.tally)
			return nil
		}
		if !worked && i == 0 {
			return fmt.Errorf("the operation is not ok even with no fault, so nothing could be upheld; `lockpick run` on the file shows its answers and its log")
		}
	}
	has := func(run []position, one position) bool {
		return slices.ContainsFunc(run, func(other position) bool { return other.place == one.place })
	}
	for _, at := range seen[0] {
		// A command of one new process alone came by chance. One that a used process leaves out belongs to its first use.
		if !has(seen[1], at) {
			continue
		}
		at.first = !has(seen[2], at)
		a.place(at)
	}
	return nil
}

func (a *application) positionsIn(t *trial, messages *tap) (all []position, worked bool, _ error) {
	reader, err := folder.ReadHistory(t.dir, readCourse)
	if err != nil {
		return nil, false, err
	}
	a.outcomes.describeServers(reader.servers)
	sent := slices.DeleteFunc(slices.Clone(messages.messages), func(m tapped) bool { return m.From != "a" || m.routine() })
	for i, m := range sent {
		count := func(by func(tapped) string) (n int) {
			for _, other := range sent[:i+1] {
				if other.To == m.To && other.Dir == m.Dir && by(other) == by(m) {
					n++
				}
			}
			return n
		}
		at := position{client: "a", where: nemesis.AtMessage, message: &nemesis.Message{Client: "a", Node: m.To, Command: m.Name()}}
		nth, alike := count(tapped.Name), count(tapped.shape)
		// A first use may send more commands of a name than a later one does, so those with several shapes go by their shape.
		if m.Command != nil && slices.ContainsFunc(sent, func(o tapped) bool { return o.To == m.To && o.Name() == m.Name() && o.shape() != m.shape() }) {
			at.message.Like = m.shape()
			nth = count(func(o tapped) string {
				return fmt.Sprint(o.Name(), strings.Contains(strings.ToLower(o.shape()), strings.ToLower(m.shape())))
			})
		}
		if at.command, at.side = fmt.Sprint(m.To, " ", m.shape(), " ", alike), nemesis.Replies; m.Dir == traffic.Request {
			at.side, at.message.Request = nemesis.Requests, nth
		} else {
			at.message.Reply = nth
		}
		if m.Command != nil {
			at.errors = m.Command.Errors
		}
		if j := slices.IndexFunc(sent[i+1:], func(o tapped) bool { return o.Dir == traffic.Request }); j >= 0 {
			at.next = sent[i+1+j].Name()
		}
		if alike <= maxLoop || m.Name() == "" && alike <= 4*maxUnread {
			all = append(all, at)
		}
	}
	return all, t.report.Worked, nil
}

// maxLoop is how many rounds of a loop get placements.
const maxLoop = 3

func (a *application) place(at position) {
	a.outcomes.learn(at)
	standIn := a.outcomes.hasStandIn()
	for _, fault := range nemesis.Faults {
		for _, declared := range fault.Kind().Hunt {
			v, p := variant{Variant: declared, class: fault.Kind().Class}, a.faults
			if v.Fault, v.Where = cmp.Or(v.Fault, fault), nemesis.AtMessage; v.Length == nemesis.Race {
				p = a.races
			}
			// A race takes no fault, and so belongs to no class.
			if v.Apps && (p == a.races || slices.Contains(a.Classes, v.class)) && (!v.Restarts || !standIn) {
				all := placementsAt(p, at, []variant{v}, nil)
				a.outcomes.plan(p.tally, a.sweep.add(all, func(placement) reach { return clientsOnly }))
			}
		}
	}
}

// pastTheLease is when a lease has surely ended, from its grant.
const pastTheLease span.Span = "1.1*ttl+20ms"

func (a *application) fault(p placement) scenarios.Inject {
	step, target := scenarios.Inject{Fault: p.variant.Fault, At: p.message}, p.client
	if p.variant.onServer() {
		target = p.message.Node
	}
	if step.Fault.Kind().Strikes != nemesis.OneMessage {
		step.Target = []string{target}
	}
	meanwhile := scenarios.Steps{scenarios.Run{Client: "b", Wait: "ttl/3"}, scenarios.Heal{Target: []string{target}}}
	switch p.variant.Length {
	case nemesis.Race:
		step.For, step.Then = "20s+ttl", meanwhile
	case nemesis.RivalPasses:
		step.For, step.Then = "20s+2*ttl", append(scenarios.Steps{scenarios.Sleep{For: pastTheLease}}, meanwhile...)
	default:
		step.For, _ = p.variant.meanwhile("", "")
	}
	return step
}

// scenario returns a trial. After a's operation b performs one, to meet whatever that has left half done.
func (a *application) scenario(p *play, again bool, faults ...placement) *scenarios.Scenario {
	var steps scenarios.Steps
	for n, f := range faults {
		fault := a.fault(f)
		if n > 0 && fault.Then != nil { // There is only one rival, so a later fault must end by itself.
			if fault.Then, fault.For = nil, pastTheLease; f.variant.Length == nemesis.Race {
				fault.For = briefly
			}
		}
		steps = append(steps, fault)
	}
	steps = append(steps, runA, calm, runB)
	// The lock of a client that has died stands until its lease ends. A lost message may leave it so too, and then no operation is ok.
	if v := faults[0].variant; again || v.class == nemesis.CrashClass && !v.onServer() {
		steps = append(steps, scenarios.Sleep{For: pastTheLease}, runB)
	}
	return a.told(p, steps...)
}

func (a *application) told(p *play, steps ...scenarios.Step) *scenarios.Scenario {
	s := withSteps(a.base, steps)
	s.Name = p.Name
	return s
}

func (*application) learnPairs(*trial, placement, *tap) {}
