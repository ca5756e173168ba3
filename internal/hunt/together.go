package hunt

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/nemesis"
)

// errMissedStrike is the end of a trial whose servers were struck before it had come to its own fault.
var errMissedStrike = errors.New("the servers were struck for other trials, before this one was ready")

// strike lets many trials share one fault on a server, each at its own position. Each is held
// there until all have come. The fault then happens once, and is in the history of each.
type strike struct {
	ready, arrived *gathering
	lead           time.Duration // the longest among the trials
	limit          time.Duration // for the first to arrive to wait

	mu   sync.Mutex
	done map[string]func() error // by what is done, and to which server
}

func newStrike(jobs []job, ttl time.Duration) *strike {
	s := &strike{ready: newGathering(len(jobs)), arrived: newGathering(len(jobs)), limit: ttl/4 + 150*time.Millisecond, done: map[string]func() error{}}
	for _, j := range jobs {
		s.lead = max(s.lead, j.lead)
	}
	return s
}

// gathering opens once all have come, or one of them will wait no longer.
type gathering struct {
	mu      sync.Mutex
	missing int
	open    chan struct{}
}

func newGathering(n int) *gathering { return &gathering{missing: n, open: make(chan struct{})} }

// come counts some in, and reports whether they were in time.
func (g *gathering) come(n int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.missing <= 0 {
		return false
	}
	if g.missing -= n; g.missing <= 0 {
		close(g.open)
	}
	return true
}

// member is one trial's part in a strike.
type member struct {
	*strike
	counted sync.Once // among those that are ready
	arrival sync.Once
	inTime  bool
}

// begin holds the trial back, so that all come to their positions at about the same time.
func (m *member) begin(ctx context.Context, lead time.Duration) {
	m.counted.Do(func() { m.ready.come(1) })
	select {
	case <-ctx.Done():
	case <-m.ready.open:
		time.Sleep(m.lead - lead)
	}
}

// arrive waits for the others, and reports whether the trial has its part in the fault.
func (m *member) arrive() bool {
	m.arrival.Do(func() {
		m.inTime = m.arrived.come(1)
		select {
		case <-m.arrived.open:
		case <-time.After(m.limit):
			m.arrived.come(1 << 30)
		}
	})
	return m.inTime
}

// leave follows the trial, and reports whether it had its part.
func (m *member) leave() bool {
	m.counted.Do(func() { m.ready.come(1) })
	m.arrival.Do(func() { m.arrived.come(1) })
	return m.inTime
}

// once does something to a server for all the trials.
func (m *member) once(what string, do func() error) error {
	if !m.arrive() {
		return backend.ErrDown
	}
	m.mu.Lock()
	if m.done[what] == nil {
		m.done[what] = sync.OnceValue(do)
	}
	do = m.done[what]
	m.mu.Unlock()
	return do()
}

// share puts the strike between a trial's faults and the servers.
func (m *member) share(w *nemesis.World) {
	for name, server := range w.Servers {
		w.Servers[name] = sharedServer{server, m, name}
	}
	for i, l := range w.Links {
		if w.Servers[l.From] != nil {
			w.Links[i].Wire = sharedWire{l.Wire, m}
		}
	}
}

type sharedServer struct {
	nemesis.Server
	member *member
	name   string
}

func (s sharedServer) Running() bool { return true }
func (s sharedServer) Pause() error  { return s.member.once("pause "+s.name, s.Server.Pause) }
func (s sharedServer) Resume() error { return s.heal("resume ", s.Server.Resume) }
func (s sharedServer) Kill() error   { return s.member.once("kill "+s.name, s.Server.Kill) }

func (s sharedServer) Start(ctx context.Context) error {
	return s.heal("start ", func() error { return s.Server.Start(ctx) })
}

func (s sharedServer) heal(what string, do func() error) error {
	if !s.member.arrive() {
		return nil
	}
	return s.member.once(what+s.name, do)
}

// sharedWire is a link between servers. The trials' impairments add up to one.
type sharedWire struct {
	nemesis.Wire
	member *member
}

func (w sharedWire) Impair(dir traffic.Direction, imp traffic.Impairment) (undo func()) {
	if !w.member.arrive() {
		return func() {}
	}
	return w.Wire.Impair(dir, imp)
}
