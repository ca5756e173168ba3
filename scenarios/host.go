package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/scenarios/client"
	"github.com/lockpick/lockpick/workloads"
)

// host is the process of one or more clients, through all its lives.
type host struct {
	session *session
	clients []string
	seat    *client.Seat // mu guards its process

	starting sync.Mutex
	settings *settings // for the TTL that its first init reported

	mu       sync.Mutex
	lives    int
	driver   *workloads.Driver
	clock    *clock.Clock // nil until a fault needs it
	clockDir string
}

func (s *session) newHost(clients []string) (_ *host, err error) {
	h, log := &host{session: s, clients: clients}, filepath.Join(s.logs, clients[0]+".log")
	if s.opt.Loan.Covers(clients) {
		h.seat, err = s.opt.Loan.Take(clients[0], log)
	}
	if h.seat == nil && err == nil {
		h.seat, err = client.NewSeat(clients[0], s.cluster, log)
	}
	return h, err
}

func (h *host) Clients() []string { return h.clients }

func (h *host) current() (*client.Process, *workloads.Driver) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.seat.Process, h.driver
}

// live returns the running driver, and starts one if the last was killed.
func (h *host) live(ctx context.Context) (*workloads.Driver, error) {
	if _, d := h.current(); d != nil {
		return d, nil
	}
	h.starting.Lock()
	defer h.starting.Unlock()
	for {
		if _, d := h.current(); d != nil {
			return d, nil
		}
		began := time.Now()
		err := h.start(ctx)
		if err == nil {
			continue
		}
		// A fault may keep a restarted client from connecting. That is no error.
		if ctx.Err() != nil || h.session.nemesis.Calm().Before(began) {
			h.session.fail(err)
			return nil, err
		}
		_ = sleep(ctx, 50*time.Millisecond) // the next start reports an ended ctx
	}
}

func (h *host) start(ctx context.Context) error {
	s := h.session
	if kept, _ := h.current(); kept != nil {
		return h.adopt(kept, h.seat.Greeting)
	}
	l, err := s.runner.StartDriver(s.plan, h.seat.Log)
	if err != nil {
		return fmt.Errorf("start client %s: %w", h.clients[0], err)
	}
	reply, err := l.Init(ctx, s.cluster, h.seat.Access, s.cluster.RealTTL(), s.plan.LockParams())
	if err != nil {
		err = h.blame(l, err)
	} else if err = s.plan.offers(reply.Caps); err == nil {
		err = h.adopt(l, reply)
	}
	if err != nil {
		l.End()
	}
	return err
}

// adopt puts a process that has answered init to work.
func (h *host) adopt(l *client.Process, reply driver.Reply) error {
	s := h.session
	if h.settings == nil {
		ttl := cmp.Or(s.lease.Instead, time.Duration(reply.TTLMillis)*time.Millisecond, s.cluster.RealTTL())
		settled, failed := settle(s.plan.Params, ttl)
		if failed != nil {
			return failed
		}
		settled.used = nil
		h.settings = settled
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.clock != nil {
		if err := cluster.Attach(h.clock, l.Tree); err != nil {
			return err
		}
	}
	h.record(history.Init, history.Value{Caps: texts(s.lease.Caps(reply.Caps)), TTL: h.settings.ttl, Bound: h.settings.bound, Host: h.clients[0]})
	h.seat.Process, h.seat.Greeting = l, reply
	h.lives++
	h.driver = workloads.NewDriver(l.Conn, reply.Caps, h.lives, func(err error) { s.fail(h.blame(l, err)) })
	l.OnBreak(s.lasting, func(err error) { s.fail(h.blame(l, err)) })
	return nil
}

func (h *host) record(f history.Func, value history.Value) {
	for _, name := range h.clients {
		h.session.recorder.Record(history.Event{Process: name, Type: history.Info, F: f, Value: value})
	}
}

func (h *host) blame(l *client.Process, err error) error {
	return h.session.plan.withCommand(fmt.Errorf("the driver of client %s failed: %w", h.clients[0], l.Explain(err)))
}

// withCommand adds to an outside driver's error how it was started.
func (p *Plan) withCommand(err error) error {
	if p.Driver != "" {
		return fmt.Errorf("%w\nits command, run in %s: %s", err, cmp.Or(p.DriverDir, "the working folder"), p.Driver)
	}
	return err
}

func (h *host) checkOverdue(before time.Time) {
	if l, d := h.current(); d != nil {
		if err := d.Overdue(before); err != nil {
			h.session.fail(h.blame(l, err))
		}
	}
}

func (h *host) Pause() error {
	l, _ := h.current()
	if l == nil {
		return cluster.ErrDown
	}
	return l.Tree.Pause()
}

func (h *host) Resume() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seat.Process == nil {
		return nil
	}
	return h.seat.Process.Tree.Resume()
}

func (h *host) Kill() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seat.Process == nil {
		return cluster.ErrDown
	}
	h.driver.Killed()
	h.seat.Process.End()
	h.seat.Process, h.driver = nil, nil
	h.record(history.Exit, history.Value{})
	return nil
}

func (h *host) Clock() (_ *clock.Clock, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seat.Process == nil {
		return nil, cluster.ErrDown
	}
	if h.clock == nil {
		if h.clockDir, err = h.session.runner.Supervisor.TempDir(); err != nil {
			return nil, err
		}
		if h.clock, err = clock.New(h.clockDir); err != nil {
			return nil, err
		}
	}
	return h.clock, cluster.Attach(h.clock, h.seat.Process.Tree)
}

func (h *host) Time(ctx context.Context) (time.Time, error) {
	_, d := h.current()
	if d == nil {
		return time.Time{}, cluster.ErrDown
	}
	return d.Time(ctx)
}

// close runs once nothing uses the host. What it fails to remove, the supervisor does.
func (h *host) close() {
	if loan := h.session.opt.Loan; loan.Covers(h.clients) {
		loan.Leave(h.seat)
	} else {
		h.seat.Close()
	}
	if h.clock != nil {
		_ = h.clock.Close()
		_ = os.RemoveAll(h.clockDir)
	}
}
