package hunt

import (
	"fmt"
	"hash/fnv"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// placement is one fault at one spot of a play.
type placement struct {
	play  *play
	step  int // the fault is injected, or armed, before this step of the play
	move  *move
	spot  spot
	fault scenarios.Step
}

// spot is a message, or a moment between two steps.
type spot struct {
	where  where
	client string
	node   string // the one to strike
	at     *scenarios.Message
}

// Polls and heartbeats repeat without end. Within one step, a link's messages of
// one size are tried so many times, and its messages of any size so many.
const (
	maxAlike    = 2
	maxMessages = 12
)

// spots returns every spot at a step of a play.
func (p *play) spots(step int, c *cluster.Cluster) []spot {
	nodes := cluster.NodeNames(c.Nodes)
	if replicated(c) {
		nodes = []string{nemesis.Leader}
	}
	if p.renewsOnly() {
		return p.renewalSpots(step, nodes[0], c)
	}
	spots := p.messages(step, c)
	s, busy := p.Steps[step], p.busy(step)
	for _, node := range nodes {
		for _, client := range busy {
			one := spot{where: atRest, client: client, node: node}
			if p.fresh(client, step) {
				one.where |= atHolder
			}
			spots = append(spots, one)
		}
	}
	if p.asks(s.Client, step) {
		kind := atStart
		if len(busy) > 0 {
			kind |= atWaiter
		}
		spots = append(spots, spot{where: kind, client: s.Client, node: nodes[0]})
	}
	return spots
}

// renewalSpots returns the spots of a holder that the step leaves to its renewals.
func (p *play) renewalSpots(step int, node string, c *cluster.Cluster) (spots []spot) {
	holder := p.rivalHolder(p.Steps[step].Client, step)
	if holder == "" {
		return nil
	}
	for _, one := range p.messages(step, c) {
		if one.where = atRenewal; one.client == holder {
			spots = append(spots, one)
		}
	}
	rest := spot{where: betweenRenewals, client: holder, node: node}
	if p.fresh(holder, step) {
		rest.where = atFirstRenewal // A library may not have opened its connection for renewals yet.
	}
	return append(spots, rest)
}

func (p *play) messages(step int, c *cluster.Cluster) (spots []spot) {
	counts := map[scenarios.Traffic]int{}
	for _, m := range p.traffic {
		if m.Step != step {
			continue
		}
		link := m
		link.Size = 0
		counts[link]++
		if counts[m]++; counts[m] > maxAlike || counts[link] > maxMessages {
			continue
		}
		one := spot{where: atMessage, client: m.Client, node: m.Node, at: &scenarios.Message{Client: m.Client, Node: m.Node, Request: counts[link]}}
		if m.Reply {
			one.at.Request, one.at.Reply = 0, counts[link]
		}
		if p.asks(m.Client, step) {
			one.where |= atAsking
		}
		switch s := p.Steps[step]; {
		case s.Client != m.Client || s.Stale:
		case p.rivalHolder(m.Client, step) == "":
			one.where |= atCall
		case p.plainRefusal(step):
			one.where |= atRefusal
		}
		if replicated(c) {
			one.node = nemesis.Leader
		}
		spots = append(spots, one)
	}
	return spots
}

// placements returns every move at every spot of a play.
func (p *play) placements(c *cluster.Cluster, usable []*move, caps []locks.Cap) (all []placement) {
	for step := range p.Steps {
		seen := map[string]bool{} // two spots may come to the same fault
		for _, at := range p.spots(step, c) {
			for _, m := range usable {
				if m.where&at.where == 0 || m.needs != "" && !slices.Contains(caps, m.needs) {
					continue
				}
				one := placement{play: p, step: step, move: m, spot: at, fault: m.fault(at.client, at.node, c)}
				if one.fault.At = at.at; m.meanwhile != nil {
					one.fault.Then = m.meanwhile(p.rivalHolder(at.client, step))
				}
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
func (p placement) steps() []scenarios.Step {
	if p.move.worksFor != "" {
		return []scenarios.Step{p.fault, {Verb: "keep", Args: scenarios.Args{Client: p.spot.client, For: p.move.worksFor}}}
	}
	return []scenarios.Step{p.fault}
}

func (p placement) String() string {
	return fmt.Sprint(p.play.Name, p.step, p.move.name, p.fault.Target, p.fault.From, p.fault.At)
}

// in says which shard a placement belongs to by its name alone, since machines
// may learn slightly different messages.
func (p placement) in(shard scenarios.Shard) bool {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(p.String())) // a hash never fails
	return shard.N == 0 || int(hash.Sum32()>>8)%shard.N == shard.I-1
}

// trait is a respect in which two placements can be alike, and how much it matters.
type trait struct {
	name   string
	matter float64
}

// traits puts first the move together with the kind of message: a bug in a lock's
// code shows wherever that code runs, whichever the play.
func (p placement) traits() []trait {
	s, busy := p.play.Steps[p.step], p.play.busy(p.step)
	call := fmt.Sprint(s.Verb == "run" || s.Verb == "acquire", s.Verb == "release", s.Wait == "0s", s.Client == p.spot.client, p.spot.at != nil)
	message := fmt.Sprint(call, s.Verb == "extend", len(busy) == 0, p.play.depths(p.step)[p.spot.client] > 1)
	if at := p.spot.at; at != nil {
		message += fmt.Sprint(at.Request, at.Reply)
	}
	return []trait{
		{p.move.name, 1},
		{p.move.name + call, 2},
		{p.move.name + message, 4},
		{fmt.Sprint(p.move.name, message, p.step == 0), 2}, // a key with a past takes other paths
		{fmt.Sprint(p.move.name, message, s.Verb, s.Stale, len(busy), slices.Index(busy, p.spot.client)), 1},
		{p.move.name + p.play.Name, 1},
		{p.play.Name, 1},
		{fmt.Sprint(p.play.Name, p.step), 0.5},
		{"node " + p.spot.node, 1},
	}
}

// weight favours the faults that most bugs in the field need, and the first
// messages of the step's own client over polls and other clients' heartbeats.
func (p placement) weight() float64 {
	s, w := p.play.Steps[p.step], 1.0
	if p.fault.For == "" {
		w *= 2 // a lost message or a crash, which also makes for a quick trial
	}
	if at := p.spot.at; at != nil {
		w /= 1 + float64(max(at.Request, at.Reply)-1)/10
		if s.Client != "" && s.Client != p.spot.client && !p.play.renewsOnly() {
			w /= 3
		}
	}
	if p.play.renewsOnly() || p.move.where == atRefusal {
		w *= 2 // These are few, and nothing else shows a weak renewal or a timeout taken for a grant.
	}
	if p.move.worksFor != "" || p.spot.where == atStart {
		w *= 2 // the textbook cases: a holder that is cut off, and a first holder with few votes
	}
	// Of equals, the quieter spot comes first: what it finds repeats more surely, and shrinks sooner.
	w /= 1 + float64(len(p.play.busy(p.step)))/20 + float64(len(p.play.Steps))/200
	if s.Stale {
		w /= 2 // the call may do nothing at all
	}
	if p.step > 0 && p.play.Steps[p.step-1].Until == "checked" && p.spot.where&atRest != 0 && p.move.class == nemesis.Pause {
		w *= 4 // every hunt should say whether a late write does harm
	}
	if p.fault.For == briefly && p.spot.at != nil && p.spot.at.Reply > 0 && p.play.outstays(p.step) {
		w *= 2 // a late reply shows only when the lease that it begins is used to its end
	}
	return w
}

// mostDifferentFirst orders placements so that each is as unlike the earlier ones as can be.
func mostDifferentFirst(all []placement, rng *rand.Rand) iter.Seq[placement] {
	rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	type candidate struct {
		placement
		traits []trait
		shared []*float64 // how many of those chosen have each trait
		weight float64
		score  float64
	}
	shared := map[string]*float64{}
	left := make([]*candidate, len(all))
	for i, p := range all {
		left[i] = &candidate{placement: p, traits: p.traits(), weight: p.weight(), score: math.Inf(1)}
		for _, t := range left[i].traits {
			if shared[t.name] == nil {
				shared[t.name] = new(float64)
			}
			left[i].shared = append(left[i].shared, shared[t.name])
		}
	}
	next := func() placement {
		best := 0
		for i, c := range left {
			if i > 0 && c.score <= left[best].score {
				continue // scores only fall, so it cannot win
			}
			c.score = 0
			for t, n := range c.shared {
				c.score += c.traits[t].matter / (1 + *n)
			}
			if c.score *= c.weight; c.score > left[best].score {
				best = i
			}
		}
		for _, n := range left[best].shared {
			*n++
		}
		chosen := left[best].placement
		left = slices.Delete(left, best, best+1)
		return chosen
	}
	return func(yield func(placement) bool) {
		for len(left) > 0 && yield(next()) {
		}
	}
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
