package checker

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var histories = flag.Int("histories", 3000, "how many random histories each seeded test checks")

// naiveGrant records what a random history did with a grant, in steps.
type naiveGrant struct {
	owner                   string
	asked, granted, claimed int
	token                   int
	sent                    int  // of the open check
	life                    int  // of the owner
	over                    bool // refused or timed out
	released                bool
}

// randomRun lets up to seven clients acquire, check and release at random. Calls
// fail, time out and stay unanswered, and clients crash.
func randomRun(rng *rand.Rand) (lines string, grants []*naiveGrant) {
	var out strings.Builder
	honesty, tokens, lives := rng.Float64(), 0, map[string]int{}
	for step, steps := 1, 40+rng.IntN(80); step < steps; step++ {
		i := rng.IntN(min(len(grants), 3) + 1)
		if i == 0 {
			owner := fmt.Sprint("c", rng.IntN(7))
			grants = append(grants, &naiveGrant{owner: owner, life: lives[owner], asked: step})
			fmt.Fprintf(&out, "%s acquire g%d ...;", owner, len(grants)-1)
			continue
		}
		if i = len(grants) - i; rng.IntN(3) == 0 {
			i = rng.IntN(len(grants))
		}
		switch g := grants[i]; {
		case g.over || g.life != lives[g.owner]:
		case rng.IntN(30) == 0:
			lives[g.owner]++
			fmt.Fprintf(&out, "%[1]s exit; %[1]s init ttl=1s caps=token;", g.owner)
		case g.granted == 0 && rng.IntN(8) == 0:
			g.over = true
			fmt.Fprintf(&out, "%s ...acquire g%d %s;", g.owner, i, notOK(rng))
		case g.granted == 0:
			tokens += 2
			if g.granted, g.token = step, tokens; rng.IntN(12) == 0 {
				g.token = max(tokens-rng.IntN(7), 0)
			}
			fmt.Fprintf(&out, "%s ...acquire g%d ok token=%d;", g.owner, i, g.token)
		default:
			fmt.Fprintf(&out, "%s %s;", g.owner, g.use(rng, i, step, honesty))
		}
	}
	return out.String(), grants
}

func notOK(rng *rand.Rand) string { return []string{"fail", "info"}[rng.IntN(2)] }

// use sends a check, answers one or releases.
func (g *naiveGrant) use(rng *rand.Rand, i, step int, honesty float64) string {
	switch {
	case g.sent > 0:
		answer := notOK(rng)
		if rng.Float64() > honesty {
			if answer = "ok"; !g.released {
				g.claimed = g.sent
			}
		}
		g.sent = 0
		return fmt.Sprintf("...check g%d %s", i, answer)
	case rng.IntN(5) == 0:
		g.released = true
		return fmt.Sprintf("release g%d %s", i, []string{"ok", "ok", "fail", "info", "..."}[rng.IntN(5)])
	}
	g.sent = step
	return fmt.Sprintf("check g%d ...", i)
}

func TestAgainstEveryPairOfGrants(t *testing.T) {
	oracles := map[Property]func(a, b *naiveGrant) bool{
		Exclusion: func(a, b *naiveGrant) bool {
			return (a.owner != b.owner || a.life != b.life) && max(a.granted, b.granted) < min(a.claimed, b.claimed)
		},
		TokenOrder: func(a, b *naiveGrant) bool {
			return a.token == b.token || a.granted < b.asked && a.token > b.token
		},
	}
	runs := *histories
	refutations := map[Property]int{}
	for seed := range uint64(runs) {
		lines, grants := randomRun(rand.New(rand.NewPCG(seed, 0)))
		// Under a fault no grant is in calm, which leaves certain holds to decide exclusion.
		report := checkRun(t, "token", "fault n1;"+lines)
		for p, violates := range oracles {
			want := false
			for _, a := range grants {
				for _, b := range grants {
					want = want || a != b && a.granted > 0 && b.granted > 0 && violates(a, b)
				}
			}
			if got := report.Properties[p]; (got.Verdict == Refuted) != want {
				t.Fatalf("seed %d: %s is %+v, but the oracle says refuted=%v\n%s", seed, p, got, want, lines)
			}
			if want {
				refutations[p]++
			}
		}
	}
	for p := range oracles {
		if n := refutations[p]; n < runs/10 || n > runs*9/10 {
			t.Errorf("%s was refuted in %d of %d runs: too lopsided to tell much", p, n, runs)
		}
	}
}
