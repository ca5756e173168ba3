package measure

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
)

// slack covers a renewal that was on its way as the holder froze, and a server that counts in milliseconds.
const slack = 10 * time.Millisecond

// hold is a scratch key with a frozen holder, and what the rival has seen of it.
type hold struct {
	*pair
	key               string
	grant, rivalGrant string

	born          time.Time // the holder's, which a later hold replaces
	asked, frozen time.Time
	refused       time.Time     // when the last acquire that was refused was sent
	granted       time.Time     // when the rival's grant came
	took          time.Duration // by the rival's last acquire
	unknowns      int           // among the rival's answers
}

// hold has the holder take a new key, and freezes it so that it renews nothing.
func (p *pair) hold(ctx context.Context) (_ *hold, err error) {
	if p.last != nil {
		if err := p.replaceHolder(ctx); err != nil {
			return nil, err
		}
	}
	h := &hold{pair: p, born: p.born, key: "lease" + strings.ToLower(rand.Text()[:10])}
	if err := h.insertRow(ctx); err != nil {
		return nil, err
	}
	h.asked = time.Now()
	if h.grant, err = p.acquire(ctx, p.holder, h.key, 2*time.Second); err != nil {
		return nil, err
	}
	if h.grant == "" {
		return nil, errors.New("it refused a key that nobody held")
	}
	p.last = h
	err = p.holder.Process.Tree.Pause()
	h.frozen = time.Now()
	return h, err
}

// holdAt is hold, begun at the same part of a second as a given time.
func (p *pair) holdAt(ctx context.Context, t time.Time) (*hold, error) {
	if err := p.replaceHolder(ctx); err != nil {
		return nil, err
	}
	if err := sleep(ctx, (time.Second-time.Since(t)%time.Second)%time.Second); err != nil {
		return nil, err
	}
	return p.hold(ctx)
}

// insertRow makes the key's record, for a driver that locks the record itself.
func (h *hold) insertRow(ctx context.Context) error {
	if !h.can(locks.CapStore) {
		return nil
	}
	dialect, err := rows.DialectOf(h.cluster.Backend.Name)
	if err != nil {
		return err
	}
	db, err := dialect.Open(h.cluster.Servers[0].Port.Addr(), h.holder.Access.Params)
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // Every statement has been answered.
	return errors.Join(dialect.Create(ctx, db), dialect.Insert(ctx, db, h.key, 0))
}

// cut closes the holder's connections.
func (h *hold) cut() {
	for _, l := range h.holder.Access.Links {
		l.Reset()
	}
}

func (h *hold) free() bool { return h.rivalGrant != "" }

// kept returns for how long the rival was seen to be kept out.
func (h *hold) kept() time.Duration { return max(0, h.refused.Sub(h.frozen)) }

// ask has the rival ask once.
func (h *hold) ask(ctx context.Context) (err error) {
	var wait time.Duration
	if !h.can(locks.CapTry) {
		wait = 100 * time.Millisecond // with no time to wait, it might not ask the server at all
	}
	sent := time.Now()
	h.rivalGrant, err = h.acquire(ctx, h.rival, h.key, wait)
	switch h.took = time.Since(sent); {
	case errors.Is(err, errUnknown) && h.unknowns < 10:
		h.unknowns++ // a busy machine makes calls time out, and that shows nothing
		return nil
	case h.free():
		h.granted = time.Now()
	case err == nil:
		h.refused = sent
	}
	return err
}

// watch has the rival ask until it is granted, or has been kept out for so long.
func (h *hold) watch(ctx context.Context, limit time.Duration) error {
	// However slow the rival, one question falls just before the end of the TTL, to show a shorter lease.
	nearEnd := h.asked.Add(h.ttl - h.ttl/25)
	for !h.free() && (h.refused.IsZero() || h.kept() < limit) {
		pause := min(max(slack, time.Since(h.frozen)/100), time.Until(h.frozen.Add(limit)))
		if left := time.Until(nearEnd); left > 0 && left < pause+h.took {
			pause = left
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		if err := h.ask(ctx); err != nil {
			return err
		}
	}
	return nil
}

// bounds says how long the lease of a hold that has come free was.
func (h *hold) bounds() bounds {
	b := bounds{least: max(0, h.kept()-h.cluster.Backend.LateExpiry-slack), most: h.granted.Sub(h.asked)}
	if h.can(locks.CapRenews) {
		// The lease may be a session's, which began earlier and is renewed by the time that half is spent.
		b.most = min(2*b.most, h.granted.Sub(h.born))
	}
	return b
}

// lastedTTL reports whether a hold that has come free was seen to last as long as it should.
// Part of a session's lease may have been spent before the holder froze.
func (h *hold) lastedTTL() bool {
	return h.bounds().allow(h.ttl) && (h.can(locks.CapRenews) || h.refused.Sub(h.asked) > h.ttl-h.ttl/10-2*slack)
}

// past returns how long a hold must be watched to be sure that its lease is over ttl.
func (p *pair) past(ttl time.Duration) time.Duration {
	return ttl + ttl/20 + p.cluster.Backend.LateExpiry + 2*slack
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
