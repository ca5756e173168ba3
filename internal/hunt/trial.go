package hunt

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// trialRunner runs trials, many at once, on servers and with clients that it keeps between them.
type trialRunner struct {
	runner *runner.Runner
	dir    string // for the trials' folders
	shared *site
	spares *spares
	pacer  *pacer
	// One watch is on the machine alone, and one on the shared servers too.
	machine, servers *runner.Watch
	stops            []func()

	numbers  atomic.Int64
	ended    atomic.Int64
	leader   atomic.Value // as last seen
	declared atomic.Pointer[[]locks.Cap]
}

func newTrialRunner(runs *runner.Runner, plan *scenarios.Plan, shared *cluster.Cluster, spareCount int, memory uint64) (*trialRunner, error) {
	dir, err := runs.Supervisor.TempDir()
	probe, pacer := &probe{ttl: shared.RealTTL()}, newPacer(memory, len(shared.Servers))
	r := &trialRunner{
		runner: runs, dir: dir, shared: &site{shared, pacer.newPool()}, pacer: pacer, machine: runner.NewWatch(nil), servers: runner.NewWatch(probe.stall),
		spares: &spares{idle: make(chan *site, spareCount), dir: dir, start: func(ctx context.Context, logs string) (*cluster.Cluster, error) {
			return runs.StartCluster(ctx, plan, logs)
		}},
	}
	pacer.lag, pacer.backoff = r.machine.Lag, probe.backoff
	for range spareCount {
		spare := &site{pool: pacer.newPool()}
		r.spares.all = append(r.spares.all, spare)
		r.spares.idle <- spare
	}
	r.stops = []func(){r.machine.Stop, r.servers.Stop, repeat(func(ctx context.Context) time.Duration {
		probe.take(ctx, shared.AwaitServing)
		return shared.RealTTL() / 8
	})}
	return r, err
}

// caps returns what the lock has declared, which is nothing before its first trial.
func (r *trialRunner) caps() []locks.Cap { return *cmp.Or(r.declared.Load(), new([]locks.Cap)) }

// close must follow the last trial.
func (r *trialRunner) close() {
	for _, stop := range r.stops {
		stop()
	}
	var closing sync.WaitGroup
	for _, spare := range r.spares.all {
		closing.Go(spare.close)
	}
	r.shared.close()
	closing.Wait()
	_ = os.RemoveAll(r.dir) // else the supervisor does
}

// job is a trial to run.
type job struct {
	scenario *scenarios.Scenario
	fresh    bool          // Its clients are new processes, as those of `lockpick run` are.
	urgent   bool          // It passes the search's trials.
	quiet    bool          // Only urgent trials start while it runs.
	lead     time.Duration // until its fault, where it strikes servers together with others
	tap      *tap          // may be nil
	admitted func()        // may be nil
}

// trial is one finished run. Its folder stays until it is discarded.
type trial struct {
	scenario *scenarios.Scenario
	dir      string
	report   *checker.Report
	reused   bool          // Some of its clients had served earlier trials.
	excuse   excuse        // for any data that was lost
	took     time.Duration // once its clients were up
	ended    time.Time
}

func (t *trial) discard() { _ = os.RemoveAll(t.dir) }

type result struct {
	trial *trial
	err   error
}

// errPromoted is the end of a trial during which its shared servers failed over by themselves.
var errPromoted = errors.New("a replica was promoted, which no fault of this trial asked for")

func (r *trialRunner) batch() int    { return r.pacer.batch() }
func (r *trialRunner) finished() int { return int(r.ended.Load()) }

func (r *trialRunner) runAll(ctx context.Context, jobs []job) []result {
	results := make([]result, len(jobs))
	var running sync.WaitGroup
	switch reach := reachOf(jobs[0].scenario.Steps); reach {
	case passing:
		return r.onSpare(ctx, jobs, reach)
	case lasting:
		for i := range jobs {
			running.Go(func() { results[i] = r.onSpare(ctx, jobs[i:i+1], reach)[0] })
		}
	default:
		for i, j := range jobs {
			running.Go(func() { results[i] = r.onShared(ctx, j) })
		}
	}
	running.Wait()
	return results
}

func (r *trialRunner) onShared(ctx context.Context, j job) result {
	leader := r.primary(ctx)
	ran := r.play(ctx, j, r.shared, nil)
	if ran.err == nil && r.primary(ctx) != leader {
		ran.trial.discard()
		return result{err: errPromoted}
	}
	return ran
}

// primary names the shared cluster's leaders, if a change of them would be amnesia.
func (r *trialRunner) primary(ctx context.Context) string {
	if !r.shared.Backend.Topology.Forgets() {
		return ""
	}
	leader, _ := r.shared.Term(ctx) // with none, the trial is not counted either
	if r.leader.Swap(leader) != leader {
		r.shared.pool.Upset() // they may still be with the old one
	}
	return leader
}

func (r *trialRunner) onSpare(ctx context.Context, jobs []job, reach reach) []result {
	spare, err := r.spares.borrow(ctx)
	results := slices.Repeat([]result{{err: err}}, len(jobs))
	if err != nil {
		return results
	}
	var running sync.WaitGroup
	together := newStrike(jobs, spare.RealTTL())
	for i, j := range jobs {
		j.urgent = true // It keeps a cluster, and other trials, waiting.
		if len(jobs) == 1 {
			results[i] = r.play(ctx, j, spare, nil)
		} else {
			running.Go(func() { results[i] = r.play(ctx, j, spare, &member{strike: together}) })
		}
	}
	running.Wait()
	failed := slices.ContainsFunc(results, func(ran result) bool { return ran.err != nil && !errors.Is(ran.err, errMissedStrike) })
	r.spares.giveBack(spare, reach == lasting || failed)
	return results
}

func (r *trialRunner) play(ctx context.Context, j job, at *site, part *member) result {
	number := strconv.FormatInt(r.numbers.Add(1), 10)
	t := &trial{scenario: j.scenario, dir: filepath.Join(r.dir, number)}
	opt := runner.Options{Dir: t.dir, KeyPrefix: "t" + number + "-", Trial: true, Cluster: at.Cluster, Watch: r.machine}
	if at == r.shared {
		opt.Watch = r.servers
	}
	if j.tap != nil {
		opt.Tap = j.tap.add
	}
	err := r.record(ctx, j, at, part, t, opt)
	if part != nil && !part.leave() {
		err = cmp.Or(err, errMissedStrike)
	}
	if err != nil {
		t.discard()
		return result{err: err}
	}
	r.ended.Add(1)
	return result{trial: t}
}

func (r *trialRunner) record(ctx context.Context, j job, at *site, part *member, t *trial, opt runner.Options) error {
	plan, err := r.runner.Plan(j.scenario)
	if err != nil {
		return err
	}
	// A client keeps the TTL that it was started with.
	usual := plan.Settings.TTL == at.TTL
	j.fresh = j.fresh || !usual
	if j.quiet {
		r.pacer.quiet.Store(true)
		defer r.pacer.quiet.Store(false)
	}
	var ticket *ticket
	if err := r.pacer.await(ctx, j, func() bool { ticket = r.pacer.admit(j, at.pool, len(plan.Hosts())); return ticket != nil }); err != nil {
		return err
	}
	defer ticket.done()
	var ready time.Time
	opt.Loan, opt.Ready = ticket.Loan, func(caps []locks.Cap) {
		r.declared.Store(&caps)
		if ticket.ready(); part != nil {
			part.begin(ctx, j.lead)
		}
		ready = time.Now()
	}
	if part != nil {
		opt.Share = part.share
	}
	if err = r.runner.Run(ctx, plan, opt); err == nil {
		t.took, t.ended, t.reused = time.Since(ready), time.Now(), ticket.Reused > 0
		t.report, err = folder.Check(t.dir)
	}
	if err == nil {
		t.excuse, err = excuseOf(t, r.caps())
	}
	ticket.Settle(err == nil && usual && t.harmless())
	return err
}
