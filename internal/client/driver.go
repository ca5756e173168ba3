package client

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// Drivers starts the clients of one run that are drivers.
type Drivers struct {
	Plan     *scenarios.Plan
	Cluster  *cluster.Cluster
	Arena    *workloads.Arena
	Logs     string
	Loan     *Loan
	Lasting  context.Context // It ends with the run.
	Start    func(*Log) (*Process, error)
	Observer traffic.Observer // of the clients' links
	// Calm returns since when no fault has been active.
	Calm func() time.Time
	// TTL, unless it is zero, and Caps correct what a driver declares by what was measured.
	TTL  time.Duration
	Caps func(declared []locks.Cap) []locks.Cap
}

// Driver serves one or more clients from one host, and starts a new process after each kill.
type Driver struct {
	run     *Drivers
	clients []string
	host    *Host // mu guards its process

	starting sync.Mutex
	settings *scenarios.Settings // for the TTL that its first init reported

	mu       sync.Mutex
	lives    int
	conn     *workloads.Conn
	clock    *clock.Clock // nil until a fault needs it
	clockDir string
}

// New connects clients that share a process, which starts when it is first needed.
func (run *Drivers) New(clients []string) (_ *Driver, err error) {
	d, log := &Driver{run: run, clients: clients}, filepath.Join(run.Logs, clients[0]+".log")
	if d.host, err = run.Loan.take(log); d.host == nil && err == nil {
		d.host, err = NewHost(clients[0], run.Cluster, log)
	}
	if err != nil {
		return nil, err
	}
	for _, l := range d.host.Access.Links {
		l.Observe(traffic.As(clients[0], run.Observer))
	}
	return d, nil
}

// Newcomer starts a client that uses no store. It returns nil if the driver will not start.
func (run *Drivers) Newcomer(ctx context.Context, name string) (_ Client, stop func()) {
	d, err := run.New([]string{name})
	if err != nil {
		run.Arena.Fail(err)
		return nil, nil
	}
	if d.start(ctx) != nil {
		d.Close()
		return nil, nil
	}
	return d.Client(name, nil), d.Close
}

// Client returns one of its clients, given that client's own way to the store.
func (d *Driver) Client(name string, store locks.Storer) Client {
	return d.run.Arena.NewClient(name, d.live, store)
}

// Clients names its clients.
func (d *Driver) Clients() []string { return d.clients }

// Access returns its way into the cluster.
func (d *Driver) Access() cluster.Access { return d.host.Access }

// Declared returns the caps of its process, once that has started.
func (d *Driver) Declared() []locks.Cap { return d.host.Greeting.Caps }

// Settings returns the plan's parameters for its real TTL, once it has started.
func (d *Driver) Settings() *scenarios.Settings { return d.settings }

func (d *Driver) current() (*Process, *workloads.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.host.Process, d.conn
}

// live returns the running driver, and starts one if the last was killed.
func (d *Driver) live(ctx context.Context) (*workloads.Conn, error) {
	if _, conn := d.current(); conn != nil {
		return conn, nil
	}
	d.starting.Lock()
	defer d.starting.Unlock()
	for {
		if _, conn := d.current(); conn != nil {
			return conn, nil
		}
		began := time.Now()
		err := d.start(ctx)
		if err == nil {
			continue
		}
		// A fault may keep a restarted client from connecting. That is no error.
		if ctx.Err() != nil || d.run.Calm().Before(began) {
			d.run.Arena.Fail(err)
			return nil, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (d *Driver) start(ctx context.Context) error {
	run := d.run
	if kept, _ := d.current(); kept != nil {
		return d.adopt(kept, d.host.Greeting)
	}
	began := time.Now()
	process, err := run.Start(d.host.Log)
	if err != nil {
		return fmt.Errorf("start client %s: %w", d.clients[0], err)
	}
	reply, err := process.Init(ctx, run.Cluster, d.host.Access, run.Cluster.Granted(run.Plan.Settings.TTL), run.Plan.LockParams())
	if err != nil {
		err = d.blame(process, err)
	} else if err = run.Plan.Offers(reply.Caps); err == nil {
		run.Loan.started(process, time.Since(began))
		err = d.adopt(process, reply)
	}
	if err != nil {
		process.End()
	}
	return err
}

// adopt puts a process that has answered init to work.
func (d *Driver) adopt(process *Process, reply driver.Reply) error {
	run := d.run
	if d.settings == nil {
		ttl := cmp.Or(run.TTL, time.Duration(reply.TTLMillis)*time.Millisecond, run.Cluster.Granted(run.Plan.Settings.TTL))
		settled, err := run.Plan.SettingsFor(ttl)
		if err != nil {
			return err
		}
		d.settings = settled
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.clock != nil {
		if err := cluster.Attach(d.clock, process.Tree); err != nil {
			return err
		}
	}
	var caps []string
	for _, c := range run.Caps(reply.Caps) {
		caps = append(caps, string(c))
	}
	declared := history.Value{Caps: caps, TTL: d.settings.TTL, Bound: d.settings.Bound, Host: d.clients[0]}
	if slices.Contains(reply.Caps, locks.CapCounting) {
		declared.Permits = d.settings.Permits
	}
	d.record(history.Init, declared)
	d.host.Process, d.host.Greeting = process, reply
	d.lives++
	d.conn = workloads.NewConn(process.Conn, reply.Caps, d.lives, func(err error) { run.Arena.Fail(d.blame(process, err)) })
	process.OnBreak(run.Lasting, func(err error) { run.Arena.Fail(d.blame(process, err)) })
	return nil
}

func (d *Driver) record(f history.Func, value history.Value) {
	for _, name := range d.clients {
		d.run.Arena.Recorder.Record(history.Event{Process: name, Type: history.Info, F: f, Value: value})
	}
}

func (d *Driver) blame(process *Process, err error) error {
	return d.run.Plan.WithCommand(fmt.Errorf("the driver of client %s failed: %w", d.clients[0], process.Explain(err)))
}

// CheckOverdue ends the run if the driver owes a reply that was due before the given time. After a
// fault, its library may be waiting on a dead connection, so it is killed instead, as a supervisor would do.
func (d *Driver) CheckOverdue(before time.Time, afterFault bool) {
	if process, conn := d.current(); conn != nil {
		if err := conn.Overdue(before); err != nil && afterFault {
			_, _ = fmt.Fprintf(d.host.Log, "lockpick killed this client: %v\n", err)
			_ = d.Kill() // It fails only if a fault has just done the same.
		} else if err != nil {
			d.run.Arena.Fail(d.blame(process, err))
		}
	}
}

// Close runs once nothing uses the driver. What it fails to remove, the supervisor does.
func (d *Driver) Close() {
	if loan := d.run.Loan; loan != nil && d.clock == nil {
		loan.leave(d.host)
	} else {
		d.host.Close()
	}
	if d.clock != nil {
		_ = d.clock.Close()
		_ = os.RemoveAll(d.clockDir)
	}
}
