// Package kubernetes is a lock on a Kubernetes Lease. The server expires nothing: a rival takes over a
// Lease that it has seen unchanged for a whole TTL, by an update that fails if it has changed since.
package kubernetes

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
	"github.com/lockpick/lockpick/locks/rest"
)

// Kind describes the lock.
var Kind = locks.Kind{
	Name:     "kubernetes",
	Summary:  "a Lease, renewed and taken over by conditional updates; its count of transitions is the token",
	Backends: []string{"kubernetes"},
	Caps:     []locks.Cap{locks.CapToken, locks.CapExtend, locks.CapRenews, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params:   map[string]string{"timeout": "how long to wait for the server at each step (default 1s)"},
	Open:     open,
}

const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases/"

type object struct {
	Metadata struct {
		Name            string `json:"name"`
		ResourceVersion string `json:"resourceVersion,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Holder      string `json:"holderIdentity"`
		Seconds     int64  `json:"leaseDurationSeconds"`
		RenewTime   string `json:"renewTime"`
		Transitions uint64 `json:"leaseTransitions"`
	} `json:"spec"`
}

type server struct {
	*rest.Client
	ttl  time.Duration
	seen sync.Map // a sighting for each Lease that another holds
}

// sighting says since when a Lease has had a version, by our own clock.
type sighting struct {
	version string
	since   time.Time
}

func open(_ context.Context, cfg locks.Config) (locks.Lock, error) {
	timeout, err := cfg.Duration("timeout", time.Second)
	if err := errors.Join(err, cfg.CheckEndpoints("Kubernetes"), lease.CheckTTL(cfg.TTL)); err != nil {
		return nil, err
	}
	s := &server{Client: rest.New(cfg.Endpoints, timeout), ttl: cfg.TTL}
	return lease.NewKeeper(cfg.TTL, func(req locks.Request) lease.Claim {
		return &claim{server: s, name: nameOf(req.Key), identity: rand.Text()}
	}, s.Close), nil
}

var plainName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,60}[a-z0-9])?$`)

// nameOf keeps a key that Kubernetes takes as a name. The dot keeps any other apart from those.
func nameOf(key string) string {
	if plainName.MatchString(key) {
		return key
	}
	return fmt.Sprintf("key.%x", sha256.Sum256([]byte(key)))
}

type claim struct {
	*server
	name, identity string
	written        bool // A request to take the Lease has been sent.
}

func (c *claim) read(ctx context.Context) (o object, err error) {
	err = c.Call(ctx, http.MethodGet, leases+c.name, nil, &o)
	return o, err
}

// write replaces the version that was read, or creates the Lease if there was none.
func (c *claim) write(ctx context.Context, o object, holder string) error {
	o.Metadata.Name, o.Spec.Holder, o.Spec.Seconds = c.name, holder, int64((c.ttl+time.Second-1)/time.Second)
	// No clock is compared with another, but an update that changes nothing would keep its version.
	o.Spec.RenewTime = time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")
	if o.Metadata.ResourceVersion == "" {
		return c.Call(ctx, http.MethodPost, leases, o, nil)
	}
	return c.Call(ctx, http.MethodPut, leases+c.name, o, nil)
}

func (c *claim) Take(ctx context.Context) (*lease.Lease, uint64, error) {
	ctx = context.WithoutCancel(ctx)
	o, err := c.read(ctx)
	if err != nil && !errors.Is(err, rest.ErrNotFound) {
		return nil, 0, err
	}
	if o.Spec.Holder != "" && !c.abandoned(o) {
		return nil, 0, locks.ErrBusy
	}
	c.seen.Delete(c.name)
	o.Spec.Transitions++
	sent := time.Now()
	c.written = true
	if err = c.write(ctx, o, c.identity); errors.Is(err, rest.ErrConflict) {
		err = locks.ErrBusy
	}
	return lease.New(sent, c.ttl), o.Spec.Transitions, err
}

func (c *claim) abandoned(o object) bool {
	last, _ := c.seen.Load(c.name)
	if s, ok := last.(sighting); ok && s.version == o.Metadata.ResourceVersion {
		return time.Since(s.since) > time.Duration(o.Spec.Seconds)*time.Second
	}
	c.seen.Store(c.name, sighting{o.Metadata.ResourceVersion, time.Now()})
	return false
}

// pass names the next holder of a Lease that is ours. A conflict may be with a late request of our own, so it looks again.
func (c *claim) pass(ctx context.Context, holder string) (err error) {
	for range 3 {
		var o object
		if o, err = c.read(ctx); errors.Is(err, rest.ErrNotFound) || err == nil && o.Spec.Holder != c.identity {
			return locks.ErrLost
		}
		if err == nil {
			err = c.write(ctx, o, holder)
		}
		if !errors.Is(err, rest.ErrConflict) {
			break
		}
	}
	return err
}

func (c *claim) Renew(ctx context.Context) error { return c.pass(ctx, c.identity) }

// Free keeps the Lease, and so its count of transitions.
func (c *claim) Free(ctx context.Context) error { return c.pass(ctx, "") }

func (c *claim) Unanswered(err error) bool {
	return c.written && !errors.Is(err, locks.ErrBusy) && !rest.Unsent(err)
}
