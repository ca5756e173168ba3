package hunt

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// placement is one fault at one position of a play.
type placement struct {
	play     *play
	step     int // the fault is injected, or armed, before this step of the play
	variant  variant
	position position
	fault    scenarios.Inject
}

func (p placement) call() call { return p.play.calls[p.step] }

// position is a message, or a moment between two steps.
type position struct {
	where   nemesis.Where
	client  string
	node    string // the one to strike
	message *nemesis.Message
}

// Polls and heartbeats repeat without end. Within one step, a link's messages of
// one size are tried so many times, and its messages of any size so many.
const (
	maxAlike    = 2
	maxMessages = 12
)

// positions returns every position at a step of a play.
func (p *play) positions(step int, c servers) []position {
	nodes := backend.NodeNames(c.nodes)
	if c.led() {
		nodes = []string{nemesis.Leader}
	}
	if p.renewsOnly() {
		return p.renewalPositions(step, nodes[0], c)
	}
	positions := p.messages(step, c)
	s, busy := p.calls[step], p.calls[step].busy
	for _, node := range nodes {
		for _, client := range busy {
			one := position{where: nemesis.AtRest, client: client, node: node}
			if p.calls[step-1].leases(client) {
				one.where |= nemesis.AtHolder
			}
			positions = append(positions, one)
		}
	}
	if p.calls[step].asks(s.client) {
		kind := nemesis.AtStart
		if len(busy) > 0 {
			kind |= nemesis.AtWaiter
		}
		positions = append(positions, position{where: kind, client: s.client, node: nodes[0]})
	}
	return positions
}

// renewalPositions returns the positions of a holder that the step leaves to its renewals.
func (p *play) renewalPositions(step int, node string, c servers) (positions []position) {
	holder := p.calls[step].rivalHolder(p.calls[step].client)
	if holder == "" {
		return nil
	}
	for _, one := range p.messages(step, c) {
		if one.where = nemesis.AtRenewal; one.client == holder {
			positions = append(positions, one)
		}
	}
	rest := position{where: nemesis.BetweenRenewals, client: holder, node: node}
	if p.calls[step-1].leases(holder) {
		rest.where = nemesis.AtFirstRenewal // A library may not have opened its connection for renewals yet.
	}
	return append(positions, rest)
}

func (p *play) messages(step int, c servers) (positions []position) {
	counts := map[message]int{}
	for _, m := range p.traffic {
		if m.Step != step {
			continue
		}
		link := m
		if counts[m]++; counts[m] > maxAlike {
			continue
		}
		one := position{where: nemesis.AtMessage, client: m.Client, node: m.Node, message: &nemesis.Message{Client: m.Client, Node: m.Node, Command: m.Name, Request: counts[link]}}
		if m.Reply {
			one.message.Request, one.message.Reply = 0, counts[link]
		}
		if p.calls[step].asks(m.Client) {
			one.where |= nemesis.AtAsking
		}
		switch s := p.calls[step]; {
		case s.client != m.Client || s.stale:
		case s.rivalHolder(m.Client) == "":
			one.where |= nemesis.AtCall
		case p.plainRefusal(step):
			one.where |= nemesis.AtRefusal
		}
		if c.led() {
			one.node = nemesis.Leader
		}
		positions = append(positions, one)
	}
	return positions
}

// placements returns every move at every position of a play.
func (p *play) placements(c servers, usable []variant, caps []locks.Cap) (all []placement) {
	for step := range p.Steps {
		seen := map[string]bool{} // two positions may come to the same fault
		for _, at := range p.positions(step, c) {
			for _, m := range usable {
				if m.Where&at.where == 0 || m.Length == nemesis.Cancelled && !slices.Contains(caps, locks.CapCancel) {
					continue
				}
				one := placement{play: p, step: step, variant: m, position: at, fault: m.step(at, p.calls[step].rivalHolder(at.client), c)}
				if id := one.String(); !seen[id] {
					seen[id] = true
					all = append(all, one)
				}
			}
		}
	}
	return all
}

// steps returns what the placement adds to its play.
func (p placement) steps() scenarios.Steps {
	if p.variant.WorksFor != "" {
		return scenarios.Steps{p.fault, scenarios.Keep{Client: p.position.client, For: p.variant.WorksFor}}
	}
	return scenarios.Steps{p.fault}
}

func (p placement) String() string {
	return fmt.Sprint(p.play.Name, p.step, p.variant.Name, p.fault.Target, p.fault.From, p.fault.At)
}

// in says which shard a placement belongs to by its name alone, since machines
// may learn slightly different messages.
func (p placement) in(shard scenarios.Shard) bool {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(p.String())) // a hash never fails
	return shard.N == 0 || int(hash.Sum32()>>8)%shard.N == shard.I-1
}

// schedule draws several placements of one play. Only the first keeps its rival,
// since there is only one.
func schedule(byPlay [][]placement, rng *rand.Rand) []placement {
	from := byPlay[rng.IntN(len(byPlay))]
	faults := make([]placement, 2+rng.IntN(2))
	for i := range faults {
		if faults[i] = from[rng.IntN(len(from))]; i > 0 {
			faults[i].fault.Then = nil
		}
	}
	return faults
}
