package hunt

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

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

// hunterOf returns a hunter whose servers are up, and which knows the lock's caps.
func hunterOf(t *testing.T, kind locks.Kind) *hunter {
	t.Helper()
	supervisor, err := proc.NewSupervisor()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, supervisor.Close()) })
	runs := &runner.Runner{
		Backends: backends.Specs(), Locks: []locks.Kind{kind}, Runtime: cluster.Auto, Supervisor: supervisor,
		Serve: func(lock string) []string { return reexec.Command(driverRole, lock) },
	}
	// A long lease leaves a wait that a busy machine's stalls cannot account for.
	plan, err := Plan(runs, scenarios.Overrides{Lock: kind.Name, Set: []string{"ttl=2s"}}, 0)
	require.NoError(t, err)
	shared, err := runs.StartCluster(t.Context(), plan, t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { shared.Close() })
	trials, err := newTrialRunner(runs, plan, shared, capacityFor(shared, 0, 1<<30))
	require.NoError(t, err)
	t.Cleanup(trials.close)
	trials.declared.Store(&kind.Caps)
	return &hunter{base: plan.Scenario, trials: trials}
}

func TestEveryPlayShowsACorrectLockKeepingARivalOut(t *testing.T) {
	plays, err := loadPlays()
	require.NoError(t, err)
	for _, kind := range correctLocks() {
		t.Run(kind.Name, func(t *testing.T) {
			h := hunterOf(t, kind)
			var trials sync.WaitGroup
			for _, p := range plays {
				if !p.suits(kind.Caps) {
					continue
				}
				trials.Go(func() {
					played, err := h.trials.run(t.Context(), h.scenario(p), runner.Options{}, urgent)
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
