package checker

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// naiveGrant records what a random history did with a grant, in steps.
type naiveGrant struct {
	owner                   string
	asked, granted, claimed int
	token                   int
	sent                    int // of the open check
	released                bool
}

// randomRun lets up to seven clients acquire, check and release at random.
func randomRun(rng *rand.Rand) (lines string, grants []*naiveGrant) {
	var out strings.Builder
	honesty, tokens := rng.Float64(), 0
	for step := 1; step < 50; step++ {
		i := rng.IntN(min(len(grants), 3) + 1)
		if i == 0 {
			grants = append(grants, &naiveGrant{owner: fmt.Sprint("c", rng.IntN(7)), asked: step})
			fmt.Fprintf(&out, "%s acquire g%d ...;", grants[len(grants)-1].owner, len(grants)-1)
			continue
		}
		if i = len(grants) - i; rng.IntN(4) == 0 {
			i = rng.IntN(len(grants))
		}
		switch g := grants[i]; {
		case g.granted == 0:
			tokens += 2
			if g.granted, g.token = step, tokens; rng.IntN(8) == 0 {
				g.token = max(tokens-rng.IntN(7), 0)
			}
			fmt.Fprintf(&out, "%s ...acquire g%d ok token=%d;", g.owner, i, g.token)
		case g.sent > 0:
			answer := "fail"
			if rng.Float64() > honesty {
				if answer = "ok"; !g.released {
					g.claimed = g.sent
				}
			}
			g.sent = 0
			fmt.Fprintf(&out, "%s ...check g%d %s;", g.owner, i, answer)
		case rng.IntN(5) == 0:
			g.released = true
			fmt.Fprintf(&out, "%s release g%d ok;", g.owner, i)
		default:
			g.sent = step
			fmt.Fprintf(&out, "%s check g%d ...;", g.owner, i)
		}
	}
	return out.String(), grants
}

func TestAgainstEveryPairOfGrants(t *testing.T) {
	oracles := map[Property]func(a, b *naiveGrant) bool{
		Exclusion: func(a, b *naiveGrant) bool {
			return a.owner != b.owner && max(a.granted, b.granted) < min(a.claimed, b.claimed)
		},
		TokenOrder: func(a, b *naiveGrant) bool {
			return a.token == b.token || a.granted < b.asked && a.token > b.token
		},
	}
	const runs = 3000
	refutations := map[Property]int{}
	for seed := range uint64(runs) {
		lines, grants := randomRun(rand.New(rand.NewPCG(seed, 0)))
		report := checkRun(t, "token", lines)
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
