package wire

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/internal/traffic"
)

// Impair applies an impairment until undone. One that only has Touched watches.
func (l *Link) Impair(dir traffic.Direction, imp traffic.Impairment) (undo func()) {
	w := l.ways[dir]
	w.change(func() { w.impairments = append(slices.Clip(w.impairments), &imp) })
	return func() { w.change(func() { w.impairments = without(w.impairments, &imp) }) }
}

// Trap catches one message.
type Trap struct {
	match  traffic.Match
	caught *caught // set before sprung is closed
	ways   []*way
	left   atomic.Int64 // messages to come, this one included
	sprung chan struct{}
	freed  chan struct{}
	once   sync.Once
	ending ending
}

// ending is what becomes of a caught message.
type ending int

const (
	released ending = iota
	dropped
	deliveredLast
)

// NewTrap holds the message that matches from now on the links taken together, and all
// that follows it on its connection.
func NewTrap(match traffic.Match, links ...*Link) *Trap {
	t := &Trap{match: match, sprung: make(chan struct{}), freed: make(chan struct{})}
	t.left.Store(int64(match.Nth))
	for _, l := range links {
		w := l.ways[match.Dir]
		t.ways = append(t.ways, w)
		w.change(func() { w.traps = append(w.traps, t) })
	}
	return t
}

// Sprung is closed once the message is caught.
func (t *Trap) Sprung() <-chan struct{} { return t.sprung }

// Caught returns the message, once the trap has sprung.
func (t *Trap) Caught() traffic.Message { return t.caught.Message }

// Refuse has a caught request answered with one of the codec's errors once it is released, or reports that it cannot.
func (t *Trap) Refuse(with string) bool { return t.caught.conn.refuse(t.caught, with) }

// Release delivers the message, or disarms a trap that has not sprung.
func (t *Trap) Release() { t.free(released) }

// Drop discards the message and closes its connection.
func (t *Trap) Drop() { t.free(dropped) }

// DeliverLast delivers a caught message, and closes its connection right behind it.
func (t *Trap) DeliverLast() {
	t.free(deliveredLast)
	select {
	case <-t.caught.conn.gone[t.match.Dir]:
		time.Sleep(lastWrite)
	case <-time.After(patience): // Another fault is holding it.
	}
}

// lastWrite is time enough for Toxiproxy to write what it has been handed. It does not say when it has.
const lastWrite = 20 * time.Millisecond

func (t *Trap) free(how ending) {
	t.once.Do(func() {
		t.ending = how
		for _, w := range t.ways {
			w.change(func() { w.traps = without(w.traps, t) })
		}
		close(t.freed)
	})
}

// without copies, since connections read the old slice outside the lock.
func without[T comparable](all []T, one T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return x == one })
}

// Healthy reports whether nothing now refuses, holds, delays or traps traffic.
func (l *Link) Healthy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refusals == 0 && l.ways[traffic.Request].healthy() && l.ways[traffic.Reply].healthy()
}

func (w *way) healthy() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	harms := func(imp *traffic.Impairment) bool { return imp.Hold || imp.Delay != nil }
	return len(w.traps) == 0 && !slices.ContainsFunc(w.impairments, harms)
}
