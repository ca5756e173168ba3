package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/engine"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads"
)

// appRun is a run whose clients are the user's own program.
type appRun struct {
	*run
	app      *client.Application
	activity *activity
}

func (r *appRun) start(ctx context.Context) (err error) {
	if r.Deployment == nil {
		if r.Deployment, err = r.Deploy(ctx, r.plan, r.logs()); err != nil {
			return err
		}
		r.closers = append(r.closers, r.Deployment.Close)
		for _, server := range r.Deployment.Servers() {
			r.Progress(fmt.Sprintf("started %s, %s %s (%s)", server.Name, server.Product, server.Version, server.Runtime))
		}
		if _, err = r.Deployment.Reset(ctx, true); err != nil {
			return err
		}
	}
	for _, c := range r.Deployment.clusters {
		r.dependOn(c)
	}
	r.Cluster = r.Deployment.clusters[0]
	return nil
}

func (r *appRun) connect(ctx context.Context) (cfg engine.Config, _ error) {
	d := r.Deployment
	world := &nemesis.World{Cluster: allClusters{realCluster{r.Cluster}, d.clusters}, Servers: map[string]nemesis.Server{}, Hosts: map[string]nemesis.Host{}, Length: r.plan.Settings.Length}
	for i, c := range d.clusters {
		name := r.plan.AppServers[i].NodeName
		for _, n := range c.Servers {
			world.Servers[name(n.Name)], world.NodeNames = realServer{n, c}, append(world.NodeNames, name(n.Name))
		}
		for _, l := range c.Peers {
			world.Links = append(world.Links, nemesis.Link{From: name(l.From), To: name(l.To), Wire: l})
		}
		world.StandIn = world.StandIn || c.Service.Product().StandIn
	}
	r.activity = newActivity(r.commands)
	cfg = r.config(ctx, world, &workloads.Arena{Recorder: r.recorder, Fail: r.fail})
	cfg.Settings, cfg.Spoke = r.plan.Settings, r.activity.next
	r.app = &client.Application{Plan: r.plan, Arena: cfg.Arena, Struck: cfg.Nemesis.Struck, Spoke: r.activity.spoke}
	for _, name := range r.plan.ClientNames {
		in := d.instances[name]
		if err := in.LogTo(r.logs()); err != nil {
			return cfg, err
		}
		for _, l := range in.Links {
			l.Observe(r.activity)
		}
		world.Hosts[name], world.Links, cfg.Clients[name] = in, append(world.Links, linksOf(in.Links)...), r.app.Client(in)
	}
	return cfg, nil
}

func (r *appRun) play(ctx context.Context, cfg engine.Config) error {
	if err := engine.Play(ctx, cfg); err != nil {
		return err
	}
	if err := cfg.Nemesis.Heal(ctx, nil); err != nil {
		return err
	}
	answers, err := r.settle(ctx, cfg.Nemesis.Struck())
	if err != nil {
		return err
	}
	for i, a := range answers {
		invariant, outcome := r.plan.Invariants[i], history.Fail
		if a.holds {
			outcome = history.OK
		}
		r.recorder.Record(history.Event{Process: history.Store, Type: outcome, F: history.Invariant, Value: history.Value{
			Name: history.Word(invariant.Name), Node: history.Word(invariant.Server), Text: traffic.Clip(a.query, traffic.MaxText), Result: history.Word(traffic.Clip(a.result, traffic.MaxText)),
		}})
	}
	return r.checkServersUsed(cfg)
}

const (
	// silence is how long no command must pass for all to be quiet.
	silence = 15 * time.Millisecond
	// grace is how long a false invariant has to come true, as work in the background ends. After a fault it has a TTL more, for a lease to end.
	grace = time.Second
)

// settle asks the invariants once all is quiet.
func (r *appRun) settle(ctx context.Context, faulted bool) (answers []answer, _ error) {
	limit := time.Now().Add(grace)
	if faulted {
		limit = limit.Add(max(0, r.plan.Settings.TTL-grace/2))
	}
	for pause := silence; ; pause = min(2*pause, grace/4) {
		r.activity.awaitQuiet(ctx, limit)
		late, before := time.Now().After(limit), r.activity.count()
		answers = answers[:0]
		for _, invariant := range r.plan.Invariants {
			a, err := r.Deployment.ask(ctx, invariant, r.app.Counts())
			if err != nil {
				return nil, err
			}
			answers = append(answers, a)
		}
		if late || before == r.activity.count() && !slices.ContainsFunc(answers, func(a answer) bool { return !a.holds }) {
			return answers, nil
		}
		time.Sleep(min(pause, time.Until(limit)))
	}
}

// checkServersUsed refuses a run in which operations were ok, yet never touched the data that the invariants ask about.
func (r *appRun) checkServersUsed(cfg engine.Config) error {
	for _, invariant := range r.plan.Invariants {
		if r.activity.used(invariant.Server) {
			return nil
		}
	}
	if cfg.Arena.Granted.Load() == 0 || cfg.Nemesis.Struck() {
		return nil
	}
	server := r.plan.Invariants[0].Server
	return fmt.Errorf("the application sent no command to %s, which the invariants ask, so nothing was tested; it may be talking to your real one. Give it ${%s.url} in env", server, server)
}

// allClusters is an application's servers as a whole.
type allClusters struct {
	realCluster
	all []*cluster.Cluster
}

func (c allClusters) Serving(ctx context.Context) error {
	for _, one := range c.all {
		if err := one.Service.Serving(ctx); err != nil {
			return err
		}
	}
	return nil
}
