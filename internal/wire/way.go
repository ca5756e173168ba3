package wire

import (
	"sync"
	"sync/atomic"

	"github.com/lockpick/lockpick/internal/traffic"
)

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

func (w *way) trapping() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.traps) > 0
}

// count counts one message, and returns the traps that it springs.
func (w *way) count(m *caught) (sprung []*Trap) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.traps {
		if t.match.Counts(m.Message) && t.left.Add(-1) == 0 {
			t.caught = m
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
