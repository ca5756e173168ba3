package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
)

// answerLimit is how long a call may take. A driver that hangs is left for the run to report.
const answerLimit = 5 * time.Second

// pair is two processes of a driver: one to hold a lock, and one to ask for it.
type pair struct {
	Config
	holder, rival *client.Host

	cluster *cluster.Cluster
	given   time.Duration // the TTL in init
	ttl     time.Duration // the same, unless the driver declared another
	caps    []locks.Cap
	born    time.Time // no session of the holder's is older
	grants  int
	last    *hold // nil until the holder is frozen
}

// startPair starts the processes, which need no servers yet.
func startPair(cfg Config) (_ *pair, err error) {
	p := &pair{Config: cfg, holder: &client.Host{Name: "lease-holder"}, rival: &client.Host{Name: "lease-rival"}}
	for _, host := range p.hosts() {
		if host.Log, err = client.OpenLog(filepath.Join(cfg.Logs, host.Name+".log")); err == nil {
			host.Process, err = cfg.Start(host.Log)
		}
		if err != nil {
			p.close(context.Background())
			return nil, err
		}
	}
	return p, nil
}

func (p *pair) hosts() []*client.Host { return []*client.Host{p.holder, p.rival} }

// connect introduces both processes to the servers.
func (p *pair) connect(ctx context.Context, c *cluster.Cluster, ttl time.Duration) error {
	p.cluster, p.given, p.born = c, ttl, time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for _, host := range p.hosts() {
		group.Go(func() (err error) {
			if host.Access, err = c.Connect(host.Name); err != nil {
				return err
			}
			host.Greeting, err = host.Process.Init(ctx, c, host.Access, ttl, p.Params)
			if errors.Is(err, client.ErrSlowStart) {
				return host.Process.Explain(err)
			}
			return err
		})
	}
	err := group.Wait()
	p.caps, p.ttl = p.holder.Greeting.Caps, cmp.Or(time.Duration(p.holder.Greeting.TTLMillis)*time.Millisecond, ttl)
	return err
}

func (p *pair) can(c locks.Cap) bool { return slices.Contains(p.caps, c) }

func (p *pair) close(ctx context.Context) {
	p.release(ctx)
	for _, host := range p.hosts() {
		if host.Log != nil {
			host.Close()
		}
	}
}

// acquire asks for a key, and returns the name of the grant, or "" if the lock is taken.
func (p *pair) acquire(ctx context.Context, host *client.Host, key string, wait time.Duration) (string, error) {
	p.grants++
	grant, millis := "g"+strconv.Itoa(p.grants), wait.Milliseconds()
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	reply, err := host.Process.Conn.Call(ctx, driver.Request{Op: driver.Acquire, Grant: grant, Owner: host.Name, Key: key, WaitMillis: &millis}, nil)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("an acquire got no reply within %v", answerLimit)
	case err != nil:
		return "", err
	case reply.Result == driver.OK:
		return grant, nil
	case reply.Result == driver.Busy:
		return "", nil
	}
	return "", fmt.Errorf("%w (%.200s)", errUnknown, reply.Error)
}

var errUnknown = errors.New("an acquire answered neither ok nor busy")

// release frees the last hold's key, for the sake of a driver that has one lock for all keys.
// Whether it works does not matter to any other, and that one's run will show it.
func (p *pair) release(ctx context.Context) {
	h := p.last
	if p.last = nil; h == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if h.free() {
		_, _ = p.rival.Process.Conn.Call(ctx, driver.Request{Op: driver.Release, Grant: h.rivalGrant}, nil)
		return
	}
	_ = p.holder.Process.Tree.Resume()
	for range 2 { // the first may only find that its connection was cut
		if reply, _ := p.holder.Process.Conn.Call(ctx, driver.Request{Op: driver.Release, Grant: h.grant}, nil); reply.Result != driver.Unknown {
			return
		}
	}
}

// replaceHolder starts a new holder, since one that was frozen and cut off may never work again.
func (p *pair) replaceHolder(ctx context.Context) (err error) {
	p.release(ctx)
	p.holder.Process.End()
	if p.holder.Process, err = p.Start(p.holder.Log); err != nil {
		return err
	}
	p.born = time.Now()
	_, err = p.holder.Process.Init(ctx, p.cluster, p.holder.Access, p.given, p.Params)
	return err
}
