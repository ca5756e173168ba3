package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/scenarios"
)

// Deployment is an application's own servers and instances. It serves one run at a time,
// and each begins from the state that the setup and the application's start left.
type Deployment struct {
	plan      *scenarios.Plan
	clusters  []*cluster.Cluster // as the plan's servers
	data      []cluster.Data
	instances map[string]*client.Instance
	restores  []func(context.Context) error // nil until there is a snapshot
	loaded    bool                          // The servers are no longer empty.
}

// Deploy starts an application's servers.
func (r *Runner) Deploy(ctx context.Context, p *scenarios.Plan, logs string) (*Deployment, error) {
	d := &Deployment{plan: p, clusters: make([]*cluster.Cluster, len(p.AppServers)), instances: map[string]*client.Instance{}}
	err := d.eachServer(func(i int, server scenarios.Server) (err error) {
		backend, _ := backends.Find(server.Backend.Name) // The plan has checked the name.
		d.clusters[i], err = r.startCluster(ctx, p, cluster.Config{
			Backend: backend, Nodes: backend.MinNodes, Settings: server.Settings, Prefix: server.Name + "-", Logs: logs,
		})
		return err
	})
	for i := 0; err == nil && i < len(p.ClientNames); i++ {
		var in *client.Instance
		if in, err = client.NewInstance(p.ClientNames[i], p, d.clusters, logs); err == nil {
			d.instances[in.Name] = in
		}
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	for _, c := range d.clusters {
		d.data = append(d.data, c.Data())
	}
	return d, nil
}

func (d *Deployment) eachServer(f func(i int, server scenarios.Server) error) error {
	var group errgroup.Group
	for i, server := range d.plan.AppServers {
		group.Go(func() error { return f(i, server) })
	}
	return group.Wait()
}

// Close ends the instances and the servers.
func (d *Deployment) Close() {
	for _, in := range d.instances {
		in.Close()
	}
	for _, data := range d.data {
		data.Close()
	}
	for _, c := range d.clusters {
		if c != nil {
			c.Close()
		}
	}
}

// Servers lists its servers, under the scenario's names.
func (d *Deployment) Servers() (all []history.Server) {
	for i, c := range d.clusters {
		for j, server := range Describe(c) {
			server.Name = d.plan.AppServers[i].NodeName(c.Servers[j].Name)
			all = append(all, server)
		}
	}
	return all
}

// PIDs lists the processes of its services.
func (d *Deployment) PIDs() (pids []int) {
	for _, in := range d.instances {
		pids = append(pids, in.PIDs()...)
	}
	return pids
}

// Reset gets it ready for a run, and reports whether any process has served an earlier one. Unless
// fresh is set, it tries to keep them, and to put back only the data that has changed.
func (d *Deployment) Reset(ctx context.Context, fresh bool) (reused bool, _ error) {
	if !fresh && d.restores != nil && d.startAll(ctx) == nil && d.eachServer(func(i int, _ scenarios.Server) error { return d.restores[i](ctx) }) == nil {
		return d.plan.App.Start != "", nil
	}
	first := !d.loaded
	for _, in := range d.instances {
		in.Stop()
	}
	d.restores, d.loaded = nil, true
	if err := d.eachServer(func(i int, server scenarios.Server) error { return d.load(ctx, d.data[i], server, first) }); err != nil {
		return false, err
	}
	if err := d.startAll(ctx); err != nil || !first {
		return false, err
	}
	return false, d.checkAtRest(ctx)
}

// Remember makes the present state the one that Reset goes back to. If it cannot, Reset takes the slow way.
func (d *Deployment) Remember(ctx context.Context) {
	if d.restores != nil {
		return
	}
	restores := make([]func(context.Context) error, len(d.data))
	err := d.eachServer(func(i int, _ scenarios.Server) (err error) {
		if d.clusters[i].Service.Product().StandIn {
			return errors.ErrUnsupported // It cannot dump every kind of key.
		}
		restores[i], err = d.data[i].Snapshot(ctx)
		return err
	})
	if err == nil {
		d.restores = restores
	}
}

func (d *Deployment) load(ctx context.Context, data cluster.Data, server scenarios.Server, empty bool) error {
	if !empty {
		if err := data.Clear(ctx); err != nil {
			return fmt.Errorf("clear %s: %w", server.Name, err)
		}
	}
	if strings.TrimSpace(server.Setup) == "" {
		return nil
	}
	if err := data.Load(ctx, server.Setup); err != nil {
		return d.blame(ctx, "setup."+server.Name, fmt.Errorf("the setup of %s failed: %w", server.Name, err))
	}
	return nil
}

// startAll starts one instance after another, since two that make their tables as they start may collide.
func (d *Deployment) startAll(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(startsAtOnce)
	for i, name := range d.plan.ClientNames {
		group.Go(func() error {
			_, err := d.instances[name].Up(ctx)
			return err
		})
		if i == 0 && group.Wait() != nil {
			break
		}
	}
	return group.Wait()
}

// checkAtRest refuses an invariant that no run could uphold.
func (d *Deployment) checkAtRest(ctx context.Context) error {
	for _, invariant := range d.plan.Invariants {
		answer, err := d.ask(ctx, invariant, scenarios.QueryVariables(0, 0, 0))
		if err == nil && !answer.holds {
			err = d.blame(ctx, "invariants", fmt.Errorf("the invariant %q is false straight after the setup, before any operation: %s gave %s", invariant.Name, answer.query, answer.result))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type answer struct {
	query, result string
	holds         bool
}

// queryLimit ends a query that the application's own locks keep waiting.
const queryLimit = 20 * time.Second

func (d *Deployment) ask(ctx context.Context, invariant scenarios.Invariant, counts scenarios.Variables) (a answer, err error) {
	a.query, _ = d.plan.Variables().With(counts).Fill(invariant.Query) // The plan has checked it.
	limited, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	for i, server := range d.plan.AppServers {
		if server.Name == invariant.Server {
			a.holds, a.result, err = d.data[i].Ask(limited, a.query)
		}
	}
	if err != nil {
		return a, d.blame(ctx, "invariants", fmt.Errorf("the invariant %q failed to run: %w", invariant.Name, err))
	}
	return a, nil
}

// blame makes an error the scenario's, unless the run has ended or a server has died.
func (d *Deployment) blame(ctx context.Context, path string, err error) error {
	for _, c := range d.clusters {
		if cause := errors.Join(context.Cause(ctx), context.Cause(c.Broken())); cause != nil {
			return cause
		}
	}
	return d.plan.Wrong(strings.ToLower(path), err)
}
