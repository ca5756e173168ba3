// Package measure finds the lease that a driver really has, which need not be the TTL
// that it was given. A holder takes a scratch key and is frozen, and a rival asks for it.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks"
)

// Config says which driver to measure, and where.
type Config struct {
	Start func(*client.Log) (*client.Process, error)
	// Servers waits for the servers, which may start while the driver's processes do.
	Servers func() (*cluster.Cluster, error)
	Params  map[string]string
	TTL     time.Duration
	Logs    string // a folder
}

const (
	// atOnce is how long a server on a busy machine may take to notice a closed connection.
	atOnce = 250 * time.Millisecond
	// patience outlasts the commonest fixed lease, where only waiting can tell it from none.
	patience = 32 * time.Second
	// brief is the longest lease that is cheap to wait out.
	brief = 4 * time.Second
	// mostGuesses bounds the holds that narrow down one lease.
	mostGuesses = 4
)

// Driver measures a driver's lease. A driver that misbehaves gets a Lease with no Length, so
// that its run shows what is wrong. The error is the harness's, or says that it never started.
func Driver(ctx context.Context, cfg Config) (Lease, error) {
	p, err := startPair(cfg)
	if err != nil {
		return Lease{}, err
	}
	defer p.close(ctx)
	c, err := cfg.Servers()
	if err != nil {
		return Lease{}, err
	}
	var lease Lease
	if err = p.connect(ctx, c, c.Granted(cfg.TTL)); errors.Is(err, client.ErrSlowStart) {
		return Lease{}, fmt.Errorf("the driver failed: %w", err)
	} else if err == nil {
		lease, err = p.measure(ctx)
	}
	if err != nil {
		lease = Lease{Asked: p.ttl, Why: err.Error()}
	}
	lease.Declared = p.caps
	return lease, cmp.Or(context.Cause(ctx), context.Cause(c.Broken()))
}

// measure takes the quickest way that is open. Its error says why no lease was found.
func (p *pair) measure(ctx context.Context) (Lease, error) {
	if p.can(locks.CapLockless) {
		return Lease{}, errors.New("it claims no exclusion")
	}
	h, err := p.hold(ctx)
	if err != nil {
		return Lease{}, err
	}
	if !p.holder.Access.Used() {
		return Lease{}, errors.New("its acquire sent nothing to the servers")
	}
	entries := h.entries(ctx)
	h.cut()
	if slices.ContainsFunc(entries, expires) {
		return p.byServer(ctx, h, entries)
	}
	if len(entries) > 0 {
		// The servers will never end this lock. Only a time in its value could, and that is rare.
		return p.byWaiting(ctx, h, playable)
	}
	return p.byWaiting(ctx, h, patience)
}

// byServer takes the servers' word for a lease, once ending it early has let the rival in.
func (p *pair) byServer(ctx context.Context, h *hold, entries []cluster.Entry) (Lease, error) {
	if err := h.watch(ctx, time.Since(h.frozen)+2*slack); err != nil {
		return Lease{}, err
	}
	if h.free() {
		return p.explain(ctx, h)
	}
	length, err := h.expire(ctx, entries)
	if err != nil || length > 0 && length <= p.ttl {
		return measured(p.ttl, length), err
	}
	if h, err = p.hold(ctx); err != nil {
		return Lease{}, err
	}
	if length == 0 {
		return p.byWaiting(ctx, h, playable)
	}
	// A long expiry may only clear up after a lock whose value says when it ends.
	if err := h.watch(ctx, min(length-length/10, p.past(max(p.ttl, 2*time.Second)))); err != nil || !h.free() || h.bounds().allow(length) {
		return measured(p.ttl, length), err
	}
	return p.explain(ctx, h)
}

// byWaiting watches a hold until it comes free, for at least as long as the limit.
func (p *pair) byWaiting(ctx context.Context, h *hold, limit time.Duration) (Lease, error) {
	if err := h.watch(ctx, atOnce); err != nil {
		return Lease{}, err
	}
	if !h.free() && p.ttl > brief && p.keepsShortTTL(ctx) {
		// A fixed lease as short as that TTL would have ended meanwhile.
		if err := h.watch(ctx, time.Since(h.frozen)); err != nil || !h.free() {
			return Lease{Asked: p.ttl, Why: "it keeps to a shorter TTL, and this one is too long to wait out"}, err
		}
	}
	limit = max(limit, p.past(p.ttl)+time.Second)
	if err := h.watch(ctx, limit); err != nil {
		return Lease{}, err
	}
	if !h.free() {
		return Lease{}, fmt.Errorf("a frozen holder still had the lock after %v", limit.Truncate(time.Second))
	}
	return p.explain(ctx, h)
}

// keepsShortTTL reports whether the driver keeps to a TTL that is quick to wait out. That
// TTL has the same part of a second as the real one, so that rounding changes both or neither.
func (p *pair) keepsShortTTL(ctx context.Context) bool {
	short, err := startPair(p.Config)
	if err != nil {
		return false
	}
	defer short.close(ctx)
	ttl := 2*time.Second + p.ttl%time.Second
	if short.connect(ctx, p.cluster, ttl) != nil {
		return false
	}
	h, err := short.hold(ctx)
	return err == nil && h.watch(ctx, p.past(ttl)) == nil && h.free() && h.bounds().allow(ttl) && h.kept() > ttl/2
}

// explain says why a hold came free when it did.
func (p *pair) explain(ctx context.Context, h *hold) (Lease, error) {
	if h.kept() < atOnce {
		if bound, err := p.endsWithConnection(ctx, h); err != nil || bound {
			return Lease{Asked: p.ttl, Connection: bound}, err
		}
	}
	b := h.bounds()
	switch {
	case h.refused.IsZero():
		return Lease{}, errors.New("it kept no rival out")
	case h.lastedTTL():
		return measured(p.ttl, p.ttl), nil
	case b.least > playable && b.tight() && !b.allow(p.ttl):
		// It is too long to wait out again, and a lease that ends on a whole second may be up to one shorter.
		return measured(p.ttl, min(b.proven(), b.most.Truncate(time.Second))), nil
	}
	return p.confirm(ctx, h)
}

// endsWithConnection tells a lock that the cut has freed from one with a very short lease,
// or none: left uncut it must last much longer, and then the cut must free it again.
func (p *pair) endsWithConnection(ctx context.Context, first *hold) (bool, error) {
	h, err := p.hold(ctx)
	if err != nil {
		return false, err
	}
	if err := h.watch(ctx, 2*first.granted.Sub(first.asked)+atOnce/2); err != nil || h.free() {
		return false, err
	}
	h.cut()
	err = h.watch(ctx, time.Since(h.frozen)+atOnce)
	return h.free(), err
}

// confirm measures a lease again, before it is believed to differ from the TTL or when the
// rival was too slow to tell. Each hold tries one likely length, from the longest down.
func (p *pair) confirm(ctx context.Context, first *hold) (Lease, error) {
	b, ceiling := first.bounds(), first.bounds().most
	for range mostGuesses {
		likely := bounds{b.least, min(b.most, ceiling)}.roundest()
		if b.allow(p.ttl) && ceiling >= p.ttl-p.ttl/100 {
			likely = p.ttl
		}
		// Half a second out of step, a lease that ends on a whole second of the clock shows another length.
		h, err := p.holdAt(ctx, first.asked.Add(time.Second/2))
		if err != nil {
			return Lease{}, err
		}
		ceiling = likely - likely/16
		if err := cmp.Or(sleep(ctx, time.Until(h.asked.Add(ceiling))), h.watch(ctx, p.past(b.most))); err != nil {
			return Lease{}, err
		}
		var agree bool
		switch b, agree = b.and(h.bounds()); {
		case !h.free() || !agree:
			return Lease{}, errors.New("its length changes from one hold to the next")
		case h.lastedTTL():
			return measured(p.ttl, p.ttl), nil
		case !h.refused.IsZero() || b.tight():
			return measured(p.ttl, b.proven()), nil
		}
	}
	return Lease{}, fmt.Errorf("it lasts less than %v, and its rival is too slow to tell how long", ceiling.Round(time.Millisecond))
}
