// Package runner runs a plan for real: it starts the servers and the clients, has the engine play the steps, and saves the history.
package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// Runner runs scenarios, any number at once.
type Runner struct {
	scenarios.Planner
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
	// Deployment does the same for an application. It must have been reset.
	Deployment *Deployment
	// Loan, if set, gives the run clients that are already running on that cluster, and gets them back.
	Loan *client.Loan
	// Watch, if set, is shared with other runs. Without one, the run watches the machine itself.
	Watch *Watch
	// Share, if set, may change what the run's faults reach, for runs that strike the same servers.
	Share func(*nemesis.World)
	// Trial marks one of a search's many runs. It saves no scenario, and skips its
	// remaining steps once a client has waited out the recovery bound in vain.
	Trial bool
	// Ready, if set, is told the lock's caps once the clients have started.
	Ready func([]locks.Cap)
	// Tap, if set, is told of each message between a client and a server, and of its time in the history.
	Tap func(at time.Duration, m traffic.Message)
}

// Supported returns backend.ErrUnsupported, with the cause, if the plan is sure
// not to run on this machine.
func (r *Runner) Supported(p *scenarios.Plan) error {
	for _, server := range p.AppServers {
		backend, _ := backends.Find(server.Backend.Name) // The plan has checked the name.
		if _, err := backend.Locate(r.Runtime, r.Images); err != nil {
			return err
		}
	}
	if p.App != nil {
		return nil
	}
	if p.LockKind != nil {
		if err := p.Offers(p.LockKind.Caps); err != nil {
			return err
		}
	}
	if storage, err := backends.Find(p.Storage); err == nil {
		if _, err := storage.Locate(r.Runtime, r.Images); err != nil {
			return err
		}
	}
	if _, err := backendOf(p).Locate(r.Runtime, r.Images); err != nil {
		return err
	}
	_, err := r.driverCommand(p)
	return err
}

// StartCluster starts the servers that a plan needs.
func (r *Runner) StartCluster(ctx context.Context, p *scenarios.Plan, logs string) (*cluster.Cluster, error) {
	return r.startCluster(ctx, p, cluster.Config{Backend: backendOf(p), Nodes: p.Nodes, Settings: p.ServerSettings, Logs: logs})
}

// startCluster fills in what all of a plan's clusters share.
func (r *Runner) startCluster(ctx context.Context, p *scenarios.Plan, cfg cluster.Config) (*cluster.Cluster, error) {
	cfg.Runtime, cfg.Images, cfg.Supervisor, cfg.TTL, cfg.Durable = runtimeFor(r.Runtime, cfg.Backend, p.Steps, clock.Attaches), r.Images, r.Supervisor, p.Settings.TTL, p.Durable
	c, err := cluster.Start(ctx, cfg)
	if errors.Is(err, backend.ErrSetting) {
		err = &scenarios.InputError{Err: err}
	}
	return c, err
}

// runtimeFor prefers a built-in server, whose clock can always be moved, where an installed one's can't be.
func runtimeFor(asked cluster.Runtime, b cluster.Backend, steps scenarios.Steps, attaches bool) cluster.Runtime {
	if asked == cluster.Auto && !attaches && steps.MovesClocks() {
		if _, err := b.Locate(cluster.Embedded, nil); err == nil {
			return cluster.Embedded
		}
	}
	return asked
}

// StartDriver starts a process that serves the plan's lock.
func (r *Runner) StartDriver(p *scenarios.Plan, log *client.Log) (*client.Process, error) {
	argv, err := r.driverCommand(p)
	if err != nil {
		return nil, err
	}
	spec := client.Spec{Argv: argv, Dir: p.DriverDir, Backend: p.BackendSpec}
	if p.LockKind != nil { // A driver mostly waits, and a second thread slows its start and each reply.
		spec.Env = []string{"GOMAXPROCS=1"}
	}
	return client.Start(r.Supervisor, spec, log)
}

func (r *Runner) driverCommand(p *scenarios.Plan) ([]string, error) {
	switch {
	case p.LockKind == nil:
		return client.Shell(p.Driver), nil
	case p.LockKind.Program == nil:
		return r.Serve(p.Lock), nil
	}
	program, err := cluster.Site{}.FindBuilt(p.LockKind.Program[0])
	return append([]string{program}, p.LockKind.Program[1:]...), err
}

// Run runs a plan and leaves its history in opt.Dir. After an error, that
// history is no evidence about the lock.
func (r *Runner) Run(ctx context.Context, p *scenarios.Plan, opt Options) (err error) {
	if err := r.Supported(p); err != nil {
		return err
	}
	if opt.Progress == nil {
		opt.Progress = func(string) {}
	}
	file, err := folder.Claim(opt.Dir)
	if err != nil {
		return err
	}
	defer func() {
		if info, statErr := file.Stat(); statErr == nil && info.Size() == 0 {
			_ = os.Remove(file.Name()) // the run never began, so the folder may be used again
		}
		err = errors.Join(err, file.Close())
	}()
	return (&run{Runner: r, Options: opt, plan: p}).record(ctx, file)
}

func backendOf(p *scenarios.Plan) cluster.Backend {
	b, _ := backends.Find(p.Backend) // The plan has checked the name.
	return b
}

// header describes the run to whoever reads its history.
func (r *run) header() history.Header {
	p := r.plan
	ttl := cmp.Or(r.lease.Instead, r.Cluster.Granted(p.Settings.TTL))
	params := scenarios.Params{"ttl": ttl.String(), "guard": p.Guard, "storage": p.Storage}
	given := p.Settings.Params
	if p.App != nil {
		ttl, given = p.Settings.TTL, p.Params
		params = scenarios.Params{"ttl": ttl.String()}
	}
	for name, value := range given {
		if _, set := params[name]; !set && value != "" {
			params[name] = value
		}
	}
	for name, value := range p.ServerSettings {
		params["setting "+name] = value
	}
	if p.Durable {
		params["durable"] = "true"
	}
	if ttl != p.Settings.TTL {
		params["ttl-asked"] = p.Settings.TTL.String()
	}
	if r.lease.Length > 0 {
		params["ttl-measured"] = r.lease.Length.String()
	}
	app := ""
	if p.App != nil {
		app = p.Subject()
	}
	return history.Header{
		Started: time.Now(), Seed: p.Seed, Params: params, Servers: r.servers(),
		Scenario: history.Scenario{
			Name: p.Name, Title: p.Title, Description: p.Description, Twin: p.TwinSource(),
			Backend: p.BackendName(), Lock: cmp.Or(p.Lock, p.Driver), App: app, Workload: p.Workload, Store: p.Store,
			Expect: p.Expect, Compare: p.Compare, Command: r.Command,
		},
	}
}

// Describe lists a cluster's servers.
func Describe(c *cluster.Cluster) []history.Server {
	product := c.Service.Product()
	servers := make([]history.Server, len(c.Servers))
	for i, n := range c.Servers {
		servers[i] = history.Server{
			Name: c.Prefix + n.Name, Product: cmp.Or(n.Product, product.Name), Version: n.Version, Runtime: string(product.Runtime), StandIn: product.StandIn,
			Image: product.ImageName(),
		}
	}
	return servers
}
