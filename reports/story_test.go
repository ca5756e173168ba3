package reports

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
)

func twoClients() *script { return newScript(history.Header{}, "stock", 5, "a", "b") }

// send begins an acquire, and leaves its answer to the caller.
func (s *script) send(client string) *buyer {
	s.grants++
	b := &buyer{script: s, client: client, grant: fmt.Sprint("g", s.grants)}
	s.add(b.event(history.Invoke, history.Acquire, history.Value{Wait: time.Second}))
	return b
}

func (b *buyer) does(t history.Type, f history.Func) *buyer {
	b.add(b.event(t, f, history.Value{}))
	return b
}

func (s *script) take(client string) *buyer { return s.send(client).does(history.OK, history.Acquire) }

func (b *buyer) calls(f history.Func, outcome history.Type) *buyer {
	return b.does(history.Invoke, f).does(outcome, f)
}

func (s *script) note(process string, f history.Func, v history.Value) {
	s.add(history.Event{Process: process, Type: history.Info, F: f, Value: v})
}

func (s *script) moveClock(client string, by time.Duration) {
	text := fmt.Sprintf("%s's clock was moved by %s", client, by)
	s.heal(s.fault(history.Value{Kind: "clock-offset", Class: history.ClockClass, Clients: []string{client}, By: by, Text: text}, ""), "")
	s.note(history.Runner, history.Serving, history.Value{})
}

func TestStoriesKeepTheOrderOfEvents(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*script)
		want []string
	}{
		"a killed client asks before it dies": {func(s *script) {
			a := s.send("a")
			s.heal(s.fault(history.Value{Class: "crash", Clients: []string{"a"}, Text: "a was killed"}, ""), "")
			a.does(history.Info, history.Acquire)
			s.note("a", history.Exit, history.Value{})
			s.note("a", history.Init, history.Value{})
			s.take("a")
		}, []string{"Client a asked for the lock.", "Client a was killed.", "Client a was started again and got the lock."}},

		"its call may be ended only after its exit": {func(s *script) {
			a := s.send("a")
			s.heal(s.fault(history.Value{Class: "crash", Clients: []string{"a"}, Text: "a was killed"}, ""), "")
			s.note("a", history.Exit, history.Value{})
			a.does(history.Info, history.Acquire)
		}, []string{"Client a asked for the lock.", "Client a was killed."}},

		"a release comes before the grant that outruns its answer": {func(s *script) {
			a := s.take("a")
			b := s.send("b")
			a.does(history.Invoke, history.Release)
			b.does(history.OK, history.Acquire)
			a.does(history.OK, history.Release)
		}, []string{"Client a got the lock.", "Client b asked for the lock.", "Client a released the lock.", "Client b got the lock."}},

		"a late write is sent before the takeover": {func(s *script) {
			a := s.take("a").does(history.Invoke, history.Write)
			s.now += 11 * time.Second
			s.take("b")
			a.does(history.Fail, history.Write)
		}, []string{"Client a got the lock and began to write 0.", "Client b got the lock.", "Client a had its write of 0 rejected by the store."}},

		"repeats stay on their side of a rival's act": {func(s *script) {
			outer, inner := s.take("a"), s.take("a")
			inner.calls(history.Release, history.OK)
			s.send("b").does(history.Fail, history.Acquire)
			outer.calls(history.Release, history.OK)
		}, []string{"Client a got the lock twice and released the lock.", "Client b was refused the lock.", "Client a released the lock."}},

		"each call names its key": {func(s *script) {
			first := s.take("a")
			s.key = "till"
			s.take("a").calls(history.Release, history.OK)
			s.key = "stock"
			first.calls(history.Release, history.Info)
		}, []string{"Client a got the lock on stock, got the lock on till, released the lock on till and got no clear answer to its release of stock."}},

		"a cancelled acquire is no refusal": {func(s *script) {
			s.take("a")
			s.send("b").does(history.Info, history.Cancel).does(history.Fail, history.Acquire)
		}, []string{"Client a got the lock.", "Client b had its request for the lock cancelled."}},

		"a stall is told where it began": {func(s *script) {
			s.now += time.Second
			s.take("a")
			s.note(history.Runner, history.Stall, history.Value{Duration: 500 * time.Millisecond})
		}, []string{"The machine itself, or a server on it, stood still for 500ms.", "Client a got the lock."}},

		"a node is no client, and late evidence is late": {func(s *script) {
			cut := history.Value{Fault: 1, Class: "network", Clients: []string{"a"}, Nodes: []string{"n1"}, Text: "a and n1 were cut off"}
			s.add(history.Event{Process: history.Nemesis, Type: history.Invoke, F: history.Fault, Value: cut})
			s.take("b")
			s.add(history.Event{Process: history.Nemesis, Type: history.OK, F: history.Fault, Value: history.Value{Fault: 1, Text: "9 bytes were held"}})
		}, []string{"Processes a and n1 were cut off; later, 9 bytes were held.", "Client b got the lock."}},

		"a newcomer is introduced": {func(s *script) {
			s.send("a").does(history.Info, history.Acquire)
			s.note(history.Newcomer, history.Init, history.Value{})
			s.take(history.Newcomer)
		}, []string{
			"Client a got no clear answer to its request for the lock.",
			"Client newcomer, brought in to see whether anyone could get the lock, got the lock.",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := twoClients()
			c.play(s)
			story := reportOn(t, s.end()).Story
			assert.Equal(t, c.want, story[:min(len(story), len(c.want))])
		})
	}
}

func TestAFaultThatNeverStruckIsNotToldAsIfItHad(t *testing.T) {
	s := twoClients()
	s.take("a")
	s.add(history.Event{Process: history.Nemesis, Type: history.Invoke, F: history.Fault, Value: history.Value{Fault: 1, Class: "crash", Clients: []string{"a"}, Text: "a was killed"}})
	s.add(history.Event{Process: history.Nemesis, Type: history.Fail, F: history.Fault, Value: history.Value{Fault: 1, Text: history.NeverTriggered}})
	run := reportOn(t, s.end())
	assert.Equal(t, "A planned fault never struck, since the message that was to trigger it never came. It would have read: “a was killed”.", run.Story[1])
	assert.Contains(t, saved(t, run)["report.html"], "None was injected of the classes network, pause, crash,")
}

func TestAMovedClockIsAFaultUntilItIsMovedBack(t *testing.T) {
	s := twoClients()
	s.moveClock("a", time.Minute)
	s.moveClock("b", time.Minute)
	s.now += time.Second
	undone := s.now
	s.moveClock("a", -time.Minute)
	s.now += time.Second
	s.take("a")
	run := reportOn(t, s.end())
	faults := run.digest.faults.kept
	require.Len(t, faults, 3)
	assert.InDelta(t, undone, faults[0].to, float64(time.Millisecond))
	assert.Equal(t, s.now, faults[1].to)
	assert.Equal(t, "Client a's clock was moved by -1m0s, which put the time right again.", run.Story[2])
	svg := saved(t, run)["timeline.svg"]
	assert.Equal(t, 2, strings.Count(svg, `<svg class="bar fault"`))
	assert.Equal(t, 2, strings.Count(svg, `<svg class="bar touched"`))
}

func TestALossUnderARivalsWrongClockIsNotWithoutAFault(t *testing.T) {
	s := twoClients()
	s.moveClock("b", time.Minute)
	s.take("a").calls(history.Check, history.OK).calls(history.Check, history.Fail)
	text := printed(reportOn(t, s.end()))
	assert.Contains(t, text, "refuted retention")
	assert.NotContains(t, text, "no fault")
}

func TestRetriesKeepTheirLastError(t *testing.T) {
	s := twoClients()
	for _, problem := range []string{"reset by peer", "not connected", "not connected"} {
		s.ask("a", history.Info, problem)
	}
	assert.Equal(t, "Client a got no clear answer to its request for the lock 3 times (last: not connected).", reportOn(t, s.end()).Story[0])
}

func TestABrokenPromiseIsNoOverlap(t *testing.T) {
	s := twoClients()
	a := s.take("a")
	s.take("b").calls(history.Release, history.OK)
	a.calls(history.Release, history.OK)
	run := reportOn(t, s.end())
	assert.Contains(t, run.Story, "That broke a promise: b was granted the lock while a had not released it and was still within its lease.")
	assert.Contains(t, run.Conclusion, "The lock was granted to b while it was still promised to a")
	files := saved(t, run)
	assert.Equal(t, 2, strings.Count(files["timeline.svg"], `class="badge violation"`))
	assert.NotRegexp(t, `both held|two holders|at once for`, printed(run)+files["timeline.svg"])
}

func TestALockThatKeptNobodyOutIsNotPraised(t *testing.T) {
	s := twoClients()
	s.begin("a").finish(history.OK, history.OK)
	s.begin("b").finish(history.OK, history.OK)
	assert.Contains(t, reportOn(t, s.end()).Conclusion, "But exclusion was not exercised: ")
}

func TestAWeaknessIsNoBrokenPromise(t *testing.T) {
	s := newScript(history.Header{}, "stock", 5)
	s.note("a", history.Init, history.Value{Caps: []string{"renews"}, TTL: time.Second, Bound: 3 * time.Second, Host: "a"})
	a := s.take("a").calls(history.Check, history.OK)
	s.heal(s.fault(history.Value{Kind: "reset", Class: "network", Clients: []string{"a"}, Private: true, Text: "its connection was reset"}, ""), "")
	s.note(history.Runner, history.Serving, history.Value{})
	s.now += 2 * time.Second
	a.calls(history.Check, history.Fail)
	run := reportOn(t, s.end())
	require.Equal(t, checker.Refuted, run.Properties[checker.Resilience].Verdict)
	assert.Equal(t, expect.Passed, run.Status)
	assert.Contains(t, run.Conclusion, "This run found a weakness, though no broken promise: a, ")
	text := printed(run)
	assert.Contains(t, text, "refuted, a weakness")
	assert.Contains(t, text, "PASSED  A weakness (resilience) fails a run only if")
	assert.NotContains(t, text, "Nothing was refuted")
	assert.Contains(t, saved(t, run)["report.html"], checker.Resilience.Remedy())
}

func TestClientsWithNoLockAreNotSaidToTakeOne(t *testing.T) {
	s := newScript(history.Header{}, "stock", 5)
	s.note("a", history.Init, history.Value{Caps: []string{"lockless"}})
	s.begin("a").finish(history.OK, history.OK)
	assert.Equal(t, "Client a read stock 5 and wrote stock 4.", reportOn(t, s.end()).Story[0])
}

// shuffled interleaves three clients' calls with faults and heals at random.
func shuffled(random *rand.Rand) []byte {
	clients := []string{"a", "b", "c"}
	s := newScript(history.Header{}, "stock", 5, clients...)
	buyers, asked := map[string]*buyer{}, map[string]history.Func{}
	var active []int
	for range 10 + random.IntN(20) {
		client := clients[random.IntN(len(clients))]
		switch b, f := buyers[client], asked[client]; {
		case random.IntN(12) == 0:
			active = append(active, s.fault(history.Value{Class: "network", Nodes: []string{"n1"}, Text: fmt.Sprintf("link %d broke", s.faults+1)}, "it bit"))
		case len(active) > 0 && random.IntN(6) == 0:
			s.heal(active[0], fmt.Sprintf("link %d was mended", active[0]))
			active = active[1:]
		case b == nil:
			buyers[client], asked[client] = s.send(client), history.Acquire
		case f == "":
			asked[client] = []history.Func{history.Read, history.Check, history.Write, history.Extend, history.Release}[random.IntN(5)]
			b.does(history.Invoke, asked[client])
		default:
			outcome := []history.Type{history.OK, history.OK, history.Fail, history.Info}[random.IntN(4)]
			b.does(outcome, f)
			if delete(asked, client); f == history.Release || f == history.Acquire && outcome != history.OK {
				delete(buyers, client)
			}
		}
	}
	return s.end()
}

func TestStoriesOfRandomHistoriesAreTrue(t *testing.T) {
	for seed := uint64(0); seed < 300 && !t.Failed(); seed++ {
		events := shuffled(rand.New(rand.NewPCG(seed, 0)))
		if reportOn(t, events); t.Failed() {
			t.Logf("seed %d:\n%s", seed, events)
		}
	}
}

func TestTheAuditFindsEachKindOfUntruth(t *testing.T) {
	events := fencedPause()
	run := reportOn(t, events)
	replaced := func(old, with string) []string {
		text := strings.Join(run.Story, "\n")
		require.Contains(t, text, old)
		return strings.Split(strings.Replace(text, old, with, 1), "\n")
	}
	swapped := slices.Clone(run.Story)
	swapped[0], swapped[1] = swapped[1], swapped[0]
	for name, story := range map[string][]string{
		"out of order":     swapped,
		"the wrong client": replaced("Client b was refused", "Client a was refused"),
		"the wrong count":  replaced("12 times", "13 times"),
		"the wrong number": replaced("read stock 10", "read stock 7"),
		"a made-up act":    replaced("was refused the lock", "broke the lock"),
		"no overlap":       {"Clients a and b both held the lock for 0µs, from when b got it."},
	} {
		assert.NotEmpty(t, untrueIn(t, story, run.Report, events), name)
	}
}

func TestTheAuditFindsAMissingHeal(t *testing.T) {
	s := twoClients()
	s.heal(s.fault(history.Value{Class: "network", Text: "the link broke"}, ""), "the link was mended")
	s.take("a")
	events := s.end()
	run := reportOn(t, events)
	assert.Len(t, untrueIn(t, slices.Delete(run.Story, 1, 2), run.Report, events), 1)
}

func TestTheAuditCountsAWrongClockAsAFault(t *testing.T) {
	s := twoClients()
	s.moveClock("b", time.Minute)
	s.now += time.Second
	wrong := s.now
	s.moveClock("b", -time.Minute)
	right := s.now
	events := s.end()
	claim := func(at time.Duration) *checker.Report {
		w := &checker.Witness{Summary: "a lost the lock with no fault", Clients: []string{"a"}, From: at, To: at}
		return &checker.Report{Properties: map[checker.Property]checker.Result{checker.Retention: {Witness: w}}}
	}
	assert.Len(t, untrueIn(t, nil, claim(wrong), events), 1)
	assert.Empty(t, untrueIn(t, nil, claim(right), events))
}
