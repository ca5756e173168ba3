package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// Instance is one client's copy of an application: its links, its log, and its service or its running job.
// It may serve one run after another.
type Instance struct {
	Name  string
	Links []*wire.Link

	plan       *scenarios.Plan
	supervisor *proc.Supervisor
	variables  scenarios.Variables
	log        *Log

	starting sync.Mutex
	mu       sync.Mutex
	service  *program // nil while down, and for a job
	job      *program // nil between its runs
	port     string
	clock    *clock.Clock // nil until a fault needs it
	clockDir string
	// killed is told when a fault has killed it.
	killed func()
}

// NewInstance connects a client to each of the plan's servers, whose clusters are in the same order.
func NewInstance(name string, p *scenarios.Plan, clusters []*cluster.Cluster, logs string) (_ *Instance, err error) {
	in := &Instance{Name: name, plan: p, supervisor: clusters[0].Supervisor, variables: p.Variables()}
	if in.log, err = OpenLog(filepath.Join(logs, name+".log")); err != nil {
		return nil, err
	}
	for i, server := range p.AppServers {
		access, err := clusters[i].Connect(name)
		if err != nil {
			in.Close()
			return nil, err
		}
		for _, l := range access.Links {
			l.To = server.NodeName(l.To)
		}
		in.Links, in.variables = append(in.Links, access.Links...), in.variables.With(server.Variables(access.Endpoints, access.Params))
	}
	return in, nil
}

// LogTo sends its later output to a log in another folder.
func (in *Instance) LogTo(logs string) error {
	return in.log.moveTo(filepath.Join(logs, in.Name+".log"))
}

func (in *Instance) current() (service, job *program, v scenarios.Variables) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.service, in.job, in.variables.With(scenarios.ClientVariables(in.Name, in.port))
}

// Up starts the service unless it is running, and reports whether it did. A job has none.
func (in *Instance) Up(ctx context.Context) (started bool, _ error) {
	in.starting.Lock()
	defer in.starting.Unlock()
	if service, _, _ := in.current(); in.plan.App.Start == "" || service != nil && !service.exited() {
		return false, nil
	}
	in.Stop()
	reserved, err := port.Reserve()
	if err != nil {
		return false, err
	}
	reserved.Close() // The program may bind it in any way.
	service, err := in.launch(in.plan.App.Start, in.variables.With(scenarios.ClientVariables(in.Name, reserved.String())))
	if err != nil {
		return false, err
	}
	if err = service.awaitListening(ctx, reserved.Addr()); err != nil {
		service.end()
		return false, in.blame(service, in.plan.App.Start, fmt.Errorf("did not start: %w", err))
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.service, in.port = service, reserved.String()
	if in.clock != nil {
		return true, cluster.Attach(in.clock, service.Process)
	}
	return true, nil
}

func (in *Instance) launch(command string, v scenarios.Variables) (*program, error) {
	return startProgram(in.supervisor, command, in.plan.DriverDir, environment(in.plan.App, v), in.log)
}

func (in *Instance) blame(p *program, command string, err error) error {
	return fmt.Errorf("the application of client %s %w%s\nits command, run in %s: %s", in.Name, err, p.lastLines(), in.plan.DriverDir, command)
}

// PIDs lists the processes of its service.
func (in *Instance) PIDs() []int {
	service, _, _ := in.current()
	if service == nil {
		return nil
	}
	pids, _ := service.Tree() // It may have just exited.
	return pids
}

// Stop ends its processes, and reports whether it had any.
func (in *Instance) Stop() (was bool) {
	in.mu.Lock()
	running := []*program{in.service, in.job}
	in.service, in.job = nil, nil
	in.mu.Unlock()
	for _, p := range running {
		if p != nil {
			p.end()
			was = true
		}
	}
	return was
}

// Close ends its processes and its links.
func (in *Instance) Close() {
	in.Stop()
	for _, l := range in.Links {
		l.Close()
	}
	if in.clock != nil {
		_, _ = in.clock.Close(), os.RemoveAll(in.clockDir) // else the supervisor does
	}
	_ = in.log.Close() // a log is no evidence
}

// Clients implements nemesis.Host.
func (in *Instance) Clients() []string { return []string{in.Name} }

func (in *Instance) each(do func(*proc.Process) error) error {
	service, job, _ := in.current()
	err := backend.ErrDown
	for _, p := range []*program{service, job} {
		if p != nil && (err == nil || errors.Is(err, backend.ErrDown)) {
			err = do(p.Process)
		}
	}
	return err
}

// Pause implements nemesis.Process.
func (in *Instance) Pause() error { return in.each((*proc.Process).Pause) }

// Resume implements nemesis.Process.
func (in *Instance) Resume() error {
	if err := in.each((*proc.Process).Resume); !errors.Is(err, backend.ErrDown) {
		return err
	}
	return nil
}

// Kill implements nemesis.Process.
func (in *Instance) Kill() error {
	if !in.Stop() {
		return backend.ErrDown
	}
	in.killed()
	return nil
}

// Clock implements nemesis.Process.
func (in *Instance) Clock() (_ nemesis.Clock, err error) {
	if in.plan.App.Start == "" {
		return nil, fmt.Errorf("%w: a job's clock cannot be moved, only a service's or a server's", backend.ErrUnsupported)
	}
	in.starting.Lock()
	defer in.starting.Unlock()
	if in.clock == nil {
		if in.clockDir, err = in.supervisor.TempDir(); err != nil {
			return nil, err
		}
		if in.clock, err = clock.New(in.clockDir); err != nil {
			return nil, err
		}
	}
	return in.clock, in.each(func(p *proc.Process) error { return cluster.Attach(in.clock, p) })
}

// Time implements nemesis.Process.
func (*Instance) Time(context.Context) (time.Time, error) { return time.Time{}, errors.ErrUnsupported }
