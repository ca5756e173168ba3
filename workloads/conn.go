package workloads

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
)

// ErrKilled is the end of a call on a client that a fault has killed.
var ErrKilled = errors.New("the client was killed")

// Conn makes the calls on one process of a driver, from its init to its death.
type Conn struct {
	conn   *driver.Conn
	caps   []locks.Cap
	life   int         // from 1
	broken func(error) // told when the process misbehaves or dies unasked

	turn   chan struct{} // taken for each request, unless the driver is concurrent
	killed context.Context
	kill   context.CancelFunc

	mu      sync.Mutex
	waiting map[int64]owed
}

// owed is a reply that has not come yet.
type owed struct {
	op  driver.Op
	due time.Time
}

// NewConn wraps a connection whose init declared these caps.
func NewConn(conn *driver.Conn, caps []locks.Cap, life int, broken func(error)) *Conn {
	d := &Conn{conn: conn, caps: caps, life: life, broken: broken, waiting: map[int64]owed{}}
	d.killed, d.kill = context.WithCancel(context.Background())
	if !d.Can(locks.CapConcurrent) {
		d.turn = make(chan struct{}, 1)
	}
	return d
}

// owner keeps a restarted client from being taken for the dead one by a reentrant lock.
func (d *Conn) owner(client string) string {
	if d.life == 1 {
		return client
	}
	return fmt.Sprintf("%s#%d", client, d.life)
}

// Can reports whether the driver declared a cap.
func (d *Conn) Can(c locks.Cap) bool { return slices.Contains(d.caps, c) }

// Killed says that the process is about to die by our hand.
func (d *Conn) Killed() { d.kill() }

// Overdue returns an error if a reply that was due before the given time is still owed.
func (d *Conn) Overdue(before time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, reply := range d.waiting {
		if reply.due.Before(before) {
			return fmt.Errorf("no reply to %s (id %d), %v after it was due; answer every request, and flush stdout",
				reply.op, id, time.Since(reply.due).Round(time.Second))
		}
	}
	return nil
}

// Time asks the driver for its wall clock, or returns errors.ErrUnsupported.
func (d *Conn) Time(ctx context.Context) (time.Time, error) {
	reply, err := d.call(ctx, driver.Request{Op: driver.Time}, nil, nil)
	if err == nil && (reply.Result != driver.OK || reply.UnixMilli == 0) {
		err = errors.ErrUnsupported
	}
	return time.UnixMilli(reply.UnixMilli), err
}

// call makes one request. sending runs just before it leaves, and not at all if
// it never does.
func (d *Conn) call(ctx context.Context, req driver.Request, sending, queued func()) (driver.Reply, error) {
	if d.turn != nil && req.Op != driver.Cancel {
		select {
		case d.turn <- struct{}{}:
			defer func() { <-d.turn }()
		case <-ctx.Done():
			return driver.Reply{}, context.Cause(ctx)
		}
	}
	if d.killed.Err() != nil {
		return driver.Reply{}, ErrKilled
	}
	if req.ID == 0 {
		req.ID = d.conn.NextID()
	}
	defer d.expect(req)()
	if sending != nil {
		sending()
	}
	reply, err := d.conn.Call(ctx, req, queued)
	switch {
	case d.killed.Err() != nil: // even a reply in hand: the history has the client dead
		return reply, ErrKilled
	case err != nil && ctx.Err() == nil:
		d.broken(err)
	}
	return reply, err
}

func (d *Conn) expect(req driver.Request) (settle func()) {
	due := time.Now()
	if req.WaitMillis != nil {
		due = due.Add(time.Duration(*req.WaitMillis) * time.Millisecond)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting[req.ID] = owed{req.Op, due}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waiting, req.ID)
	}
}
