package hunt

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// place is what makes two positions the same: one side of one command, or a rest, in one situation.
type place struct {
	situation
	command string // its shape; empty for a rest
	side    nemesis.Side
	again   bool            // The call has sent such a command before, as a poll does.
	point   workloads.Point // of a rest, where that is between a guard and its write, or after the release
	starts  bool            // The rest is just before an acquire.
	first   bool            // The process has never used its lock.
}

// position is a place in one play.
type position struct {
	place
	where   nemesis.Where
	step    int // the fault is injected, or armed, before this step of the play
	client  string
	holder  string           // the other client that has the lock there, if any
	message *nemesis.Message // nil for a rest
	errors  []string         // that the server could answer the command with
	next    string           // the name of the call's next command, if it has one
	leases  bool             // The step ends with the call, which begins a lease.
	lead    time.Duration    // from the start of the run's steps
}

// tap keeps the messages of one run.
type tap struct {
	mu       sync.Mutex
	messages []tapped
}

type tapped struct {
	traffic.Message
	time time.Duration
}

func (t *tap) add(at time.Duration, m traffic.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.messages = append(t.messages, tapped{m, at})
}

// shape tells a command or a push from others. What could not be read has only its direction.
func (m tapped) shape() string {
	if m.Command != nil {
		return cmp.Or(m.Command.Shape, m.Name())
	}
	return cmp.Or(m.Name(), "unread")
}

func (m tapped) routine() bool {
	return m.Command != nil && m.Command.Routine || m.Command == nil && m.Reply != nil && m.Reply.Routine
}

// maxAlike is how many of a step's commands of one shape can be aimed at. Later ones are polls, whose count is a matter of timing.
const maxAlike = 2

// maxUnread is the same for messages that have no shape.
const maxUnread = 12

// mapper finds the positions in one run of a play.
type mapper struct {
	*course
	play     *play
	offset   int // the steps that came before the play's
	servers  servers
	ttl      time.Duration
	messages []tapped // to the nodes that faults are placed on
}

func (p *play) positionsIn(c *course, messages []tapped, offset int, s servers, ttl time.Duration) []position {
	// Independent nodes are alike, so the first stands for all.
	messages = slices.DeleteFunc(slices.Clone(messages), func(m tapped) bool {
		return s.independent() && m.To != firstNode || slices.Contains(occupants, m.From)
	})
	m := mapper{c, p, offset, s, ttl, messages}
	all := m.rests()
	requests := map[int64]position{}
	for i, message := range messages {
		one, ok := requests[message.Seq]
		if message.Dir == traffic.Request || message.Command == nil {
			one, ok = m.situate(i)
		}
		if ok && message.Command != nil {
			requests[message.Seq] = one
		}
		if ok && m.aim(&one, i) {
			all = append(all, one)
		}
	}
	return all
}

// situate says in which call and situation a request or a push was sent.
func (m mapper) situate(i int) (one position, ok bool) {
	message := m.messages[i]
	now := m.at(message.time)
	one = position{client: message.From, step: now.step, where: nemesis.AtMessage}
	call, inCall := m.callOn(message.From, now)
	if inCall = inCall && !message.routine() && !m.isHeartbeat(message, call); inCall {
		// A waiter's commands are counted from its call, or from the release that it has waited for.
		one.client, one.step = call.Owner.Name, max(call.step, now.changed)
	}
	one.situation, one.command, one.first = m.situationOf(one.client, now), message.shape(), m.play.forNewClient()
	one.holder = m.holderBeside(one.client, now)
	if inCall {
		m.within(&one, call, i)
	} else if one.own >= holding && m.play.renewsOnly() {
		one.where |= nemesis.AtRenewal
	}
	if message.Command != nil {
		one.errors = message.Command.Errors
	}
	if !inCall && one.own < holding { // What others have of the lock is nothing to a heartbeat that keeps no hold alive.
		one.rival, one.sibling, one.rivalReads, one.holders = nothing, nothing, false, 0
	}
	// A heartbeat is sure to come only in a long step, and a handshake only once in a connection's life.
	beats := m.length(one.step) > m.ttl/3 && one.own != nothing && m.count(message, len(m.messages), one.step, tapped.shape) > 1
	return one, one.step >= m.offset && one.step < m.offset+len(m.play.Steps) && (!message.routine() || beats)
}

// isHeartbeat reports whether a command that was sent during a long wait is one that clients send between calls too.
func (m mapper) isHeartbeat(message tapped, call openCall) bool {
	return call.Time-call.Sent.Time > m.ttl/8 && message.time-call.Sent.Time > m.ttl/20 && message.Command != nil && slices.ContainsFunc(m.messages, func(other tapped) bool {
		if other.Dir != traffic.Request || other.shape() != message.shape() {
			return false
		}
		_, inCall := m.callOn(other.From, m.at(other.time))
		return !inCall
	})
}

// within adds what follows from the call that a command belongs to.
func (m mapper) within(one *position, call openCall, i int) {
	one.call, one.try, one.stale = call.F, call.F == history.Acquire && call.Grant.Try(), call.stale
	for j, other := range m.messages {
		if other.From != m.messages[i].From || other.Dir != m.messages[i].Dir || other.time < call.Sent.Time || other.time > call.Time || other.routine() {
			continue
		}
		if one.again = one.again || j < i && other.shape() == one.command; j > i && one.next == "" {
			one.next = other.Name()
		}
	}
	ownStep := m.at(call.Time).step == one.step
	one.leases = ownStep && call.Outcome == history.OK && (call.F == history.Acquire || call.F == history.Extend)
	switch {
	case call.F == history.Acquire && one.rival == holding && call.Outcome != history.OK && ownStep:
		one.where |= nemesis.AtAsking | nemesis.AtRefusal
	case call.F == history.Acquire && one.rival == nothing && ownStep:
		one.where |= nemesis.AtAsking | nemesis.AtCall
	case call.F == history.Acquire:
		one.where |= nemesis.AtAsking
	case call.stale || one.own < holding || one.rival != nothing:
	case call.F == history.Release && one.own == holding:
		one.where |= nemesis.AtCall | nemesis.AtRelease
	default:
		one.where |= nemesis.AtCall
	}
}

// aim says how a scenario names a message, and reports whether it can do so surely.
func (m mapper) aim(one *position, i int) bool {
	message := m.messages[i]
	nth, alike, limit := m.count(message, i+1, one.step, tapped.Name), m.count(message, i+1, one.step, tapped.shape), maxAlike
	if message.Name() == "" {
		one.command, limit = one.command+string(rune('a'+nth)), maxUnread
	}
	at := &nemesis.Message{Client: one.client, Command: message.Name(), Request: nth}
	if one.side = nemesis.Requests; message.Dir == traffic.Reply {
		one.side, at.Request, at.Reply = nemesis.Replies, 0, nth
	}
	if m.servers.independent() {
		at.Node = firstNode
	}
	one.message, one.lead, one.step = at, message.time-m.stepEnds[0], one.step-m.offset
	return alike <= limit
}

// count counts those of the first so many messages that are like one, from the start of a step.
func (m mapper) count(like tapped, first, step int, by func(tapped) string) (n int) {
	for _, other := range m.messages[:first] {
		if other.From == like.From && other.Dir == like.Dir && by(other) == by(like) && m.at(other.time).step >= step {
			n++
		}
	}
	return n
}

func (m mapper) holderBeside(client string, now moment) string {
	for _, g := range now.grants {
		if g.Owner.Name != client && now.tenureOf(g.Owner.Name, false) >= holding {
			return g.Owner.Name
		}
	}
	return ""
}

// rests returns the positions between steps.
func (m mapper) rests() (all []position) {
	for step, next := range m.play.Steps[:min(len(m.play.Steps), max(0, len(m.stepEnds)-m.offset))] {
		now := m.at(m.stepEnds[m.offset+step-1])
		for _, client := range m.play.Clients {
			one := position{step: step, client: client, holder: m.holderBeside(client, now), lead: now.time - m.stepEnds[0]}
			one.situation = m.situationOf(client, now)
			if step > 0 {
				one.point = pointOf(m.play.Steps[step-1], client)
			}
			if one.where = m.restOf(one, next); one.where != 0 {
				one.starts = one.where&nemesis.AtStart != 0
				all = append(all, one)
			}
		}
	}
	return all
}

func (m mapper) restOf(one position, next scenarios.Step) nemesis.Where {
	switch {
	case one.own == nothing && one.point == "" && askerOf(next) == one.client && one.holder != "":
		return nemesis.AtStart | nemesis.AtWaiter
	case one.own == nothing && one.point == "" && askerOf(next) == one.client:
		return nemesis.AtStart
	case one.own == nothing && one.point == "", one.own == overdue:
		return 0
	case one.own == holding && m.play.renewsOnly() && one.step == 1:
		return nemesis.AtFirstRenewal // A library may not have opened its connection for renewals yet.
	case one.own == holding && m.play.renewsOnly():
		return nemesis.BetweenRenewals
	case one.own == holding && one.rival == nothing && one.point == "":
		return nemesis.AtRest | nemesis.AtHolder
	}
	return nemesis.AtRest
}

// pointOf returns where a step leaves a client, if its write or its commit is next.
func pointOf(step scenarios.Step, client string) workloads.Point {
	if run, _ := step.(scenarios.Run); run.Client == client && (run.Until == workloads.Checked || run.Until == workloads.Released) {
		return run.Until
	}
	return ""
}

func askerOf(step scenarios.Step) string {
	switch step := step.(type) {
	case scenarios.Acquire:
		return step.Client
	case scenarios.Run:
		return step.Client
	}
	return ""
}
