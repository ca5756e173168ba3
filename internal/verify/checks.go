package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/locks/rows"
)

var checks = []struct {
	name  string
	cap   locks.Cap // that it applies to
	basic bool      // the later checks would only repeat its failure
	run   func(*bench) error
}{
	{name: "answers init", basic: true, run: answersInit},
	{name: "declares only known caps", run: knownCaps},
	{name: "acquires, checks, does and releases", basic: true, run: oneSection},
	{name: "uses the given TTL", run: usesTTL},
	{name: "answers an unknown op", run: unknownOp},
	{name: "keeps stale handles addressable", run: staleHandles},
	{name: "keeps keys apart", run: keysApart},
	{name: "waits as long as wait_ms", run: boundedWait},
	{name: "cap token", cap: locks.CapToken, run: tokens},
	{name: "cap extend", cap: locks.CapExtend, run: extends},
	{name: "cap renews", cap: locks.CapRenews, run: renews},
	{name: "cap reentrant", cap: locks.CapReentrant, run: reenters},
	{name: "cap try", cap: locks.CapTry, run: tries},
	{name: "cap fair", cap: locks.CapFair, run: queues},
	{name: "cap concurrent", cap: locks.CapConcurrent, run: overlaps},
	{name: "cap cancel", cap: locks.CapCancel, run: cancels},
	{name: "cap counting", cap: locks.CapCounting, run: counts},
	{name: "cap shared", cap: locks.CapShared, run: shares},
	{name: "cap store", cap: locks.CapStore, run: stores},
	{name: "uses only the given endpoints", run: usesEndpoints},
	{name: "cap connection", cap: locks.CapConnection, run: endsWithConnection}, // late, since it cuts a off
	{name: "exits at the end of input", run: exits},
}

func answersInit(b *bench) error {
	var group errgroup.Group
	var replies [2]driver.Reply
	for i, p := range b.pair {
		group.Go(func() (err error) {
			if replies[i], err = p.Process.Init(b.ctx, b.cluster, p.Access, b.cluster.RealTTL(), b.params); err != nil {
				return p.Process.Explain(err)
			}
			return nil
		})
	}
	err := group.Wait()
	b.caps, b.ttl = replies[0].Caps, cmp.Or(time.Duration(replies[0].TTLMillis)*time.Millisecond, b.ttl)
	return err
}

func knownCaps(b *bench) error {
	for _, c := range b.caps {
		if !slices.Contains(locks.Caps, c) {
			known := make([]string, len(locks.Caps))
			for i, k := range locks.Caps {
				known[i] = string(k)
			}
			return suggest.Unknown("cap", string(c), known)
		}
	}
	return nil
}

func oneSection(b *bench) error {
	if err := b.prepareRows(); err != nil {
		return err
	}
	h, err := b.a.take()
	if err != nil {
		return err
	}
	if err := h.expect(driver.Check, "the lock was just granted; answer held for as long as your code would go on writing", driver.Held); err != nil {
		return err
	}
	do := driver.Request{Op: driver.Do, Grant: h.id, Action: &locks.Action{Verb: locks.Read, Key: b.key}}
	if _, err := b.a.expect(do, "answer every do with ok", driver.OK); err != nil {
		return err
	}
	if err := h.release(); err != nil {
		return err
	}
	if b.measure != nil && !b.a.Access.Used() {
		return untestable{runner.ErrNoTraffic}
	}
	if why := b.unconfirmed.Load(); why != nil {
		return freedUnconfirmed(b, *why)
	}
	if h, err = b.b.take(); err != nil {
		return fmt.Errorf("after a release, another process's %w", err)
	}
	return h.release()
}

// freedUnconfirmed tells a release that says nothing from one that fails.
func freedUnconfirmed(b *bench, why string) error {
	reply, _, err := b.rival(b.b.acquire(b.ttl/2), nil)
	if err == nil && reply.Result != driver.OK {
		err = fmt.Errorf("release answered unknown (%.200s), and the lock was not freed; keep each handle under its `grant`, and free it", why)
	}
	return cmp.Or[error](err, note{errors.New("release frees the lock but answers unknown, so truthful can't be judged")})
}

// usesTTL measures the lease, by which the later checks are then timed.
func usesTTL(b *bench) error {
	if b.measure == nil {
		return nil
	}
	lease, err := b.measure()
	b.ttl = cmp.Or(lease.Instead, b.ttl)
	switch {
	case err != nil:
		return untestable{err}
	case lease.Length == lease.Asked, lease.Connection && b.can(locks.CapConnection):
		return nil
	case lease.Connection:
		return note{fmt.Errorf("%v; declare the cap connection", lease)}
	case lease.Length > 0 && lease.Instead == 0:
		return errors.New(lease.String())
	}
	return note{errors.New(lease.String())}
}

const rowValue = 7

// prepareRows makes the rows that the runner would, for a driver that uses them.
func (b *bench) prepareRows() error {
	if !b.can(locks.CapStore) {
		return nil
	}
	dialect, err := rows.DialectOf(b.cluster.Backend.Name)
	if err != nil {
		return fmt.Errorf("%w; drop the store cap", err)
	}
	db, err := dialect.Open(b.cluster.Servers[0].Port.Addr(), b.a.Access.Params)
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // Every statement has been answered.
	err = dialect.Create(b.ctx, db)
	for _, key := range b.keys {
		err = errors.Join(err, dialect.Insert(b.ctx, db, key, rowValue), dialect.Insert(b.ctx, db, key+otherKey, rowValue))
	}
	return err
}

func unknownOp(b *bench) error {
	_, err := b.a.expect(driver.Request{Op: "an-op-from-a-later-version"}, "answer unsupported to any op that you do not know", driver.Unsupported)
	return err
}

func staleHandles(b *bench) error {
	h, err := b.a.take()
	if err != nil {
		return err
	}
	if err := h.release(); err != nil {
		return err
	}
	const advice = "a released grant is used again on purpose; keep its handle, and pass on what the library says"
	if err := h.expect(driver.Check, advice, driver.Lost, driver.Held); err != nil {
		return err
	}
	if err := h.expect(driver.Release, advice, driver.Lost, driver.OK, driver.Unknown); err != nil || !b.can(locks.CapExtend) {
		return err
	}
	return h.expect(driver.Extend, advice, driver.Lost, driver.OK, driver.Unknown)
}

const otherKey = "-other"

func keysApart(b *bench) error {
	return b.holding(func(held) error {
		req := b.b.acquire(b.ttl / 4)
		req.Key += otherKey
		if _, err := b.b.expect(req, "only another key is held; lock the name in `key`, not a fixed one", driver.OK); err != nil {
			return err
		}
		return held{peer: b.b, id: req.Grant}.release()
	})
}

// rival asks for the held key. If it is let in, that is for a scenario to judge.
func (b *bench) rival(req driver.Request, queued func()) (reply driver.Reply, took time.Duration, err error) {
	began := time.Now()
	reply, err = b.b.call(req, queued)
	took = time.Since(began)
	if err == nil && reply.Result == driver.OK {
		_, err = b.b.call(driver.Request{Op: driver.Release, Grant: req.Grant}, nil)
	}
	return reply, took, err
}

func boundedWait(b *bench) error {
	return b.holding(func(held) error {
		wait := b.ttl / 5
		reply, took, err := b.rival(b.b.acquire(wait), nil)
		switch {
		case err != nil:
			return err
		case reply.Result == driver.OK && took > wait+b.ttl/2:
			return fmt.Errorf("an acquire with a wait of %v went on for %v; answer busy once wait_ms has passed", wait, took.Round(time.Millisecond))
		case reply.Result == driver.Busy && took < wait/3:
			return fmt.Errorf("an acquire with a wait of %v answered busy after %v; keep asking until wait_ms, in milliseconds, has passed", wait, took.Round(time.Millisecond))
		}
		return nil
	})
}

// usesEndpoints cuts the links: whatever still works does not go through them.
func usesEndpoints(b *bench) error {
	const advice = "connect to the `endpoints` of init, and to no address of your own or from the server, or faults cannot reach the lock"
	var bytes atomic.Int64
	for _, l := range b.a.Access.Links {
		defer l.Impair(traffic.Request, traffic.Impairment{Touched: func(data []byte) { bytes.Add(int64(len(data))) }})()
	}
	if err := b.holding(func(held) error { return nil }); err != nil || b.can(locks.CapLockless) {
		return err
	}
	if bytes.Load() == 0 {
		return errors.New("an acquire and a release sent nothing to the endpoints: " + advice)
	}
	var heals []func()
	for _, l := range b.a.Access.Links {
		heals = append(heals, l.Impair(traffic.Request, traffic.Impairment{Hold: true}))
	}
	answer := b.a.async(b.a.acquire(0))
	var early answered
	select {
	case early = <-answer:
	case <-time.After(500 * time.Millisecond):
	}
	for _, heal := range heals {
		heal()
	}
	if early.reply.Result == driver.OK {
		return errors.New("an acquire succeeded while every endpoint was cut off: " + advice)
	}
	return cmp.Or(early.err, (<-answer).err)
}

type answered struct {
	reply driver.Reply
	err   error
}

// async makes a request in the background. The channel is closed after the answer.
func (p *peer) async(req driver.Request) <-chan answered {
	answer := make(chan answered, 1)
	go func() {
		defer close(answer)
		reply, err := p.call(req, nil)
		answer <- answered{reply, err}
	}()
	return answer
}

func exits(b *bench) error {
	b.b.Process.Conn.Close()
	select {
	case <-b.b.Process.Tree.Done():
	case <-b.ctx.Done():
	case <-time.After(client.Hang):
		return fmt.Errorf("it was still running %v after its stdin closed; exit when the input ends", client.Hang)
	}
	return nil
}
