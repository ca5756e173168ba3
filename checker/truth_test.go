package checker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// simulations shares -histories out among the three locks.
func simulations() int { return *histories / 3 }

// eachSimulation checks simulated histories, and returns how often exclusion got each verdict.
func eachSimulation(t *testing.T, heedless float64, wrong func(*simulation, *Report) any) map[Verdict]int {
	t.Helper()
	t.Parallel()
	verdicts := map[Verdict]int{}
	for seed := range uint64(simulations()) {
		rng := rand.New(rand.NewPCG(seed, 13))
		d := design{
			ttl: pick(rng, 600*time.Millisecond, 2*time.Second, 30*time.Second), heedless: heedless,
			renews: rng.IntN(2) == 0, serverCheck: rng.IntN(2) == 0, converted: rng.IntN(3) == 0,
		}
		if d.tick = pick(rng, 1, time.Millisecond, 10*time.Millisecond); d.converted && rng.IntN(4) == 0 {
			d.tick = time.Second
		}
		s := simulate(d, rng)
		var text bytes.Buffer
		text.WriteString(`{"format":"lockpick","version":1}` + "\n")
		for _, e := range s.events {
			if err := json.NewEncoder(&text).Encode(e); err != nil {
				t.Fatal(err)
			}
		}
		r, err := history.NewReader(bytes.NewReader(text.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		report, err := Check(r)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if what := wrong(s, report); what != nil {
			t.Errorf("seed %d, %+v: %+v\n%s", seed, d, what, &text)
		}
		verdicts[outcome(report.Properties[Exclusion])]++
	}
	t.Log("exclusion:", verdicts)
	return verdicts
}

func TestASimulatedCorrectLockIsNeverRefuted(t *testing.T) {
	verdicts := eachSimulation(t, 0, func(s *simulation, report *Report) any {
		if len(s.doubled) > 0 {
			return "the simulated lock is not correct"
		}
		for p, r := range report.Properties {
			if r.Verdict == Refuted {
				return []any{p, *r.Witness}
			}
		}
		return nil
	})
	if verdicts[Upheld] < simulations()/2 {
		t.Errorf("a correct lock is seldom upheld: %v", verdicts)
	}
}

func TestASimulatedLockThatGrantsEveryoneIsNeverUpheld(t *testing.T) {
	verdicts := eachSimulation(t, 1, func(s *simulation, report *Report) any {
		// In a converted log, a pause that nobody recorded looks just like a wait for the lock.
		if r := report.Properties[Exclusion]; r.Verdict == Upheld && (!s.converted || s.visiblyDoubled()) {
			return r.Coverage
		}
		return nil
	})
	if verdicts[Refuted] < simulations()/2 {
		t.Errorf("a lock that grants everyone is seldom refuted: %v", verdicts)
	}
}

// A lock that keeps most rivals out is upheld where a sound one would have left the same history:
// if its one mistake came as a lease was ending, or while a fault may have ended it.
func TestASimulatedLockThatSometimesGrantsTwiceIsNotUpheldWhenItDoes(t *testing.T) {
	hidden := 0
	verdicts := eachSimulation(t, 0.2, func(s *simulation, report *Report) any {
		if report.Properties[Exclusion].Verdict != Upheld {
			return nil
		}
		for _, d := range s.doubled {
			if d.length() > s.tick && (d.calm || s.converted) && d.until-d.from > s.ttl/10+2*s.tick {
				return fmt.Sprint(d.second.name, " was granted during ", d.first.name)
			}
		}
		if s.visiblyDoubled() {
			hidden++
		}
		return nil
	})
	if t.Log("hidden by a fault or the end of a lease:", hidden); hidden > simulations()/100 {
		t.Errorf("%d double grants were excused", hidden)
	}
	if verdicts[Refuted] < simulations()/10 {
		t.Errorf("a lock that grants twice is seldom refuted: %v", verdicts)
	}
}

// visiblyDoubled reports whether two clients held the lock for longer than one tick of the history's clock.
func (s *simulation) visiblyDoubled() bool {
	return slices.ContainsFunc(s.doubled, func(d doubling) bool { return d.length() > s.tick })
}
