package hunt

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/internal/memory"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/scenarios"
)

const (
	deploymentsPerCore = 10
	// serverMemory is about what one server takes, with its connections.
	serverMemory = 48 << 20
)

// deployments runs an application's trials, each on servers that no other trial is using, since the application picks its own keys and tables.
type deployments struct {
	runner *runner.Runner
	plan   *scenarios.Plan
	dir    string // for the trials' folders
	pacer  *pacer
	watch  *runner.Watch

	numbers, ended atomic.Int64

	mu              sync.Mutex
	idle            []*runner.Deployment
	count, starting int
	size            uint64 // of one; zero until it is known
}

func newDeployments(runs *runner.Runner, plan *scenarios.Plan, limit uint64) (*deployments, error) {
	dir, err := runs.Supervisor.TempDir()
	d := &deployments{runner: runs, plan: plan, dir: dir, pacer: newPacer(limit, len(plan.AppServers)), watch: runner.NewWatch(nil)}
	d.pacer.lag, d.pacer.backoff = d.watch.Lag, func() time.Duration { return 0 }
	return d, err
}

func (d *deployments) finished() int { return int(d.ended.Load()) }
func (*deployments) batch() int      { return reruns }

func (d *deployments) close() {
	d.watch.Stop()
	var closing sync.WaitGroup
	for _, deployment := range d.idle {
		closing.Go(deployment.Close)
	}
	closing.Wait()
	_ = os.RemoveAll(d.dir) // else the supervisor does
}

func (d *deployments) runAll(ctx context.Context, jobs []job) []result {
	results := make([]result, len(jobs))
	var running sync.WaitGroup
	for i, j := range jobs {
		running.Go(func() { results[i].trial, results[i].err = d.run(ctx, j) })
	}
	running.Wait()
	return results
}

// take returns an idle deployment, or nil if there is room for one more.
func (d *deployments) take() (_ *runner.Deployment, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.idle) > 0 {
		taken := d.idle[0]
		d.idle = d.idle[1:]
		return taken, true
	}
	cores := runtime.GOMAXPROCS(0)
	room := min(deploymentsPerCore*cores, d.pacer.files/len(d.plan.ClientNames)/4, int(d.pacer.memory/max(d.size, serverMemory)))
	if ok = d.count == 0 || d.count < room && d.starting < cores; ok {
		d.count, d.starting = d.count+1, d.starting+1
	}
	return nil, ok
}

func (d *deployments) deploy(ctx context.Context) (deployment *runner.Deployment, err error) {
	logs, err := os.MkdirTemp(d.dir, "servers-")
	if err == nil {
		deployment, err = d.runner.Deploy(ctx, d.plan, logs)
	}
	if err == nil {
		_, err = deployment.Reset(ctx, true)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.starting--; err == nil && d.size == 0 {
		d.size = uint64(memory.Own(os.DirFS("/"), deployment.PIDs())) + serverMemory*uint64(len(d.plan.AppServers))
	}
	return deployment, err
}

func (d *deployments) giveBack(deployment *runner.Deployment, spoilt bool) {
	if spoilt && deployment != nil {
		deployment.Close()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if spoilt {
		d.count--
	} else {
		d.idle = append(d.idle, deployment)
	}
}

func (d *deployments) run(ctx context.Context, j job) (t *trial, err error) {
	plan, err := d.runner.Plan(j.scenario)
	if err != nil {
		return nil, err
	}
	var deployment *runner.Deployment
	if err := d.pacer.await(ctx, j, func() (ok bool) { deployment, ok = d.take(); return ok }); err != nil {
		return nil, err
	}
	defer func() { d.giveBack(deployment, err != nil || reachOf(j.scenario.Steps) == lasting) }()
	t = &trial{scenario: j.scenario, dir: filepath.Join(d.dir, strconv.FormatInt(d.numbers.Add(1), 10))}
	if deployment == nil {
		deployment, err = d.deploy(ctx)
	} else {
		t.reused, err = deployment.Reset(ctx, j.fresh)
	}
	if err != nil {
		return nil, err
	}
	deployment.Remember(ctx)
	opt, began := runner.Options{Dir: t.dir, Trial: true, Deployment: deployment, Watch: d.watch}, time.Now()
	if j.tap != nil {
		opt.Tap = j.tap.add
	}
	if err = d.runner.Run(ctx, plan, opt); err == nil {
		t.took, t.ended = time.Since(began), time.Now()
		t.report, err = folder.Check(t.dir)
	}
	if err != nil {
		t.discard()
		return nil, err
	}
	d.ended.Add(1)
	return t, nil
}
