package compare

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
)

// shortestTTL is that of the stories that wait for a lease to end.
const shortestTTL = "2s"

// PlanDriver checks that a driver's backend and nodes make sense and can run here. It starts nothing.
func PlanDriver(runs *runner.Runner, o scenarios.Overrides) (*scenarios.Plan, error) {
	plan, err := planUsual(runs, o)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(o.Set, func(set string) bool { return !setsParam(plan, set) }); i >= 0 {
		return nil, &scenarios.InputError{Err: fmt.Errorf("--set %s: the stories of a comparison fix that; it takes only parameters, such as ttl=30s", o.Set[i])}
	}
	return plan, runs.Supported(plan)
}

// setsParam tells a parameter from the fields of a scenario that --set can change elsewhere.
func setsParam(plan *scenarios.Plan, assignment string) bool {
	name, _, _ := strings.Cut(assignment, "=")
	return slices.ContainsFunc(slices.Collect(maps.Keys(plan.Params)), func(param string) bool { return strings.EqualFold(param, name) })
}

// askCaps starts a driver once, since its caps decide which stores it can use.
// One that won't start, or whose lease is too long to play, is then one error, and not a table full of them.
func askCaps(ctx context.Context, runs *runner.Runner, usual *scenarios.Plan) ([]locks.Cap, error) {
	shortest := *usual.Scenario
	shortest.Params = merged(scenarios.Params{"ttl": shortestTTL}, usual.Params)
	plan, err := runs.Plan(&shortest)
	if err != nil {
		return nil, err
	}
	logs, err := runs.Supervisor.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(logs) //nolint:errcheck // The supervisor removes what is left.
	servers, err := runs.StartCluster(ctx, plan, logs)
	if err != nil {
		return nil, err
	}
	defer servers.Close()
	host, err := client.NewHost("a", servers, filepath.Join(logs, "a.log"))
	if err != nil {
		return nil, err
	}
	defer host.Close()
	if host.Process, err = runs.StartDriver(plan, host.Log); err != nil {
		return nil, fmt.Errorf("start the driver: %w", err)
	}
	reply, err := host.Process.Init(ctx, servers, host.Access, servers.RealTTL(), plan.LockParams())
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the driver did not start, so nothing was compared: %w\nits command, run in the working folder: %s", host.Process.Explain(err), plan.Driver)
	}
	lease, err := runs.Lease(ctx, plan, servers)
	return lease.Caps(reply.Caps), err
}
