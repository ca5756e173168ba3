package hunt

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// This file fits the plays, most of which are written for a mutex, to a lock that several may hold.

// maxPermits bounds the processes of a trial, which has one for each permit.
const maxPermits = 16

// occupants are the clients that take up a semaphore's other permits. No fault is placed on them.
var occupants = func() (names []string) {
	for i := range maxPermits {
		names = append(names, "other"+strconv.Itoa(i+1))
	}
	return names
}()

// room is how many may hold the hunted lock.
type room struct {
	permits   int // zero unless it is a semaphore
	readWrite bool
}

func roomOf(caps []locks.Cap, permits int) (r room, err error) {
	if r.readWrite = slices.Contains(caps, locks.CapShared); slices.Contains(caps, locks.CapCounting) {
		r.permits = permits
	}
	if r.permits > maxPermits {
		err = &scenarios.InputError{Err: fmt.Errorf("a hunt starts a process for each permit, and takes up to %d; its bugs show with few, so try --set permits=3", maxPermits)}
	}
	return r, err
}

func (r room) semaphore() bool { return r.permits > 1 && !r.readWrite }

// workload returns one in which only the lock's bugs, or a late write, can do harm. A holder that
// outstays its lease overdraws any pool and tears any report, which would say nothing of the lock.
func (r room) workload(asked string) string {
	switch {
	case r.semaphore() || asked == workloads.Pool.Name:
		return workloads.Lookup.Name
	case asked == workloads.Reports.Name:
		return workloads.All[0].Name
	}
	return asked
}

// fit returns the ways to tell a play. A semaphore is left with only as many permits as the play
// is written for. On a read-write lock, a play for writers is also told with a, and with b, reading.
func (r room) fit(p *play) []*play {
	p.readers = slices.DeleteFunc(slices.Clone(p.Clients), func(client string) bool {
		return !slices.ContainsFunc(p.Steps.Flat(), func(step scenarios.Step) bool {
			return askerOf(step) == client && scenarios.ModeOf(step) == locks.Shared
		})
	})
	switch {
	case p.takesTwoPermits() && !r.semaphore():
		return nil
	case r.semaphore():
		p.Steps = append(r.occupy(p), p.Steps...)
	case r.readWrite && len(p.readers) == 0:
		return []*play{p, p.withReader("a"), p.withReader("b")}
	}
	return []*play{p}
}

// occupy returns the step, if one is needed, that takes up the permits which a play does not use.
func (r room) occupy(p *play) scenarios.Steps {
	others := r.permits - 1
	if p != nil && p.takesTwoPermits() {
		others--
	}
	if !r.semaphore() || others == 0 {
		return nil
	}
	return scenarios.Steps{scenarios.Occupy{Clients: occupants[:others]}}
}

// refill shows, after a play, whether all of the lock has come back. It leaves a semaphore with one free permit.
func (r room) refill(first, second string) scenarios.Steps {
	fill := scenarios.Fill{Clients: append([]string{first, second}, occupants[:max(r.permits-2, 0)]...)}
	switch {
	case r.semaphore():
		return append(scenarios.Steps{scenarios.Stop{}, fill}, r.occupy(nil)...)
	case r.readWrite:
		return scenarios.Steps{fill}
	}
	return nil
}

func (p *play) takesTwoPermits() bool { return slices.Contains(p.Tags, string(locks.CapCounting)) }

func (p *play) withReader(client string) *play {
	s := *p.Scenario
	s.Name += ", " + client + " reading"
	return &play{Scenario: &s, tally: &survey.Play{Name: s.Name}, readers: []string{client}}
}

// rivalReads reports whether the rival of a struck client is a reader. It is so only if that conflicts with the client.
func (p *play) rivalReads(struck string) bool {
	return len(p.readers) > 0 && !slices.Contains(p.readers, struck)
}

// reading returns the steps with some clients asking as readers, wherever no mode is named.
func reading(steps scenarios.Steps, readers []string) scenarios.Steps {
	return rewritten(steps, func(step scenarios.Step) scenarios.Step {
		if scenarios.ModeOf(step) != "" || !slices.Contains(readers, askerOf(step)) {
			return step
		}
		if run, ok := step.(scenarios.Run); ok {
			run.Mode = locks.Shared
			return run
		}
		acquire := step.(scenarios.Acquire)
		acquire.Mode = locks.Shared
		return acquire
	})
}

// starvationNote says how a writer fared among readers.
func starvationNote(report *checker.Report) string {
	i := slices.IndexFunc(report.Figures, func(f checker.Figure) bool { return f.Name == checker.WriterOvertaken })
	switch {
	case i < 0:
		return ""
	case report.Figures[i].Value == 0:
		return "Writers do not starve: no reader that asked after a waiting writer was let in before it."
	}
	return fmt.Sprintf("Writers can starve: %.0f readers that asked after a waiting writer were let in before it. "+
		"That breaks no promise; to prevent it, have a waiting writer keep new readers out.", report.Figures[i].Value)
}
