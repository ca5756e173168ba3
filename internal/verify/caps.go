package verify

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/driver"
)

// moment is time enough for a request to reach a driver and start waiting.
const moment = 100 * time.Millisecond

func tokens(b *bench) error {
	var last uint64
	for i, p := range []*peer{b.a, b.a, b.b, b.a} {
		h, err := p.take()
		if err != nil {
			return err
		}
		token, _ := strconv.ParseUint(h.token, 10, 64) // the protocol's reader has checked it
		if i > 0 && token <= last {
			return fmt.Errorf("token %d followed token %d; send the number that the server gives each grant, or drop the cap", token, last)
		}
		last = token
		if err := h.release(); err != nil {
			return err
		}
	}
	return nil
}

// outlasts holds the key past its TTL, calling each along the way, and sees that it is still held.
func (b *bench) outlasts(advice string, each func(held) error) error {
	return b.holding(func(h held) error {
		for range 5 {
			b.sleep(b.ttl / 4)
			if err := each(h); err != nil {
				return err
			}
		}
		if err := h.expect(driver.Check, advice, driver.Held, driver.Unknown); err != nil {
			return fmt.Errorf("past the first TTL, %w", err)
		}
		reply, _, err := b.rival(b.b.acquire(0), nil)
		if err == nil && reply.Result == driver.OK && !b.can(locks.CapLockless) {
			err = errors.New("past the first TTL, a rival was granted the lock: " + advice)
		}
		return err
	})
}

func extends(b *bench) error {
	const advice = "make extend start the lease anew, on the server and for check, or drop the cap"
	return b.outlasts(advice, func(h held) error { return h.expect(driver.Extend, advice, driver.OK) })
}

func renews(b *bench) error {
	return b.outlasts("renew the lease in the background, or drop the cap", func(held) error { return nil })
}

func endsWithConnection(b *bench) error {
	return b.holding(func(held) error {
		for _, l := range b.a.Access.Links {
			l.Reset()
		}
		reply, _, err := b.rival(b.b.acquire(b.ttl/3), nil)
		if err == nil && reply.Result != driver.OK {
			err = errors.New("the lock was still taken after its holder's connections were cut; drop the cap")
		}
		return err
	})
}

func reenters(b *bench) error {
	return b.holding(func(held) error {
		req := b.a.acquire(b.ttl / 4)
		if _, err := b.a.expect(req, "its owner holds the key already; let the same `owner` in again, or drop the cap", driver.OK); err != nil {
			return err
		}
		return held{peer: b.a, id: req.Grant}.release()
	})
}

func tries(b *bench) error {
	return b.holding(func(held) error {
		_, took, err := b.rival(b.b.acquire(0), nil)
		if err == nil && took > b.ttl/2 {
			err = fmt.Errorf("an acquire with wait_ms 0 took %v; try once and answer, or drop the cap", took.Round(time.Millisecond))
		}
		return err
	})
}

func queues(b *bench) error {
	return b.holding(func(held) error {
		told := false
		if _, _, err := b.rival(b.b.acquire(b.ttl/4), func() { told = true }); err != nil || told {
			return err
		}
		return errors.New(`a waiter sent no notice; print {"queued": ID} once an acquire has its place in the queue, or drop the cap`)
	})
}

// interrupted has b wait for the held key, and calls f while it does.
func (b *bench) interrupted(f func(waiting driver.Request, answer <-chan answered) error) error {
	var answer <-chan answered
	waiting := b.b.acquire(4 * b.ttl)
	err := b.holding(func(held) error {
		answer = b.b.async(waiting)
		b.sleep(moment)
		return f(waiting, answer)
	})
	if answer == nil {
		return err
	}
	return cmp.Or(err, (<-answer).err)
}

func overlaps(b *bench) error {
	return b.interrupted(func(driver.Request, <-chan answered) error {
		other := b.b.acquire(0)
		other.Key, other.Owner = other.Key+otherKey, "c"
		second := b.b.async(other)
		select {
		case got := <-second:
			return got.err
		case <-time.After(b.ttl / 2):
		}
		return errors.New("while one acquire waited, another owner's got no answer; serve each request on its own thread, or drop the cap")
	})
}

func cancels(b *bench) error {
	return b.interrupted(func(waiting driver.Request, answer <-chan answered) error {
		cancelled := b.b.async(driver.Request{Op: driver.Cancel, Target: waiting.ID})
		select {
		case got := <-answer:
			return cmp.Or(got.err, (<-cancelled).err)
		case <-time.After(b.ttl / 2):
			return errors.New("a cancelled acquire went on waiting; end the request whose id is `target`, or drop the cap")
		}
	})
}

func stores(b *bench) error {
	return b.holding(func(h held) error {
		const advice = "perform the action on lockpick_records and send its `effect`, or drop the cap"
		reply, err := b.a.expect(driver.Request{Op: driver.Do, Grant: h.id, Action: &locks.Action{Verb: locks.Read, Key: b.key}}, advice, driver.OK)
		if err == nil && (reply.Effect == nil || reply.Effect.N != rowValue) {
			err = fmt.Errorf("a read of a row that holds %d did not return that: %s", rowValue, advice)
		}
		return err
	})
}
