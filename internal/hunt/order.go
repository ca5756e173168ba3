package hunt

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// trait is a respect in which two placements can be alike, and how much it matters.
type trait struct {
	name   string
	matter float64
}

// traits puts first the variant together with the kind of message: a bug in a lock's
// code shows wherever that code runs, whichever the play.
func (p placement) traits() []trait {
	s, busy := p.call(), p.call().busy
	call := fmt.Sprint(s.kind == history.Acquire, s.kind == history.Release, s.wait == noWait, s.client == p.position.client, p.position.message != nil)
	message := fmt.Sprint(call, s.kind == history.Extend, len(busy) == 0, s.depths[p.position.client] > 1)
	if at := p.position.message; at != nil {
		message += fmt.Sprint(at.Request, at.Reply)
	}
	return []trait{
		{p.variant.Name, 1},
		{p.variant.Name + call, 2},
		{p.variant.Name + message, 4},
		{fmt.Sprint(p.variant.Name, message, p.step == 0), 2}, // a key with a past takes other paths
		{fmt.Sprint(p.variant.Name, message, s.kind, s.whole, s.stale, len(busy), slices.Index(busy, p.position.client)), 1},
		{p.variant.Name + p.play.Name, 1},
		{p.play.Name, 1},
		{fmt.Sprint(p.play.Name, p.step), 0.5},
		{"node " + p.position.node, 1},
	}
}

// weight favours the faults that most bugs in the field need, and the first
// messages of the step's own client over polls and other clients' heartbeats.
func (p placement) weight(settings *scenarios.Settings) float64 {
	s, w := p.call(), 1.0
	if p.fault.For == "" {
		w *= 2 // a lost message or a crash, which also makes for a quick trial
	}
	if at := p.position.message; at != nil {
		w /= 1 + float64(max(at.Request, at.Reply)-1)/10
		if s.client != "" && s.client != p.position.client && !p.play.renewsOnly() {
			w /= 3
		}
	}
	if p.play.renewsOnly() || p.variant.Where == nemesis.AtRefusal {
		w *= 2 // These are few, and nothing else shows a weak renewal or a timeout taken for a grant.
	}
	if p.variant.WorksFor != "" || p.position.where == nemesis.AtStart {
		w *= 2 // the textbook cases: a holder that is cut off, and a first holder with few votes
	}
	// Of equals, the quieter position comes first: what it finds repeats more surely, and shrinks sooner.
	w /= 1 + float64(len(s.busy))/20 + float64(len(p.play.Steps))/200
	if s.stale {
		w /= 2 // the call may do nothing at all
	}
	if p.step > 0 && p.play.calls[p.step-1].until == workloads.Checked && p.position.where&nemesis.AtRest != 0 && p.variant.class == nemesis.PauseClass {
		w *= 4 // every hunt should say whether a late write does harm
	}
	if p.fault.For == briefly && p.position.message != nil && p.position.message.Reply > 0 && p.play.outstays(p.step, settings) {
		w *= 2 // a late reply shows only when the lease that it begins is used to its end
	}
	return w
}

// mostDifferentFirst orders placements so that each is as unlike the earlier ones as can be.
func mostDifferentFirst(all []placement, settings *scenarios.Settings, rng *rand.Rand) iter.Seq[placement] {
	rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	type ranked struct {
		placement
		traits []trait
		shared []*float64 // how many of those chosen have each trait
		weight float64
		score  float64
	}
	shared := map[string]*float64{}
	left := make([]*ranked, len(all))
	for i, p := range all {
		left[i] = &ranked{placement: p, traits: p.traits(), weight: p.weight(settings), score: math.Inf(1)}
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
