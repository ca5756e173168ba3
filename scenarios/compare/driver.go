package compare

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/scenarios/client"
)

// shortestTTL is that of the stories that wait for a lease to end.
const shortestTTL = "2s"

// PlanDriver checks that a driver's backend and nodes make sense and can run here. It starts nothing.
func PlanDriver(runner *scenarios.Runner, o scenarios.Overrides) (*scenarios.Plan, error) {
	plan, err := planUsual(runner, o)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(o.Set, func(set string) bool { return !setsParam(plan, set) }); i >= 0 {
		return nil, &scenarios.InputError{Err: fmt.Errorf("--set %s: the stories of a comparison fix that; it takes only parameters, such as ttl=30s", o.Set[i])}
	}
	return plan, runner.Supported(plan)
}

// setsParam tells a parameter from the fields of a scenario that --set can change elsewhere.
func setsParam(plan *scenarios.Plan, assignment string) bool {
	name, _, _ := strings.Cut(assignment, "=")
	return slices.ContainsFunc(slices.Collect(maps.Keys(plan.Params)), func(param string) bool { return strings.EqualFold(param, name) })
}

// askCaps starts a driver once, since its caps decide which stores it can use.
// One that won't start, or whose lease is too long to play, is then one error, and not a table full of them.
func askCaps(ctx context.Context, runner *scenarios.Runner, usual *scenarios.Plan) ([]locks.Cap, error) {
	shortest := *usual.Scenario
	shortest.Params = merged(scenarios.Params{"ttl": shortestTTL}, usual.Params)
	plan, err := runner.Plan(&shortest)
	if err != nil {
		return nil, err
	}
	logs, err := runner.Supervisor.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(logs) //nolint:errcheck // The supervisor removes what is left.
	servers, err := runner.StartCluster(ctx, plan, logs)
	if err != nil {
		return nil, err
	}
	defer servers.Close()
	seat, err := client.NewSeat("a", servers, filepath.Join(logs, "a.log"))
	if err != nil {
		return nil, err
	}
	defer seat.Close()
	if seat.Process, err = runner.StartDriver(plan, seat.Log); err != nil {
		return nil, fmt.Errorf("start the driver: %w", err)
	}
	reply, err := seat.Process.Init(ctx, servers, seat.Access, servers.RealTTL(), plan.LockParams())
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the driver did not start, so nothing was compared: %w\nits command, run in the working folder: %s", seat.Process.Explain(err), plan.Driver)
	}
	lease, err := runner.Lease(ctx, plan, servers)
	return lease.Caps(reply.Caps), err
}
