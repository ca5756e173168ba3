package hunt

import (
	"cmp"
	"context"
	"time"

	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/scenarios"
)

// lock is the subject of a hunt in a lock, built in or served by a driver.
type lock struct {
	*hunter
	runner   *trialRunner
	plan     *scenarios.Plan
	servers  servers
	variants []variant
	plays    []*play // those that suit it
	oddTTL   time.Duration
	room     room
}

// newLock starts the servers that most trials share. If one of them dies unasked, it calls fail.
func newLock(ctx context.Context, h *hunter, runs *runner.Runner, plan *scenarios.Plan, logs string, fail func(error)) (*lock, error) {
	began := time.Now()
	shared, err := runs.StartCluster(ctx, plan, logs)
	if err != nil {
		return nil, err
	}
	h.outcomes.describe(shared)
	l := &lock{hunter: h, plan: plan, servers: serversOf(shared), oddTTL: oddTTLFor(plan.Settings.TTL)}
	l.variants = usable(l.servers, h.Classes)
	l.runner, err = newTrialRunner(runs, plan, shared, spareCount(l.servers, time.Since(began)), h.Memory)
	unwatch := context.AfterFunc(shared.Broken(), func() { fail(context.Cause(shared.Broken())) })
	l.runner.stops = append(l.runner.stops, func() { unwatch() })
	h.trials, h.spares, h.costly = l.runner, l.runner.spares, l.servers.led()
	return l, err
}

// prepare chooses the plays. A run by itself tells the lock's caps and its lease, and gives a driver that builds itself time to.
func (l *lock) prepare(ctx context.Context) error {
	plays, err := loadPlays()
	if err != nil {
		return err
	}
	first, err := l.run(ctx, job{scenario: withSteps(l.base, warmUp("a"))})
	if err != nil {
		return err
	}
	first.discard()
	shared := l.runner.shared.Cluster
	lease, err := l.runner.runner.Lease(ctx, l.plan, shared)
	l.ttl = cmp.Or(lease.Instead, shared.RealTTL())
	if err != nil {
		return err
	}
	if l.room, err = roomOf(l.runner.caps(), l.plan.Settings.Permits); err != nil {
		return err
	}
	l.base.Workload = l.room.workload(l.base.Workload)
	for _, p := range plays {
		if p.suits(l.runner.caps()) && (!p.hasOddTTL() || shared.Granted(l.oddTTL) == l.oddTTL) {
			l.plays = append(l.plays, l.room.fit(p)...)
		}
	}
	l.outcomes.survey.TTL = l.ttl.String()
	for _, p := range l.plays {
		l.outcomes.survey.Plays = append(l.outcomes.survey.Plays, p.tally)
	}
	return nil
}
