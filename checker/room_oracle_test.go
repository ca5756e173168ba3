package checker

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/models"
)

// crowdRun is a random history of a lock that several may hold, and the holds that it proves.
type crowdRun struct {
	rng    *rand.Rand
	lines  strings.Builder
	now    time.Duration
	grants []*crowdGrant
	open   []*crowdGrant
}

type crowdGrant struct {
	models.Hold
	id       int
	sent     [2]time.Duration // of its open check and extend
	released bool
}

// write adds an event. One in five has the same time as the last.
func (r *crowdRun) write(g *crowdGrant, format string, args ...any) time.Duration {
	if r.rng.IntN(5) == 0 {
		r.lines.WriteString("=;")
	} else {
		r.now++
	}
	fmt.Fprintf(&r.lines, "%c %s g%d;", 'a'+g.Owner, fmt.Sprintf(format, args...), g.id)
	return r.now
}

// play keeps about so many grants open. A few of them linger, with claims that are answered long after they were sent.
func (r *crowdRun) play(crowd int, readers float64) {
	for range 60 + r.rng.IntN(200) {
		if len(r.grants) < 60 && len(r.open) <= crowd && r.rng.IntN(2*len(r.open)+1) == 0 {
			g := &crowdGrant{id: len(r.grants), Owner: r.rng.IntN(4), Shared: r.rng.Float64() < readers}
			g.Asked = r.write(g, "acquire ... %s", map[bool]string{true: `mode="shared"`}[g.Shared])
			r.grants, r.open = append(r.grants, g), append(r.open, g)
		} else if len(r.open) > 0 {
			r.step(r.open[max(r.rng.IntN(len(r.open)), r.rng.IntN(len(r.open)), r.rng.IntN(len(r.open)))])
		}
	}
}

func (r *crowdRun) step(g *crowdGrant) {
	i := r.rng.IntN(2)
	switch f := []string{"check", "extend"}[i]; {
	case g.Granted == 0:
		g.Granted = r.write(g, "...acquire ok")
	case g.sent[i] > 0:
		answer := []string{"ok", "ok", "ok", "fail", "info"}[r.rng.IntN(5)]
		if r.write(g, "...%s %s", f, answer); answer == "ok" {
			g.Claimed = max(g.Claimed, g.sent[i])
		}
		g.sent[i] = 0
	case g.released:
	case r.rng.IntN(2) == 0:
		g.released = true
		r.write(g, "release ...")
	default:
		g.sent[i] = r.write(g, "%s ...", f)
	}
	if g.released && g.sent == [2]time.Duration{} {
		r.open = slices.DeleteFunc(r.open, func(other *crowdGrant) bool { return other == g })
	}
}

// proven returns the holds that were claimed after their grant.
func (r *crowdRun) proven() (holds []models.Hold) {
	for _, g := range r.grants {
		if g.Claimed > g.Granted {
			holds = append(holds, g.Hold)
		}
	}
	return holds
}

func TestSharedHoldsAgainstPorcupine(t *testing.T) {
	runs, refutations := *histories, map[string]int{}
	kinds := []string{"counting", "counting,reentrant", "shared", "shared,reentrant", "shared,counting"}
	seeds := []uint64{74691} // A released hold of a reentrant owner grows by a late answer.
	for seed := range uint64(runs) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		r := &crowdRun{rng: rand.New(rand.NewPCG(seed, 1)), now: 1}
		caps, permits, readers := kinds[seed%uint64(len(kinds))], 0, 0.0
		if strings.Contains(caps, "counting") {
			permits = 1 + r.rng.IntN(4)
		}
		if strings.Contains(caps, "shared") {
			readers = 0.6 + 0.4*r.rng.Float64()
		}
		r.play(max(permits, 1)+r.rng.IntN(4), readers)
		holds := r.proven()
		allowed := (permits == 0 || models.Allows(models.Semaphore(holds, permits, strings.Contains(caps, "reentrant")), holds)) &&
			(readers == 0 || models.Allows(models.ReadWrite(holds), holds))
		caps = fmt.Sprintf("%s permits=%d", caps, permits)
		// Under a fault no grant is in calm, which leaves certain holds to decide exclusion.
		got := checkRun(t, caps, "d init caps="+caps+"; fault n1;"+r.lines.String()).Properties[Exclusion]
		if (got.Verdict == Refuted) == allowed {
			t.Fatalf("seed %d, %s: exclusion is %+v %+v, but Porcupine says allowed=%v\n%s", seed, caps, got, got.Witness, allowed, &r.lines)
		}
		if !allowed {
			refutations[kinds[seed%uint64(len(kinds))]]++
		}
	}
	for _, kind := range kinds {
		if n, of := refutations[kind], runs/len(kinds); n < of/10 || n > of*9/10 {
			t.Errorf("%s was refuted in %d of %d runs: too lopsided to tell much", kind, n, of)
		}
	}
	t.Log(refutations)
}
