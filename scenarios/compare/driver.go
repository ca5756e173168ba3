package compare

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/scenarios/client"
)

// PlanDriver checks that a driver's backend and nodes make sense and can run here. It starts nothing.
func PlanDriver(runner *scenarios.Runner, o scenarios.Overrides) (*scenarios.Plan, error) {
	plan, err := planUsual(runner, o)
	if err != nil {
		return nil, err
	}
	return plan, runner.Supported(plan)
}

// askCaps starts a driver once, since its caps decide which stores it can use.
// One that won't start is then one error, and not a table full of them.
func askCaps(ctx context.Context, runner *scenarios.Runner, plan *scenarios.Plan) ([]locks.Cap, error) {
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
	return reply.Caps, nil
}
