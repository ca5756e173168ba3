package wire

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"

	"github.com/lockpick/lockpick/internal/traffic"
)

const toxicName = "lockpick"

// abandoned is how long a write may block. Toxiproxy stops reading from a toxic
// once the receiver is gone, without telling it.
const abandoned = 2 * time.Minute

func init() { toxics.Register(toxicName, new(toxic)) }

// toxic is the only Toxiproxy toxic that we use. Every network fault steers it.
type toxic struct{ way *way }

// GetBufferSize lets messages queue behind a delayed one with their own timestamps.
func (*toxic) GetBufferSize() int { return 128 }

// Pipe carries one direction of one connection.
func (t *toxic) Pipe(stub *toxics.ToxicStub) {
	if cut, ok := t.way.join(); ok {
		(&flow{way: t.way, stub: stub, cut: cut}).run()
		t.way.leave(cut)
	}
	stub.Close()
	for range stub.Input { // lets Toxiproxy's reader finish
	}
}

// way is the state that all connections share in one direction of a link.
type way struct {
	used atomic.Bool // some data has entered it

	mu          sync.Mutex
	impairments []*traffic.Impairment
	traps       []*Trap
	changed     chan struct{} // closed and replaced on each change
	cuts        map[chan struct{}]struct{}
	closed      bool
}

func newWay() *way {
	return &way{changed: make(chan struct{}), cuts: map[chan struct{}]struct{}{}}
}

func (w *way) change(edit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	edit()
	close(w.changed)
	w.changed = make(chan struct{})
}

func (w *way) join() (cut chan struct{}, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, false
	}
	cut = make(chan struct{})
	w.cuts[cut] = struct{}{}
	return cut, true
}

func (w *way) leave(cut chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.cuts, cut)
}

func (w *way) reset() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	open := len(w.cuts)
	for cut := range w.cuts {
		close(cut)
	}
	clear(w.cuts)
	return open
}

func (w *way) close() {
	w.change(func() { w.closed = true })
	w.reset()
}

// count counts one message, and returns the traps that it springs.
func (w *way) count() (sprung []*Trap) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.traps {
		if t.left.Add(-1) == 0 {
			close(t.sprung)
			sprung = append(sprung, t)
		}
	}
	return sprung
}

func (w *way) current() ([]*traffic.Impairment, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.impairments, w.changed
}

// flow is one direction of one connection. Its methods return false once the
// connection is to be closed.
type flow struct {
	way  *way
	stub *toxics.ToxicStub
	cut  <-chan struct{}
}

func (f *flow) run() {
	for {
		select {
		case <-f.cut:
			return
		case chunk := <-f.stub.Input:
			if chunk == nil {
				f.whileHeld(nil, nil) // a close crosses no partition either
				return
			}
			f.way.used.Store(true)
			if !f.trapped() || !f.impaired(chunk) || !f.deliver(chunk) {
				return
			}
		}
	}
}

func (f *flow) trapped() bool {
	for _, t := range f.way.count() {
		select {
		case <-f.cut:
			return false
		case <-t.freed:
			if t.drop {
				return false
			}
		}
	}
	return true
}

func (f *flow) impaired(chunk *stream.StreamChunk) bool {
	met, _ := f.way.current()
	if len(met) == 0 {
		return true
	}
	due := chunk.Timestamp
	for _, imp := range met {
		if imp.Touched != nil {
			imp.Touched(chunk.Data)
		}
		if imp.Delay == nil {
			continue
		}
		if now := time.Now(); imp.Serial && due.Before(now) {
			due = now
		}
		due = due.Add(imp.Delay(len(chunk.Data)))
	}
	return f.until(due) && f.whileHeld(chunk.Data, met)
}

// until waits out a delay, or only until no delay is left in force: once healed,
// a link must be as good as the history says.
func (f *flow) until(due time.Time) bool {
	for {
		now, changed := f.way.current()
		wait := time.Until(due)
		if wait <= 0 || !slices.ContainsFunc(now, func(imp *traffic.Impairment) bool { return imp.Delay != nil }) {
			return true
		}
		select {
		case <-f.cut:
			return false
		case <-changed:
		case <-time.After(wait):
		}
	}
}

// whileHeld waits out every hold, and shows the data to those that have not met it.
func (f *flow) whileHeld(data []byte, met []*traffic.Impairment) bool {
	for {
		now, changed := f.way.current()
		held := false
		for _, imp := range now {
			held = held || imp.Hold
			if imp.Hold && imp.Touched != nil && data != nil && !slices.Contains(met, imp) {
				imp.Touched(data)
			}
		}
		if !held {
			return true
		}
		met = now
		select {
		case <-f.cut:
			return false
		case <-changed:
		}
	}
}

func (f *flow) deliver(chunk *stream.StreamChunk) bool {
	select {
	case <-f.cut: // a reset wins over a heal that followed it
		return false
	default:
	}
	select {
	case f.stub.Output <- chunk:
		return true
	default:
	}
	select {
	case f.stub.Output <- chunk:
		return true
	case <-f.cut:
	case <-time.After(abandoned):
	}
	return false
}
