package checker

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// design is the lock that a simulation runs, and how its history is recorded.
type design struct {
	ttl         time.Duration
	renews      bool
	serverCheck bool    // or else a check compares the time with the client's own deadline
	heedless    float64 // the chance that the server grants a lock that is held
	converted   bool    // the history has no faults or stalls, and its ties are in any order
	tick        time.Duration
}

// simulation plays clients against one lease server in virtual time, so that the truth is known.
type simulation struct {
	design
	rng    *rand.Rand
	now    time.Duration
	tasks  []*task
	events []history.Event
	over   bool

	holder  *simGrant // as the server sees it
	grants  []*simGrant
	faults  int
	doubled []doubling
}

// doubling is a moment at which two clients had a grant in hand, with both leases running.
type doubling struct {
	first, second *simGrant
	from, until   time.Duration // the first lease to end does so at until, unless it is renewed
	calm          bool          // no fault had struck either client, from one lease before it asked
}

// length is for how long both went on holding the lock.
func (d doubling) length() time.Duration {
	return min(d.until, d.first.released, d.second.released) - d.from
}

type task struct {
	wake time.Duration
	next func() (time.Duration, bool)
}

type simClient struct {
	name    string
	paused  bool
	cut     bool
	latency time.Duration
	struck  time.Duration // until when the last fault on it lasted
}

type simGrant struct {
	name            string
	client          *simClient
	token           int
	expires         time.Duration // at the server
	deadline        time.Duration // by the client's own count
	asked, released time.Duration
	inHand          bool
}

// letGo ends a hold, at its release or when it is told that it has lost the lock.
func (g *simGrant) letGo(now time.Duration) { g.inHand, g.released = false, cmp.Or(g.released, now) }

// sleeper gives up the processor for a while.
type sleeper func(time.Duration)

func (s *simulation) spawn(body func(sleeper)) {
	next, _ := iter.Pull(func(yield func(time.Duration) bool) { body(func(d time.Duration) { yield(d) }) })
	s.tasks = append(s.tasks, &task{s.now, next})
}

func (s *simulation) upTo(d time.Duration) time.Duration {
	return time.Duration(s.rng.Int64N(int64(d) + 1))
}

func (s *simulation) record(process string, kind history.Type, f history.Func, value history.Value) {
	if !s.converted || f == history.Init {
		s.events = append(s.events, history.Event{Time: s.now, Process: process, Type: kind, F: f, Value: value})
	}
}

func (s *simulation) recordCall(g *simGrant, kind history.Type, f history.Func, wait time.Duration) {
	e := history.Event{Time: s.now, Process: g.client.name, Type: kind, F: f, Key: "k", Grant: g.name, Value: history.Value{Wait: wait}}
	if f == history.Acquire && kind == history.OK {
		e.Token = fmt.Sprint(g.token)
	}
	s.events = append(s.events, e)
}

func simulate(d design, rng *rand.Rand) *simulation {
	s := &simulation{design: d, rng: rng}
	s.record(history.Runner, history.Info, history.Start, history.Value{})
	clients, working := make([]*simClient, 2+rng.IntN(3)), 0
	for i := range clients {
		c := &simClient{name: fmt.Sprint("c", i), struck: -time.Hour}
		caps := []string{timeline.CapToken, timeline.CapTry}
		if clients[i] = c; d.renews {
			caps = append(caps, timeline.CapRenews)
		}
		s.record(c.name, history.Info, history.Init, history.Value{TTL: d.ttl, Caps: caps})
		working++
		s.spawn(func(sleep sleeper) {
			for range 1 + rng.IntN(4) {
				sleep(s.upTo(d.ttl / 2))
				s.use(c, sleep)
			}
			working--
			s.over = working == 0
		})
	}
	s.spawn(func(sleep sleeper) { s.strike(clients, sleep) })
	s.spawn(s.stall)
	for len(s.tasks) > 0 {
		t := slices.MinFunc(s.tasks, func(a, b *task) int { return cmp.Compare(a.wake, b.wake) })
		s.now = max(s.now, t.wake) + time.Microsecond
		d, alive := t.next()
		if t.wake = s.now + d; !alive {
			s.tasks = slices.DeleteFunc(s.tasks, func(other *task) bool { return other == t })
		}
	}
	s.record(history.Runner, history.Info, history.End, history.Value{})
	s.coarsen()
	return s
}

// strike pauses, cuts off or slows one client at a time, briefly or for longer than its lease.
func (s *simulation) strike(clients []*simClient, sleep sleeper) {
	for range s.rng.IntN(4) {
		sleep(s.upTo(2 * s.ttl))
		c := clients[s.rng.IntN(len(clients))]
		s.faults++
		v := history.Value{Fault: s.faults, Clients: []string{c.name}, Private: true, Kind: "partition", Class: "network"}
		switch s.rng.IntN(3) {
		case 0:
			c.paused, v.Kind, v.Class = true, "pause", "pause"
		case 1:
			c.latency = 1 + s.upTo(s.ttl>>s.rng.IntN(6))
			v.Kind, v.Delay = "latency", c.latency
		default:
			c.cut = true
		}
		c.struck = time.Hour
		s.record(history.Nemesis, history.Invoke, history.Fault, v)
		s.record(history.Nemesis, history.OK, history.Fault, v)
		sleep(s.upTo(2 * s.ttl >> s.rng.IntN(5)))
		c.paused, c.cut, c.latency, c.struck = false, false, 0, s.now
		s.record(history.Nemesis, history.Info, history.Heal, history.Value{Fault: s.faults})
		s.record(history.Nemesis, history.Info, history.Serving, history.Value{})
	}
}

// stall stops every process while the clocks run on. As in a real run, it is recorded late, and only if it is long.
func (s *simulation) stall(sleep sleeper) {
	for range s.rng.IntN(3) {
		sleep(s.upTo(3 * s.ttl))
		length := s.upTo(2 * s.ttl >> s.rng.IntN(7))
		s.now += length
		if sleep(s.upTo(time.Millisecond)); length > ShortestWait {
			s.record(history.Runner, history.Info, history.Stall, history.Value{Duration: length})
		}
	}
}

// travel takes a message one way between a client and the server.
func (s *simulation) travel(c *simClient, sleep sleeper) {
	for sent := s.now; s.now < sent+c.latency || c.cut; {
		sleep(s.ttl / 200)
	}
	sleep(s.upTo(time.Millisecond))
}

func (s *simulation) await(c *simClient, sleep sleeper) {
	for c.paused {
		sleep(s.ttl / 200)
	}
}

// call has the server do something for a client. A yes renews the client's deadline if leases is set.
func (s *simulation) call(g *simGrant, sleep sleeper, leases bool, do func() bool) bool {
	s.await(g.client, sleep)
	sent := s.now
	s.travel(g.client, sleep)
	yes := do()
	if yes && leases {
		g.expires = s.now + s.ttl
	}
	s.travel(g.client, sleep)
	s.await(g.client, sleep)
	if yes && leases {
		g.deadline = max(g.deadline, sent+s.ttl)
	}
	return yes
}

func (s *simulation) holds(g *simGrant) bool { return s.holder == g && s.now < g.expires }

func (s *simulation) calm(g *simGrant) bool { return g.client.struck < g.asked-s.ttl }

func (s *simulation) acquire(g *simGrant, sleep sleeper) bool {
	asked, wait := s.now, time.Duration(s.rng.IntN(3))*s.ttl
	heedless := s.rng.Float64() < s.heedless
	take := func() bool {
		if s.holder != nil && s.holds(s.holder) && !heedless {
			return false
		}
		s.holder, s.grants = g, append(s.grants, g)
		g.token = len(s.grants)
		return true
	}
	s.recordCall(g, history.Invoke, history.Acquire, wait)
	for !s.call(g, sleep, true, take) {
		if s.now >= asked+wait {
			s.recordCall(g, history.Fail, history.Acquire, 0)
			return false
		}
		sleep(s.upTo(s.ttl / 10))
	}
	s.recordCall(g, history.OK, history.Acquire, 0)
	g.asked = asked
	for _, other := range s.grants {
		if other.inHand && s.now < min(other.expires, g.expires) {
			s.doubled = append(s.doubled, doubling{other, g, s.now, min(other.expires, g.expires), s.calm(other) && s.calm(g)})
		}
	}
	g.inHand = true
	return true
}

// use is one client's turn: it acquires, works for up to a little over a lease, and releases.
func (s *simulation) use(c *simClient, sleep sleeper) {
	g := &simGrant{name: fmt.Sprint("g", len(s.events)), client: c}
	if !s.acquire(g, sleep) {
		return
	}
	ours := func() bool { return s.holds(g) }
	ask := func(f history.Func, answer func() bool) {
		s.recordCall(g, history.Invoke, f, 0)
		if answer() {
			s.recordCall(g, history.OK, f, 0)
			return
		}
		s.recordCall(g, history.Fail, f, 0)
		g.letGo(s.now)
	}
	check := func() bool {
		if s.serverCheck {
			return s.call(g, sleep, false, ours)
		}
		s.await(c, sleep)
		return s.now < g.deadline
	}
	if s.renews {
		s.spawn(func(sleep sleeper) {
			for sleep(s.ttl / 3); g.inHand && s.call(g, sleep, true, ours); {
				sleep(s.ttl / 3)
			}
		})
	}
	ask(history.Check, check)
	for range s.rng.IntN(4) {
		if sleep(s.upTo(s.ttl >> s.rng.IntN(4))); !s.renews && s.rng.IntN(2) == 0 {
			ask(history.Extend, func() bool { return s.call(g, sleep, true, ours) })
		} else {
			ask(history.Check, check)
		}
	}
	g.letGo(s.now)
	ask(history.Release, func() bool {
		return s.call(g, sleep, false, func() bool {
			held := ours()
			if held {
				s.holder = nil
			}
			return held
		})
	})
}

// coarsen rounds the times down. A converted log is merged from one file for each
// client, so that clients come in any order within a tick.
func (s *simulation) coarsen() {
	rank, salt := func(history.Event) uint64 { return 0 }, s.rng.Uint64()
	if s.converted {
		rank = func(e history.Event) uint64 {
			return rand.NewPCG(salt+uint64(e.Time), uint64(e.Process[1])).Uint64()
		}
	}
	for i := range s.events {
		s.events[i].Time = s.events[i].Time.Truncate(s.tick)
	}
	slices.SortStableFunc(s.events, func(a, b history.Event) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(rank(a), rank(b)))
	})
}
