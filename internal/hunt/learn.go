package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/nemesis"
)

// errNoMessages is the end of a hunt that has nowhere to place a fault, although the driver may have greeted the servers.
var errNoMessages = errors.New("the driver sent no message to the servers that Lockpick started in any play, so nothing was tested; " +
	"take the lock through the addresses in the `endpoints` of `init`, and through no others")

// learn runs each play with no fault, and adds its placements to the sweep. That goes by the plays'
// order, so that the shortest play which has a placement tells it, and the search can begin at once.
func (lk *lock) learn(ctx, timed context.Context) error {
	plays := lk.plays
	type lesson struct {
		positions []position
		err       error
	}
	var running sync.WaitGroup
	defer running.Wait()
	lessons := make([]chan lesson, len(plays))
	for i, p := range plays {
		lessons[i] = make(chan lesson, 1)
		admitted := make(chan struct{})
		running.Go(func() {
			positions, err := lk.learnPlay(ctx, timed, p, sync.OnceFunc(func() { close(admitted) }))
			lessons[i] <- lesson{positions, err}
		})
		<-admitted
	}
	informative := lk.base.Driver == ""
	for i, p := range plays {
		l := <-lessons[i]
		if l.err != nil {
			return fmt.Errorf("in the play %q, with no fault: %w", p.Name, l.err)
		}
		informative = informative || p.tally.Broken || slices.ContainsFunc(l.positions, func(at position) bool { return at.message != nil })
		if informative && !p.tally.Broken {
			lk.place(p, l.positions, nil)
		}
	}
	if !informative {
		return errNoMessages
	}
	return nil
}

// learnPlay returns the positions that a play had in each of two runs, which leaves out a heartbeat that came by chance.
func (lk *lock) learnPlay(ctx, timed context.Context, p *play, admitted func()) ([]position, error) {
	defer admitted()
	var found [2][]position
	var errs [2]error
	var running sync.WaitGroup
	s, offset := lk.lesson(p)
	for i := range found {
		if i > 0 && !p.takesFaults() {
			break
		}
		running.Go(func() {
			messages := new(tap)
			t, err := lk.run(ctx, job{scenario: s, fresh: p.forNewClient(), urgent: true, tap: messages, admitted: admitted})
			if errs[i] = err; err != nil {
				return
			}
			found[i], errs[i] = lk.positionsIn(t, p, messages, offset)
			if note := starvationNote(t.report); slices.Contains(p.Tags, starves) && note != "" {
				lk.outcomes.note(note)
			}
			if lk.judge(timed, t, false) == buggy {
				lk.outcomes.broke(p.tally)
			}
		})
	}
	running.Wait()
	err := cmp.Or(errs[0], errs[1])
	if errors.Is(err, errPromoted) {
		return nil, nil
	}
	if err != nil && p.hasOddTTL() && ctx.Err() == nil {
		lk.outcomes.note("The lock could not be tried with a TTL that is no round number: " + err.Error())
		return nil, nil
	}
	return slices.DeleteFunc(found[0], func(one position) bool {
		return !slices.ContainsFunc(found[1], func(other position) bool { return other.place == one.place && other.step == one.step })
	}), err
}

func (lk *lock) positionsIn(t *trial, p *play, messages *tap, offset int) ([]position, error) {
	if !p.takesFaults() {
		return nil, nil
	}
	c, err := folder.ReadHistory(t.dir, readCourse)
	if err != nil {
		return nil, err
	}
	return p.positionsIn(c, messages.messages, offset, lk.servers, lk.ttl), nil
}

// place adds the placements at some positions to the sweep.
func (lk *lock) place(p *play, positions []position, after *placement) {
	var all []placement
	for _, at := range positions {
		for _, one := range placementsAt(p, at, lk.variants, lk.runner.caps()) {
			if one.after = after; after == nil || one.variant.loses() && !one.variant.unusual {
				all = append(all, one)
			}
		}
		if after == nil {
			lk.outcomes.learn(at)
		}
	}
	lk.outcomes.plan(p.tally, lk.sweep.add(all, func(one placement) reach { return reachOf(one.before(lk.servers)) }))
}

// learnPairs places a second fault at each command with which a client answered the first: a retry, or a clean-up.
func (lk *lock) learnPairs(t *trial, first placement, messages *tap) {
	positions, _ := lk.positionsIn(t, first.play, messages, len(warmUp(first.client))+1) // The checker has just read the history whole.
	struck := slices.IndexFunc(positions, func(at position) bool {
		return at.message != nil && *at.message == *first.message && at.step == first.step
	})
	if struck < 0 {
		return
	}
	following := slices.DeleteFunc(positions[struck+1:], func(at position) bool {
		answers := at.client == first.client && at.step == first.step && at.call == first.call
		return !answers || lk.outcomes.learnt(at) && !at.again || at.side == nemesis.Replies && at.message.Reply == first.message.Request && at.command == first.command
	})
	lk.place(first.play, following[:min(len(following), maxAnswers)], &first)
}

// maxAnswers is how many messages after a fault get a second one: both sides of two commands.
const maxAnswers = 4

// tally is where a play's trials are counted.
func (p placement) tally() *survey.Tally { return &p.play.tally.Tally }
