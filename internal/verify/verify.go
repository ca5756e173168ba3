// Package verify looks for mistakes in a driver's adapter, before its lock is blamed.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/measure"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/scenarios"
)

// Status is how a check came out.
type Status string

// The statuses.
const (
	Passed     Status = "ok"
	Noted      Status = "note" // no mistake, but something that changes how the lock is judged
	Failed     Status = "FAILED"
	Undeclared Status = "not declared"
	NotReached Status = "not checked"
)

// Result is one check's outcome.
type Result struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Advice string `json:"advice,omitempty"` // what is wrong, and what to change
}

// Driver runs every check on two processes of the plan's driver. The driver's mistakes
// are in the results. An error means that the checks could not be made.
func Driver(ctx context.Context, runs *runner.Runner, plan *scenarios.Plan, c *cluster.Cluster, report func(Result)) error {
	b := &bench{ctx: ctx, cluster: c, ttl: c.RealTTL()}
	if plan.Driver != "" {
		b.measure = func() (measure.Lease, error) { return runs.Lease(ctx, plan, c) }
	}
	var err error
	for i, name := range []string{"a", "b"} {
		if b.pair[i], err = b.start(runs, plan, name); err != nil {
			return err
		}
		defer b.pair[i].Close()
	}
	b.a, b.b, b.params = b.pair[0], b.pair[1], plan.LockParams()
	// The checks of a mutex suit a semaphore with one permit. Its real size has a check of its own.
	b.params[scenarios.Permits], b.permits = "1", max(plan.Settings.Permits, 2)
	b.newPeer = func(name string) (*peer, error) { return b.start(runs, plan, name) }
	for i := range checks {
		b.keys = append(b.keys, "verify-"+strconv.Itoa(i))
	}
	stopped := false
	for i, one := range checks {
		result := Result{Check: one.name, Status: Passed}
		switch {
		case stopped:
			result.Status = NotReached
		case one.cap != "" && !b.can(one.cap):
			result.Status = Undeclared
		default:
			b.key = b.keys[i]
			err := one.run(b)
			if end, ok := errors.AsType[untestable](err); ok {
				return end.error
			}
			if _, noted := errors.AsType[note](err); noted {
				result.Status, result.Advice = Noted, err.Error()
			} else if err != nil {
				result.Status, result.Advice = Failed, err.Error()
				_, broken := errors.AsType[unanswered](err)
				stopped = broken || one.basic
			}
		}
		if cause := cmp.Or(context.Cause(ctx), context.Cause(c.Broken())); cause != nil {
			return cause
		}
		report(result)
	}
	return nil
}

// bench is what the checks work with.
type bench struct {
	ctx     context.Context
	cluster *cluster.Cluster
	params  scenarios.Params
	measure func() (measure.Lease, error) // nil for a built-in lock
	newPeer func(name string) (*peer, error)
	permits int
	pair    [2]*peer
	a, b    *peer
	caps    []locks.Cap
	ttl     time.Duration
	keys    []string // one for each check
	key     string   // the present check's
	grants  atomic.Int64

	unconfirmed atomic.Pointer[string] // the error of a release that was answered unknown
}

func (b *bench) can(c locks.Cap) bool { return slices.Contains(b.caps, c) }

// peer is one driver process.
type peer struct {
	*client.Host
	bench *bench
}

func (b *bench) start(runs *runner.Runner, plan *scenarios.Plan, name string) (*peer, error) {
	host, err := client.NewHost(name, b.cluster, filepath.Join(b.cluster.Logs, name+".log"))
	if err != nil {
		return nil, err
	}
	if host.Process, err = runs.StartDriver(plan, host.Log); err != nil {
		host.Close()
		return nil, err
	}
	return &peer{host, b}, nil
}

// unanswered is a mistake after which the process is of no more use.
type unanswered struct{ error }

// untestable ends the checks with no result for the driver as a whole.
type untestable struct{ error }

// note is something to tell the user, and no mistake.
type note struct{ error }

func (p *peer) call(req driver.Request, queued func()) (driver.Reply, error) {
	limit := client.Hang
	if req.WaitMillis != nil {
		limit += time.Duration(*req.WaitMillis) * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(p.bench.ctx, limit)
	defer cancel()
	reply, err := p.Process.Conn.Call(ctx, req, queued)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no reply to %s within %v; answer every request with its id, flush stdout, and stop waiting for a lock after wait_ms", req.Op, limit)
	}
	if err != nil {
		return reply, unanswered{p.Process.Explain(err)}
	}
	return reply, nil
}

// expect makes a request. If its result is none of those wanted, the error ends with the advice.
func (p *peer) expect(req driver.Request, advice string, want ...driver.Result) (driver.Reply, error) {
	reply, err := p.call(req, nil)
	if err == nil && !slices.Contains(want, reply.Result) {
		got := string(reply.Result)
		if reply.Error != "" {
			got += fmt.Sprintf(" (%.200s)", reply.Error)
		}
		err = fmt.Errorf("%s answered %s: %s", req.Op, got, advice)
	}
	return reply, err
}

// acquire returns a request for a new grant of the check's key.
func (p *peer) acquire(wait time.Duration) driver.Request {
	millis := wait.Milliseconds()
	return driver.Request{
		ID: p.Process.Conn.NextID(), Op: driver.Acquire, Grant: "g" + strconv.FormatInt(p.bench.grants.Add(1), 10),
		Owner: p.Name, Key: p.bench.key, WaitMillis: &millis,
	}
}

// held is a grant.
type held struct {
	peer      *peer
	id, token string
}

// take acquires a key that nobody holds.
func (p *peer) take() (held, error) {
	req := p.acquire(2 * time.Second)
	reply, err := p.expect(req, "nobody holds this key; lock the name in `key`, answer ok once you have it, and really free it on release", driver.OK)
	return held{p, req.Grant, reply.Token}, err
}

func (h held) expect(op driver.Op, advice string, want ...driver.Result) error {
	_, err := h.peer.expect(driver.Request{Op: op, Grant: h.id}, advice, want...)
	return err
}

// release lets a driver answer unknown, since some libraries do not say, so long as the lock is then free.
func (h held) release() error {
	const advice = "the lock was held; keep each handle under its `grant`, and answer ok once it is freed"
	reply, err := h.peer.expect(driver.Request{Op: driver.Release, Grant: h.id}, advice, driver.OK, driver.Unknown)
	if err == nil && reply.Result == driver.Unknown {
		h.peer.bench.unconfirmed.Store(&reply.Error)
	}
	return err
}

// holding runs f while a holds the check's key.
func (b *bench) holding(f func(held) error) error {
	h, err := b.a.take()
	if err != nil {
		return err
	}
	if err := f(h); err != nil {
		return err
	}
	_, err = h.peer.call(driver.Request{Op: driver.Release, Grant: h.id}, nil) // its lease may be over by now
	return err
}

// sleep is for the checks in which time itself is the point.
func (b *bench) sleep(d time.Duration) {
	select {
	case <-b.ctx.Done():
	case <-time.After(d):
	}
}
