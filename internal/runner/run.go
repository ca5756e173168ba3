package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/engine"
	"github.com/lockpick/lockpick/internal/measure"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// run is the real servers, links and processes that one plan is played with.
type run struct {
	*Runner
	Options
	plan *scenarios.Plan

	fail     context.CancelCauseFunc // ends the run with an error of the harness
	closers  []func()
	storage  *cluster.Cluster // holds the store: nil, the same cluster, or another
	lease    measure.Lease    // zero for a built-in lock
	recorder *history.Recorder
	commands *commandLog
	drivers  []*client.Driver

	stalled atomic.Int64 // nanoseconds so far
}

func (r *run) logs() string { return filepath.Join(r.Dir, folder.LogsFolder) }

// subject is what differs between a run of a lock and one of an application.
type subject interface {
	// start starts the servers.
	start(ctx context.Context) error
	// connect gives each client its links, and the nemesis its world.
	connect(ctx context.Context) (engine.Config, error)
	play(ctx context.Context, cfg engine.Config) error
}

func (r *run) record(ctx context.Context, out io.Writer) error {
	var tested subject = r
	if r.plan.App != nil {
		tested = &appRun{run: r}
	}
	ctx, r.fail = context.WithCancelCause(ctx)
	defer func() {
		r.fail(nil)
		for _, closer := range slices.Backward(r.closers) {
			closer()
		}
	}()
	if err := tested.start(ctx); err != nil {
		return err
	}
	if !r.Trial {
		if err := r.plan.Save(folder.ScenarioPath(r.Dir)); err != nil {
			return err
		}
	}
	r.recorder = history.NewRecorder(out, r.header())
	r.recorder.Note(history.Start, history.Value{Steps: len(r.plan.Steps)}, nil)
	r.commands = newCommandLog(r.recorder, r.plan, r.Dir)
	defer r.commands.spool.close()
	r.commands.tap = r.Tap
	cfg, err := tested.connect(ctx)
	if err == nil {
		stopWatching := r.watch(cfg.Nemesis)
		err = tested.play(ctx, cfg)
		err = cmp.Or(r.shortage(), context.Cause(ctx), err, r.noTraffic())
		r.fail(err)
		cfg.Nemesis.Finish()
		stopWatching()
	}
	r.commands.close()
	r.recorder.Note(history.End, history.Value{}, err)
	if err = cmp.Or(err, r.recorder.Flush()); err != nil {
		return err
	}
	return r.commands.restore()
}

func (r *run) startServers(ctx context.Context) (err error) {
	if r.Cluster == nil {
		if r.Cluster, err = r.StartCluster(ctx, r.plan, r.logs()); err != nil {
			return err
		}
		r.closers = append(r.closers, r.Cluster.Close)
	}
	r.dependOn(r.Cluster)
	if err := r.startStorage(ctx); err != nil {
		return err
	}
	servers := Describe(r.Cluster)
	first := servers[0]
	alike := len(slices.DeleteFunc(servers, func(s history.Server) bool { return s.Product != first.Product }))
	r.Progress(fmt.Sprintf("started %d × %s %s (%s)", alike, first.Product, first.Version, first.Runtime))
	return nil
}

// dependOn ends the run if a server of the cluster dies unasked.
func (r *run) dependOn(c *cluster.Cluster) {
	stop := context.AfterFunc(c.Broken(), func() { r.fail(context.Cause(c.Broken())) })
	r.closers = append(r.closers, func() { stop() })
}

func (r *run) config(ctx context.Context, world *nemesis.World, arena *workloads.Arena) engine.Config {
	return engine.Config{
		Plan: r.plan, Clients: map[string]client.Client{}, KeyPrefix: r.KeyPrefix, GiveUp: r.Trial, Terse: r.Loan != nil && r.Loan.Reused > 0,
		Arena: arena, Nemesis: nemesis.New(ctx, world, r.recorder, r.fail), Entering: r.enter,
		Stalled: func() time.Duration { return time.Duration(r.stalled.Load()) },
	}
}

func (r *run) connect(ctx context.Context) (cfg engine.Config, err error) {
	shared, reach, err := r.openStore(ctx)
	if err != nil {
		return cfg, err
	}
	p, world := r.plan, newWorld(r.Cluster)
	world.Length = func(length span.Span) time.Duration { return r.drivers[0].Settings().Length(length) }
	cfg = r.config(ctx, world, &workloads.Arena{Recorder: r.recorder, Store: shared, Mode: p.StoreMode, Unguarded: p.Guard == scenarios.GuardNone, Fail: r.fail})
	if cfg.Arena.Grants = new(atomic.Int64); r.Loan != nil {
		cfg.Arena.Grants = &r.Loan.Grants
	}
	if p.WorkloadKind.Stocked {
		cfg.Arena.Initial = p.Settings.Stock
	}
	if cfg.Arena.Permits = p.Settings.Permits; p.WorkloadKind == workloads.Pool {
		cfg.Arena.Initial = int64(p.Settings.Permits)
	}
	drivers := &client.Drivers{
		Plan: p, Cluster: r.Cluster, Arena: cfg.Arena, Logs: r.logs(), Loan: r.Loan, Lasting: ctx, Calm: cfg.Nemesis.Calm, Observer: r.commands,
		TTL: r.lease.Instead, Caps: r.lease.Caps, Start: func(log *client.Log) (*client.Process, error) { return r.StartDriver(p, log) },
	}
	cfg.Newcomer = drivers.Newcomer
	for _, names := range p.Hosts() {
		d, err := drivers.New(names)
		if err != nil {
			return cfg, err
		}
		r.drivers, r.closers = append(r.drivers, d), append(r.closers, d.Close)
		storer, links, err := reach(names[0])
		if err != nil {
			return cfg, err
		}
		for _, l := range slices.Concat(d.Access().Links, links) {
			world.Links = append(world.Links, nemesis.Link{From: names[0], To: l.To, Wire: l})
		}
		for _, name := range names {
			world.Hosts[name], cfg.Clients[name] = d, d.Client(name, storer)
		}
	}
	if r.Share != nil {
		r.Share(world)
	}
	return cfg, nil
}

// startsAtOnce keeps hundreds of clients from starving each other as they start.
const startsAtOnce = 16

func (r *run) play(ctx context.Context, cfg engine.Config) error {
	var group errgroup.Group
	group.SetLimit(startsAtOnce)
	for _, d := range r.drivers {
		group.Go(func() error { return cfg.Clients[d.Clients()[0]].Start(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if cfg.Settings, cfg.Caps = r.drivers[0].Settings(), r.drivers[0].Declared(); r.Ready != nil {
		r.Ready(cfg.Caps)
	}
	if err := engine.Play(ctx, cfg); err != nil {
		return err
	}
	if r.storage == r.Cluster { // A dead server may hold the store.
		if err := cfg.Nemesis.Heal(ctx, nil); err != nil {
			return err
		}
	}
	return cfg.Arena.RecordFinal(ctx)
}

func (r *run) enter(step int) {
	if !r.Trial && step < len(r.plan.Steps) {
		r.Progress(fmt.Sprintf("step %d/%d  %s", step+1, len(r.plan.Steps), scenarios.Text(r.plan.Steps[step])))
	}
}

// ErrNoTraffic is the error of a run whose outside driver used none of the run's servers.
var ErrNoTraffic = errors.New("the driver never sent a byte to the servers that Lockpick started, so nothing was tested; " +
	"it may be talking to a server of its own: connect to the addresses in the `endpoints` of `init`, and to no others")

// noTraffic returns ErrNoTraffic if no client has spoken to a server. The built-in controls are meant not to.
func (r *run) noTraffic() error {
	if r.plan.Driver == "" || slices.ContainsFunc(r.drivers, func(d *client.Driver) bool { return d.Access().Used() }) {
		return nil
	}
	return ErrNoTraffic
}
