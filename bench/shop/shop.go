// Package shop makes up long histories of clients that buy under a lock.
package shop

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

// Shop says what history to make.
type Shop struct {
	Clients, Keys int
	Events        int64 // roughly
	Unlocked      bool  // everyone is granted at once, which makes the history illegal
	Mishaps       int   // one step in so many is a timeout or a crash; zero is none
	// Permits, if above one, makes the lock a semaphore. Readers is how many buyers in a hundred take
	// it in the shared mode. Those who do not have it to themselves only look at the stock.
	Permits, Readers int
}

type shelf struct {
	name                  string
	stock, version, token int64
	holders               []*buyer
	line                  []*buyer // waiting for the lock
}

type buyer struct {
	name, grant string
	step        int
	looks       bool // It holds a part of the lock.
	shelf       *shelf
	saw         history.Value
}

// A purchase is an invoke, an invoke and a completion for each of these, and a completion.
var calls = [...]history.Func{history.Acquire, history.Read, history.Check, history.Write, history.Release}

// The steps of a purchase at which something happens.
const (
	granted  = 2
	read     = 4
	written  = 8
	released = 10
	done     = 11
)

func (s Shop) declared() history.Value {
	v := history.Value{Caps: []string{"token", "renews"}, Bound: time.Hour, Permits: s.Permits}
	if s.Permits > 0 {
		v.Caps = append(v.Caps, "counting")
	}
	if s.Readers > 0 {
		v.Caps = append(v.Caps, history.Shared)
	}
	return v
}

type day struct {
	Shop
	rec            *history.Recorder
	rng            *rand.Rand
	shelves        []shelf
	awake          []*buyer
	events, grants int64
}

// Write writes the history. All but its times is the same on every call.
func (s Shop) Write(out io.Writer) error {
	d := &day{Shop: s, rec: history.NewRecorder(out, history.Header{}), rng: rand.New(rand.NewPCG(1, 2)), shelves: make([]shelf, s.Keys)}
	d.alone(history.Runner, history.Start, "", history.Value{})
	for i := range d.shelves {
		d.shelves[i] = shelf{name: fmt.Sprint("k", i), stock: s.Events}
		d.alone(history.Store, history.Setup, d.shelves[i].name, history.Value{N: s.Events})
	}
	for i := range s.Clients {
		d.awake = append(d.awake, &buyer{name: fmt.Sprint("c", i)})
		d.alone(d.awake[i].name, history.Init, "", d.declared())
	}
	for d.events < s.Events {
		d.turn(d.rng.IntN(len(d.awake)))
	}
	for _, k := range d.shelves {
		d.alone(history.Store, history.Final, k.name, history.Value{N: k.stock, Version: k.version})
	}
	d.alone(history.Runner, history.End, "", history.Value{})
	return d.rec.Flush()
}

func (d *day) record(e history.Event) {
	d.rec.Record(e)
	d.events++
}

func (d *day) alone(process string, f history.Func, key string, v history.Value) {
	d.record(history.Event{Process: process, Type: history.Info, F: f, Key: key, Value: v})
}

// turn takes one buyer a step further, or puts it to sleep until the lock is free.
func (d *day) turn(i int) {
	b := d.awake[i]
	switch {
	case b.step == 0:
		d.grants++
		b.grant, b.shelf = "g"+strconv.FormatInt(d.grants, 10), &d.shelves[d.rng.IntN(d.Keys)]
		b.looks = d.Permits > 1 || d.Readers > 0 && d.rng.IntN(100) < d.Readers
		d.advance(b)
	case b.step == granted && !d.Unlocked && !slices.Contains(b.shelf.holders, b) && (len(b.shelf.line) > 0 || !d.hasRoom(b)):
		b.shelf.line = append(b.shelf.line, b)
		last := len(d.awake) - 1
		d.awake[i], d.awake = d.awake[last], d.awake[:last]
	case d.Mishaps > 0 && b.step != written && d.rng.IntN(d.Mishaps) == 0:
		d.mishap(b) // not during a write, which would leave isolation undecided
	default:
		d.advance(b)
	}
}

// next is the event of a buyer's step, without its details.
func (b *buyer) next() history.Event {
	e := history.Event{Process: b.name, Type: history.Invoke, Key: b.shelf.name, Grant: b.grant, F: history.Purchase}
	if b.step > 0 && b.step < done {
		if e.F = calls[(b.step-1)/2]; b.step%2 == 0 {
			e.Type = history.OK
		}
	}
	return e
}

func (d *day) advance(b *buyer) {
	k, e := b.shelf, b.next()
	switch b.step {
	case granted - 1:
		if b.looks && d.Readers > 0 {
			e.Value.Mode = history.Shared
		}
	case granted:
		if k.token++; !d.Unlocked && !slices.Contains(k.holders, b) {
			k.holders = append(k.holders, b)
		}
		e.Token = strconv.FormatInt(k.token, 10)
	case read:
		b.saw = history.Value{N: k.stock, Version: k.version}
		e.Value = b.saw
	case written:
		k.stock, k.version = b.saw.N-1, k.version+1
		e.Value = history.Value{N: k.stock, Version: k.version, Base: b.saw.Version}
	case released:
		d.free(b)
	case done:
		e.Type, e.Value = history.OK, history.Value{Done: true, N: b.saw.N - 1}
	}
	if b.looks && e.F == history.Purchase {
		e.F, e.Value = history.Report, history.Value{}
	}
	d.record(e)
	if b.step = (b.step + 1) % (done + 1); b.looks && b.step == written-1 {
		b.step += 2
	}
}

// mishap ends a buyer's life: its open calls time out, or never complete.
func (d *day) mishap(b *buyer) {
	if d.rng.IntN(2) == 0 {
		e := b.next()
		open := e.Type == history.OK
		if e.Type, e.Error = history.Info, "timed out"; open {
			d.record(e)
		}
		if e.F = history.Purchase; b.looks {
			e.F = history.Report
		}
		d.record(e)
	}
	d.alone(b.name, history.Exit, "", history.Value{})
	d.alone(b.name, history.Init, "", d.declared())
	d.free(b)
	b.step = 0
}

func (d *day) hasRoom(b *buyer) bool {
	holders := b.shelf.holders
	return len(holders) == 0 || b.looks && holders[0].looks && (d.Permits == 0 || len(holders) < d.Permits)
}

func (d *day) free(b *buyer) {
	k := b.shelf
	k.holders = slices.DeleteFunc(k.holders, func(holder *buyer) bool { return holder == b })
	for len(k.line) > 0 && d.hasRoom(k.line[0]) {
		k.holders, d.awake, k.line = append(k.holders, k.line[0]), append(d.awake, k.line[0]), k.line[1:]
	}
}
