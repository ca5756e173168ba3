package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios/client"
)

// Runner runs scenarios, any number at once.
type Runner struct {
	Locks []locks.Kind
	// Serve returns the command that runs a built-in lock as a driver.
	Serve      func(lock string) []string
	Runtime    cluster.Runtime
	Images     cluster.Images // for cluster.Docker
	Supervisor *proc.Supervisor
	// Measured, if set, is given a sentence on each lease that has been measured.
	Measured func(string)

	leases leases
}

// Options are the particulars of one run.
type Options struct {
	Dir      string
	Command  string       // how to rerun it, for the report
	Progress func(string) // may be nil
	// Cluster, if set, is used and left running. KeyPrefix then keeps runs apart.
	Cluster   *cluster.Cluster
	KeyPrefix string
	// Loan, if set, gives the run clients that are already running on that cluster, and gets them back.
	Loan *client.Loan
	// ServerStall, if set, returns how long that cluster has stalled so far. The run records its share.
	ServerStall func() time.Duration
	// GiveUp skips the remaining steps once a client has waited out the recovery bound in vain.
	GiveUp bool
	// Ready, if set, is told the lock's caps once the clients have started.
	Ready func([]locks.Cap)
	// Tap, if set, is told of each message between a client and a server.
	Tap func(Traffic)
}

// Traffic is one message, and the step, from 0, during which it passed.
type Traffic struct {
	Step         int
	Client, Node string
	Reply        bool
	Size         int
}

// Supported returns cluster.ErrUnsupported, with the cause, if the plan is sure
// not to run on this machine.
func (r *Runner) Supported(p *Plan) error {
	if p.lock != nil {
		if err := p.offers(p.lock.Caps); err != nil {
			return err
		}
	}
	if storage, err := backends.Find(p.Storage); err == nil {
		if _, err := storage.Locate(r.Runtime, r.Images); err != nil {
			return err
		}
	}
	_, err := p.backend.Locate(r.Runtime, r.Images)
	return err
}

// offers checks that a lock has the caps that the plan needs.
func (p *Plan) offers(caps []locks.Cap) error {
	lock := cmp.Or(p.Lock, "the driver")
	if p.mode.NeedsToken && !slices.Contains(caps, locks.CapToken) {
		return fmt.Errorf("%w: the %s store needs a token, and %s has none; try --store versioned", cluster.ErrUnsupported, p.Store, lock)
	}
	if slices.Contains(caps, locks.CapStore) && p.Storage != p.Backend {
		return fmt.Errorf("%w: %s does its own store operations, so its storage must be its SQL backend; try --storage %s", cluster.ErrUnsupported, lock, p.Backend)
	}
	if len(p.Share) > 0 && !slices.Contains(caps, locks.CapConcurrent) {
		return fmt.Errorf("%w: clients can share a process only if the lock is concurrent, and %s is not", cluster.ErrUnsupported, lock)
	}
	return nil
}

// StartCluster starts the servers that a plan needs.
func (r *Runner) StartCluster(ctx context.Context, p *Plan, logs string) (*cluster.Cluster, error) {
	return cluster.Start(ctx, cluster.Config{
		Backend: p.backend, Runtime: r.Runtime, Images: r.Images,
		Nodes: p.Nodes, TTL: p.settings.ttl, Durable: p.Durable, Logs: logs, Supervisor: r.Supervisor,
	})
}

// StartDriver starts a process that serves the plan's lock.
func (r *Runner) StartDriver(p *Plan, log *client.Log) (*client.Process, error) {
	if p.lock == nil {
		return client.Start(r.Supervisor, client.Shell(p.Driver), nil, p.DriverDir, log)
	}
	// A driver mostly waits, and a second thread slows its start and each reply.
	return client.Start(r.Supervisor, r.Serve(p.Lock), []string{"GOMAXPROCS=1"}, p.DriverDir, log)
}

// ShortTTL returns a TTL that makes for quick runs on the plan's backend, yet outlasts a busy machine's hiccups.
func (p *Plan) ShortTTL() time.Duration { return cmp.Or(p.backend.ShortTTL, 600*time.Millisecond) }

// LockParams returns the parameters that are the lock's and not the runner's.
func (p *Plan) LockParams() Params {
	params := Params{}
	for name, value := range p.Params {
		if _, ours := defaults[name]; ours {
			continue
		}
		// A built-in lock's own length of time may derive from the TTL too.
		if d, err := p.settings.span(Span(value)); err == nil && d > 0 && p.lock != nil {
			value = d.String()
		}
		params[name] = value
	}
	return params
}

// Run runs a plan and leaves its history in opt.Dir. After an error, that
// history is no evidence about the lock.
func (r *Runner) Run(ctx context.Context, p *Plan, opt Options) (err error) {
	if err := r.Supported(p); err != nil {
		return err
	}
	if opt.Progress == nil {
		opt.Progress = func(string) {}
	}
	if opt.ServerStall == nil {
		opt.ServerStall = func() time.Duration { return 0 }
	}
	file, err := claim(opt.Dir)
	if err != nil {
		return err
	}
	defer func() {
		if info, statErr := file.Stat(); statErr == nil && info.Size() == 0 {
			_ = os.Remove(file.Name()) // the run never began, so the folder may be used again
		}
		err = errors.Join(err, file.Close())
	}()
	s := &session{runner: r, plan: p, opt: opt, logs: filepath.Join(opt.Dir, LogsFolder)}
	return s.run(ctx, file)
}

// header describes the run to whoever reads its history.
func (s *session) header() history.Header {
	p := s.plan
	ttl := cmp.Or(s.lease.Instead, s.cluster.RealTTL())
	params := Params{"ttl": ttl.String(), "guard": p.Guard, "storage": p.Storage}
	for name, value := range p.settings.params {
		if _, set := params[name]; !set && value != "" {
			params[name] = value
		}
	}
	if p.Durable {
		params["durable"] = "true"
	}
	if ttl != p.settings.ttl {
		params["ttl-asked"] = p.settings.ttl.String()
	}
	if s.lease.Length > 0 {
		params["ttl-measured"] = s.lease.Length.String()
	}
	return history.Header{
		Started: time.Now(), Seed: p.Seed, Params: params, Servers: s.servers(),
		Scenario: history.Scenario{
			Name: p.Name, Title: p.Title, Description: p.Description, Twin: p.twinSource(),
			Backend: p.Backend, Lock: cmp.Or(p.Lock, p.Driver), Workload: p.Workload, Store: p.Store,
			Expect: p.Expect, Compare: p.Compare, Command: s.opt.Command,
		},
	}
}

// Describe lists a cluster's servers.
func Describe(c *cluster.Cluster) []history.Server {
	product := c.Service.Product()
	servers := make([]history.Server, len(c.Servers))
	for i, n := range c.Servers {
		servers[i] = history.Server{
			Name: c.Prefix + n.Name, Product: product.Name, Version: n.Version, Runtime: string(product.Runtime), StandIn: product.StandIn,
			Image: product.ImageName(),
		}
	}
	return servers
}

// Check reads back the history in a run's folder, so that its verdicts are
// exactly those that the saved file gives.
func Check(dir string) (*checker.Report, error) { return ReadHistory(dir, checker.Check) }
