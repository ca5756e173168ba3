package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/link"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios/measure"
	"github.com/lockpick/lockpick/workloads"
)

// session is one run of a plan.
type session struct {
	runner *Runner
	plan   *Plan
	opt    Options
	logs   string

	lasting  context.Context         // until the run ends
	fail     context.CancelCauseFunc // ends the run with a harness error
	closers  []func()
	cluster  *cluster.Cluster
	storage  *cluster.Cluster // holds the store: nil, the same cluster, or another
	recorder *history.Recorder
	arena    *workloads.Arena
	nemesis  *nemesis.Nemesis
	hosts    []*host
	actors   map[string]*actor
	lease    measure.Lease // zero for a built-in lock
	settings *settings     // for the real TTL

	activity  sync.WaitGroup // errands and free-running clients
	load      *load          // nil while no load runs in the background
	lastFault atomic.Pointer[nemesis.Injection]
	current   atomic.Int64   // the step under way, from 0
	followUps sync.WaitGroup // faults' then steps
	blocked   atomic.Bool    // some client was kept out, so later steps may find nothing to do
	streams   atomic.Uint64
	stalled   atomic.Int64 // nanoseconds so far

	boundPassed  atomic.Bool // some client was kept out for longer than the recovery bound
	keptOutShown atomic.Bool // a rival has waited long enough during a hold to show that it was kept out
	newcomerCame atomic.Bool
}

func (s *session) run(ctx context.Context, out io.Writer) error {
	ctx, s.fail = context.WithCancelCause(ctx)
	s.lasting = ctx
	defer func() {
		s.fail(nil)
		for _, closer := range slices.Backward(s.closers) {
			closer()
		}
	}()
	if err := s.startAndMeasure(ctx); err != nil {
		return err
	}
	if err := s.plan.save(s.opt.Dir); err != nil {
		return err
	}
	s.recorder = history.NewRecorder(out, s.header())
	s.note(history.Start, history.Value{Steps: len(s.plan.Steps)}, nil)
	if err := s.wire(ctx); err != nil {
		s.note(history.End, history.Value{}, err)
		return errors.Join(err, s.recorder.Flush())
	}
	stopWatching := s.watch(ctx)
	err := s.perform(ctx)
	err = cmp.Or(s.shortage(), context.Cause(ctx), err, s.traffic())
	s.fail(err)
	s.nemesis.Disarm(nil)
	s.followUps.Wait()
	s.activity.Wait()
	s.arena.Wait()
	s.nemesis.Finish()
	stopWatching()
	s.note(history.End, history.Value{}, err)
	if flushErr := s.recorder.Flush(); err == nil {
		err = flushErr
	}
	return err
}

func (s *session) startServers(ctx context.Context) (err error) {
	if s.cluster = s.opt.Cluster; s.cluster == nil {
		if s.cluster, err = s.runner.StartCluster(ctx, s.plan, s.logs); err != nil {
			return err
		}
		s.closers = append(s.closers, s.cluster.Close)
	}
	s.dependOn(s.cluster)
	if err := s.startStorage(ctx); err != nil {
		return err
	}
	first := Describe(s.cluster)[0]
	s.opt.Progress(fmt.Sprintf("started %d × %s %s (%s)", len(s.cluster.Servers), first.Product, first.Version, first.Runtime))
	return nil
}

// dependOn ends the run if a server of the cluster dies unasked.
func (s *session) dependOn(c *cluster.Cluster) {
	stop := context.AfterFunc(c.Broken(), func() { s.fail(context.Cause(c.Broken())) })
	s.closers = append(s.closers, func() { stop() })
}

// wire gives each client its links, and the nemesis its world.
func (s *session) wire(ctx context.Context) error {
	p := s.plan
	shared, reach, err := s.openStore(ctx)
	if err != nil {
		return err
	}
	s.arena = &workloads.Arena{Recorder: s.recorder, Store: shared, Mode: p.mode, Unguarded: p.Guard == guardNone, Fail: s.fail}
	if s.arena.Grants = new(atomic.Int64); s.opt.Loan != nil {
		s.arena.Grants = &s.opt.Loan.Grants
	}
	if p.workload.Stocked {
		s.arena.Initial = p.settings.stock
	}
	world := &nemesis.World{Cluster: s.cluster, Hosts: map[string]nemesis.Host{}, Links: slices.Clone(s.cluster.Peers)}
	s.actors = map[string]*actor{}
	for _, names := range p.processes() {
		h, err := s.newHost(names)
		if err != nil {
			return err
		}
		s.hosts = append(s.hosts, h)
		s.closers = append(s.closers, h.close)
		storer, links, err := reach(names[0])
		if err != nil {
			return err
		}
		world.Links = slices.Concat(world.Links, h.seat.Access.Links, links)
		for _, name := range names {
			world.Hosts[name] = h
			s.actors[name] = &actor{client: s.arena.NewClient(name, h.live, storer)}
		}
	}
	s.nemesis = nemesis.New(ctx, world, s.recorder, s.fail)
	return nil
}

// processes groups the clients by the process that they run in.
func (p *Plan) processes() []Names {
	groups := slices.DeleteFunc(slices.Clone(p.Share), func(names Names) bool { return len(names) == 0 })
	sharing := slices.Concat(groups...)
	for _, name := range p.clients {
		if !slices.Contains(sharing, name) {
			groups = append(groups, Names{name})
		}
	}
	return groups
}

// startsAtOnce keeps hundreds of clients from starving each other as they start.
const startsAtOnce = 16

func (s *session) startClients(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(startsAtOnce)
	for _, h := range s.hosts {
		group.Go(func() error {
			_, err := h.live(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.settings = s.hosts[0].settings
	return nil
}

func (s *session) perform(ctx context.Context) error {
	if err := s.startClients(ctx); err != nil {
		return err
	}
	if s.opt.Ready != nil {
		_, d := s.hosts[0].current()
		s.opt.Ready(d.Caps())
	}
	s.tap()
	for i, step := range s.plan.Steps {
		s.current.Store(int64(i))
		text := step.String()
		s.opt.Progress(fmt.Sprintf("step %d/%d  %s", i+1, len(s.plan.Steps), text))
		outcome, err := s.step(ctx, s.plan.Steps[i:])
		if _, missed := errors.AsType[unfired](err); err != nil && !missed {
			return err
		}
		if outcome != "" {
			text += " (" + outcome + ")"
		}
		s.note(history.Step, history.Value{Step: i + 1, Text: text}, err)
		if s.opt.GiveUp && s.boundPassed.Load() {
			break
		}
	}
	s.current.Store(int64(len(s.plan.Steps)))
	return s.finish(ctx)
}

// tap shows the clients' messages to whoever asked for them.
func (s *session) tap() {
	if s.opt.Tap == nil {
		return
	}
	for _, h := range s.hosts {
		for _, l := range h.seat.Access.Links {
			for _, dir := range []link.Direction{link.Request, link.Reply} {
				l.Impair(dir, link.Impairment{Touched: func(data []byte) {
					s.opt.Tap(Traffic{Step: int(s.current.Load()), Client: l.From, Node: l.To, Reply: dir == link.Reply, Size: len(data)})
				}})
			}
		}
	}
}

// finish lets every client end what it has begun.
func (s *session) finish(ctx context.Context) error {
	s.hurry(nil)
	s.nemesis.Disarm(nil)
	s.followUps.Wait()
	if err := s.nemesis.Relent(ctx); err != nil {
		return err
	}
	for _, a := range s.actors {
		for _, e := range a.all() {
			e.proceed(workloads.Done)
		}
	}
	if s.load != nil {
		s.load.stop()
	}
	s.activity.Wait()
	s.arena.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if s.storage == s.cluster { // a dead server may hold the store
		if err := s.nemesis.HealTargets(ctx, nil); err != nil {
			return err
		}
	}
	return s.arena.RecordFinal(ctx)
}

func (s *session) note(f history.Func, value history.Value, err error) {
	e := history.Event{Process: history.Runner, Type: history.Info, F: f, Value: value}
	if err != nil {
		e.Error = err.Error()
	}
	s.recorder.Record(e)
}

// random returns the next of the streams that the seed fixes.
func (s *session) random() *rand.Rand {
	return rand.New(rand.NewPCG(uint64(s.plan.Seed), s.streams.Add(1)))
}
