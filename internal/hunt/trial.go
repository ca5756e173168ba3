package hunt

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// trialRunner runs trials, many at once, on servers that it keeps between them.
type trialRunner struct {
	runner *runner.Runner
	plan   *scenarios.Plan // says which servers
	dir    string          // for the trials' folders
	shared *cluster.Cluster
	room   capacity

	// pool keeps the shared cluster's bystanders running from trial to trial.
	pool  *client.Pool
	probe *probe
	stops []func() // of what watches the machine and the servers

	// starting paces the trials. Starting clients is most of a trial's
	// work, so this keeps the cores busy without starving the trials under way.
	starting, queueing *semaphore.Weighted
	// underWay keeps them within the room.
	underWay *semaphore.Weighted
	// spare holds the clusters for trials that need servers to themselves; nil is one yet to be started.
	spare chan *cluster.Cluster

	numbers  atomic.Int64
	finished atomic.Int64
	leader   atomic.Pointer[cluster.Node] // as last seen
	declared atomic.Pointer[[]locks.Cap]
}

func newTrialRunner(runs *runner.Runner, plan *scenarios.Plan, shared *cluster.Cluster, room capacity) (*trialRunner, error) {
	dir, err := runs.Supervisor.TempDir()
	l := &trialRunner{
		runner: runs, plan: plan, dir: dir, shared: shared, room: room, underWay: semaphore.NewWeighted(int64(room.trials)),
		starting: semaphore.NewWeighted(int64(max(allNew, runtime.GOMAXPROCS(0)))), queueing: semaphore.NewWeighted(1),
		spare: make(chan *cluster.Cluster, room.spares),
	}
	// A shorter stall than this costs no session or renewed lease.
	longStall := shared.RealTTL() / 4
	l.pool = client.NewPool(longStall)
	l.probe = &probe{ttl: shared.RealTTL()}
	l.stops = []func(){
		repeat(func(context.Context) time.Duration { l.pool.Pulse(); return longStall / 10 }),
		repeat(func(ctx context.Context) time.Duration {
			if l.probe.take(ctx, shared.AwaitServing) > longStall {
				l.pool.Upset()
			}
			return longStall / 2
		}),
	}
	for range room.spares {
		l.spare <- nil
	}
	return l, err
}

// caps returns what the lock has declared, which is nothing before its first trial.
func (l *trialRunner) caps() []locks.Cap { return *cmp.Or(l.declared.Load(), new([]locks.Cap)) }

// close must follow the last trial.
func (l *trialRunner) close() {
	for _, stop := range l.stops {
		stop()
	}
	l.pool.Close()
	for range cap(l.spare) {
		if c := <-l.spare; c != nil {
			c.Close()
		}
	}
	_ = os.RemoveAll(l.dir) // else the supervisor does
}

// trial is one finished run. Its folder stays until it is discarded.
type trial struct {
	scenario *scenarios.Scenario
	dir      string
	report   *checker.Report
	excuse   excuse        // for any data that was lost
	took     time.Duration // once its clients were up
}

func (t *trial) discard() { _ = os.RemoveAll(t.dir) }

// errPromoted is the end of a trial during which its shared servers failed over by themselves.
var errPromoted = errors.New("a replica was promoted, which no fault of this trial asked for")

func (l *trialRunner) run(ctx context.Context, s *scenarios.Scenario, opt runner.Options, turn priority) (*trial, error) {
	plan, err := l.runner.Plan(s)
	if err != nil {
		return nil, err
	}
	alone, marks := needs(s.Steps)
	if opt.Cluster = l.shared; alone {
		if opt.Cluster, err = l.borrow(ctx); err != nil {
			return nil, err
		}
		defer func() { l.giveBack(opt.Cluster, marks || err != nil) }()
	}
	if !alone {
		opt.ServerStall = l.probe.stall
	}
	// What is learnt or found must hold for the new processes that `lockpick run` starts.
	if !alone && turn == ordinary {
		opt.Loan = l.pool.Lend(bystanders(s.Steps))
	}
	number := strconv.FormatInt(l.numbers.Add(1), 10)
	t := &trial{scenario: s, dir: filepath.Join(l.dir, number)}
	opt.Dir, opt.KeyPrefix, opt.GiveUp = t.dir, "t"+number+"-", true
	leader := l.primary(ctx)
	if t.took, err = l.paced(ctx, plan, opt, turn); err == nil {
		t.report, err = folder.Check(t.dir)
	}
	if err == nil {
		t.excuse, err = excuseOf(t, l.caps())
	}
	if err == nil && !alone && l.primary(ctx) != leader {
		err = errPromoted
	}
	opt.Loan.Settle(err == nil && t.uneventful())
	if err != nil {
		t.discard()
		return nil, err
	}
	l.finished.Add(1)
	return t, nil
}

// primary returns the shared cluster's leader, if a change of it would be amnesia.
func (l *trialRunner) primary(ctx context.Context) *cluster.Node {
	if l.shared.Backend.Topology != backend.Replicated {
		return nil
	}
	leader, _ := l.shared.Leader(ctx) // with none, the trial is not counted either
	if l.leader.Swap(leader) != leader {
		l.pool.Upset() // they may still be with the old one
	}
	return leader
}

// allNew is how many cores a trial takes while it starts every one of its clients.
const allNew = 2

func (l *trialRunner) paced(ctx context.Context, plan *scenarios.Plan, opt runner.Options, turn priority) (took time.Duration, err error) {
	var starts int64 = allNew
	if opt.Loan != nil {
		starts = 1
	}
	if err := l.awaitTurn(ctx, turn, starts); err != nil {
		return 0, err
	}
	defer l.underWay.Release(1)
	var ready time.Time
	started := sync.OnceFunc(func() { l.starting.Release(starts) })
	defer started()
	time.Sleep(l.probe.backoff())
	opt.Ready = func(caps []locks.Cap) {
		l.declared.Store(&caps)
		ready = time.Now()
		started()
	}
	err = l.runner.Run(ctx, plan, opt)
	return time.Since(ready), err
}

// priority says whether a trial may pass the search's.
type priority bool

const (
	ordinary priority = false
	urgent   priority = true // it is about a bug already found
)

// awaitTurn lets only one ordinary trial at a time queue to start, so that urgent ones pass the rest.
func (l *trialRunner) awaitTurn(ctx context.Context, turn priority, starts int64) error {
	if turn == ordinary {
		if err := l.queueing.Acquire(ctx, 1); err != nil {
			return err
		}
		defer l.queueing.Release(1)
	}
	if err := l.underWay.Acquire(ctx, 1); err != nil {
		return err
	}
	err := l.starting.Acquire(ctx, starts)
	if err != nil {
		l.underWay.Release(1)
	}
	return err
}

func (l *trialRunner) borrow(ctx context.Context) (*cluster.Cluster, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case c := <-l.spare:
		if c != nil {
			return c, nil
		}
	}
	logs := filepath.Join(l.dir, "servers-"+strconv.FormatInt(l.numbers.Add(1), 10))
	err := os.Mkdir(logs, 0o755)
	var c *cluster.Cluster
	if err == nil {
		c, err = l.runner.StartCluster(ctx, l.plan, logs)
	}
	if err != nil {
		l.spare <- nil
	}
	return c, err
}

func (l *trialRunner) giveBack(c *cluster.Cluster, spoilt bool) {
	if spoilt {
		c.Close()
		c = nil
	}
	l.spare <- c
}
