package hunt

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// placement is one fault at one position of a play.
type placement struct {
	position
	play    *play
	variant variant
	after   *placement // the fault without which its command is never sent, if any
}

// identity is equal for the placements that are one, whichever play they occur in.
type identity struct {
	place
	variant                string
	after                  string
	twoPermits, rivalReads bool
}

func (p placement) identity() identity {
	id := identity{place: p.place, variant: p.variant.Name, twoPermits: p.play.takesTwoPermits()}
	id.rivalReads = p.play.rivalReads(p.client) && p.variant.callsRival()
	if p.after != nil {
		id.after = fmt.Sprint(p.after.variant.Name, p.after.command, p.after.side)
	}
	return id
}

// in says which shard a placement belongs to by its identity alone, since machines may learn it from different plays.
func (p placement) in(shard scenarios.Shard) bool {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, p.identity()) // a hash never fails
	return shard.N == 0 || int(hash.Sum32()>>8)%shard.N == shard.I-1
}

// faults returns the placement, after the one that it depends on.
func (p placement) faults() []placement {
	if p.after != nil {
		return []placement{*p.after, p}
	}
	return []placement{p}
}

// placementsAt returns each variant that suits a position.
func placementsAt(p *play, at position, usable []variant, caps []locks.Cap) (all []placement) {
	for _, v := range usable {
		_, isRelease := p.Steps[at.step].(scenarios.Release)
		switch _, isError := v.Fault.(nemesis.Error); {
		case v.Where&at.where == 0, at.message != nil && v.Only != 0 && v.Only != at.side:
		case v.Length == nemesis.Cancelled && !slices.Contains(caps, locks.CapCancel), v.Sequel != 0 && !isRelease:
		case at.first && !v.loses() && v.Length != nemesis.Race: // Each such trial costs a new process.
		case isError:
			for i, name := range at.errors {
				with := v
				with.Name, with.Fault, with.unusual = v.Name+" "+name, nemesis.Error{With: name}, i > 0
				all = append(all, placement{position: at, play: p, variant: with})
			}
		default:
			all = append(all, placement{position: at, play: p, variant: v})
		}
	}
	return all
}

// leadsToPairs reports whether the commands with which a client answers this fault are worth a second one.
func (p placement) leadsToPairs() bool {
	return p.after == nil && p.variant.loses() && !p.variant.unusual && p.plain() && p.call != "" && p.call != history.Check
}

// plain reports whether the position is on the lock's main path, with as little else going on as can be.
func (p position) plain() bool {
	switch {
	case p.message == nil:
		return true
	case p.try, p.stale, p.again, p.first, p.sibling != nothing, p.own == overdue, p.own == nested, p.rival == overdue:
		return false
	case p.call == "": // a heartbeat, or work that a call has left to the background
		return p.own == holding && p.rival == nothing
	}
	return (p.rival != asking || p.call == history.Release) && (p.own == asking) == (p.call == history.Acquire)
}

// swept reports whether the sweep has the placement. On a side path, most variants are left for the time after it.
func (p placement) swept() bool {
	return p.plain() || p.after != nil || p.variant.SidePaths && !p.variant.unusual || p.play.ofApp
}

// before returns what the placement puts before its step.
func (p placement) before(s servers) scenarios.Steps {
	if p.variant.On == nemesis.OnEachInTurn {
		return p.variant.inTurn(p.client, s)
	}
	fault := p.variant.step(p.position, s)
	if p.variant.WorksFor != "" {
		return scenarios.Steps{fault, scenarios.Keep{Client: p.client, For: p.variant.WorksFor}}
	}
	return scenarios.Steps{fault}
}

// sequel returns what it puts after that step, so that the harm shows whatever the play goes on to do.
func (p placement) sequel() scenarios.Steps {
	try, leave := scenarios.Acquire{Client: rival, Wait: noWait}, scenarios.Release{Client: rival}
	retry := scenarios.Release{Client: p.client, Stale: true}
	switch {
	case p.variant.Sequel == nemesis.Retry:
		return scenarios.Steps{calm, retry}
	case p.variant.Sequel == nemesis.RelockThenRetry:
		return scenarios.Steps{calm, scenarios.Acquire{Client: p.client}, retry, try, scenarios.Check{Client: p.client}, leave, scenarios.Release{Client: p.client}}
	case p.leases && p.variant.sparesTheLease():
		// A lease that is shorter than its holder thinks shows only if a rival waits it out.
		return scenarios.Steps{calm, try, leave, scenarios.Acquire{Client: rival, Wait: outlasting}, leave}
	}
	return nil
}
