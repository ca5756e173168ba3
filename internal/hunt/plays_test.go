package hunt

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// correctLocks returns a leased and a renewing lock, each also without the cap try.
func correctLocks() (kinds []locks.Kind) {
	for _, kind := range builtin.All() {
		if kind.Name == "redis" || kind.Name == "redis-watchdog" {
			waiting := kind
			waiting.Name += "-with-no-try"
			waiting.Caps = slices.DeleteFunc(slices.Clone(kind.Caps), func(c locks.Cap) bool { return c == locks.CapTry })
			kinds = append(kinds, kind, waiting)
		}
	}
	return kinds
}

const driverRole = "correct-lock"

func TestMain(m *testing.M) {
	reexec.Play(driverRole, func(args []string) int {
		kinds := correctLocks()
		i := slices.IndexFunc(kinds, func(k locks.Kind) bool { return k.Name == args[0] })
		if err := driver.Serve(context.Background(), kinds[i], os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return 0
	})
	os.Exit(m.Run())
}

// lockOf returns a lock that is ready to be hunted: its servers are up, and its caps and plays are known.
func lockOf(t *testing.T, kind locks.Kind, ttl string) *lock {
	t.Helper()
	supervisor, err := proc.NewSupervisor()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, supervisor.Close()) })
	runs := &runner.Runner{
		Backends: backends.Specs(), Locks: []locks.Kind{kind}, Runtime: cluster.Auto, Supervisor: supervisor,
		Serve: func(lock string) []string { return reexec.Command(driverRole, lock) },
	}
	plan, err := Plan(runs, scenarios.Overrides{Lock: kind.Name, Set: []string{"ttl=" + ttl}}, 0)
	require.NoError(t, err)
	opt := Options{Dir: t.TempDir(), Classes: nemesis.Classes, Memory: 2 << 30, Progress: func(string) {}}
	h := &hunter{Options: opt, base: plan.Scenario, outcomes: newOutcomes(plan, opt, time.Now()), swept: make(chan struct{})}
	l, err := newLock(t.Context(), h, runs, plan, t.TempDir(), func(err error) { t.Error(err) })
	require.NoError(t, err)
	t.Cleanup(h.trials.close)
	h.subject, h.sweep = l, newSweep(scenarios.Shard{}, rand.New(rand.NewPCG(1, 2)))
	require.NoError(t, l.prepare(t.Context()))
	return l
}

func TestEveryPlayShowsACorrectLockKeepingARivalOut(t *testing.T) {
	for _, kind := range correctLocks() {
		t.Run(kind.Name, func(t *testing.T) {
			// A long lease leaves a wait that a busy machine's stalls cannot account for.
			l := lockOf(t, kind, "2s")
			var trials sync.WaitGroup
			for _, p := range l.plays {
				trials.Go(func() {
					lesson, _ := l.lesson(p)
					played, err := l.run(t.Context(), job{scenario: lesson, urgent: true})
					if assert.NoError(t, err, p.Name) {
						got := played.report.Properties[checker.Exclusion]
						assert.Equal(t, checker.Upheld, got.Verdict, "%s: %+v", p.Name, got)
					}
				})
			}
			trials.Wait()
		})
	}
}
