package verify

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/scenarios"
)

// mostPermits keeps the check to a few processes.
const mostPermits = 4

// counts starts a process for each permit. One more holder would be for a scenario to judge, but a size that is fixed is the adapter's.
func counts(b *bench) error {
	permits, params := min(b.permits, mostPermits), maps.Clone(b.params)
	params[scenarios.Permits] = strconv.Itoa(permits)
	holders := make([]*peer, permits)
	for i := range holders {
		p, err := b.newPeer("permit" + strconv.Itoa(i+1))
		if err != nil {
			return untestable{err}
		}
		defer p.Close()
		if _, err := p.Process.Init(b.ctx, b.cluster, p.Access, b.cluster.RealTTL(), params); err != nil {
			return p.Process.Explain(err)
		}
		holders[i] = p
	}
	advice := fmt.Sprintf("init gave %d permits, and one is still free; make the semaphore as large as the param `permits`, or drop the cap", permits)
	if err := b.together(holders, advice); err != nil {
		return err
	}
	return b.holding(func(held) error {
		began := time.Now()
		reply, _, err := b.rival(b.b.acquire(0), nil)
		if err == nil && reply.Result == driver.OK && time.Since(began) < b.ttl/2 {
			err = note{errors.New("with one permit, a second holder was let in: either the adapter ignores the param `permits`, or the lock has a bug that a hunt will show")}
		}
		return err
	})
}

func shares(b *bench) error {
	if b.can(locks.CapCounting) { // These two have only one permit, and the check of that cap has readers.
		return nil
	}
	return b.together(b.pair[:], "only a reader holds this key; take the read lock when `mode` is \"shared\", or drop the cap")
}

// together has some peers all hold the key, and then release it.
func (b *bench) together(peers []*peer, advice string) error {
	var mode locks.Mode
	if b.can(locks.CapShared) {
		mode = locks.Shared
	}
	var grants []held
	for _, p := range peers {
		req := p.acquire(b.ttl / 3)
		req.Mode = mode
		if _, err := p.expect(req, advice, driver.OK); err != nil {
			return err
		}
		grants = append(grants, held{peer: p, id: req.Grant})
	}
	for _, h := range grants {
		if _, err := h.peer.call(driver.Request{Op: driver.Release, Grant: h.id}, nil); err != nil {
			return err
		}
	}
	return nil
}
