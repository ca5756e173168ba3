package hunt

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// learnt returns the plays as if each step had drawn a request and a reply on each of three nodes.
func learnt(t *testing.T) (*hunter, []placement) {
	t.Helper()
	runs := &runner.Runner{Backends: backends.Specs(), Locks: builtin.All()}
	plan, err := Plan(runs, scenarios.Overrides{Lock: "redlock", Nodes: 3}, 0)
	if err != nil {
		t.Fatal(err)
	}
	plays, err := loadPlays()
	if err != nil {
		t.Fatal(err)
	}
	var all []placement
	three := servers{Spec: plan.BackendSpec, nodes: 3}
	for _, p := range plays {
		for step := range p.Steps {
			for _, node := range backend.NodeNames(3) {
				p.traffic = append(p.traffic, message{Step: step, Client: "a", Node: node}, message{Step: step, Client: "a", Node: node, Reply: true})
			}
		}
		all = append(all, p.placements(three, usable(three, nemesis.Classes), []locks.Cap{locks.CapCancel})...)
	}
	return &hunter{base: plan.Scenario, trials: &trialRunner{runner: runs, plan: plan}}, all
}

func TestPlacementsAreScenariosThatCanBeSaved(t *testing.T) {
	h, all := learnt(t)
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		p := all[rng.IntN(len(all))]
		text, err := h.scenario(p.play, p).YAML()
		if err != nil {
			t.Fatal(err)
		}
		s, err := scenarios.Parse("s.yaml", text)
		if err == nil {
			_, err = h.trials.runner.Plan(s)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		if alone, _ := needs(s.Steps); alone != p.variant.alone() {
			t.Errorf("%s needs servers to itself: %v", p, alone)
		}
	}
}

func TestOnlyTheStruckClientIsNoBystander(t *testing.T) {
	h, all := learnt(t)
	for _, p := range all {
		want := slices.DeleteFunc(slices.Clone(clients), func(client string) bool { return client == p.position.client })
		if got := bystanders(h.scenario(p.play, p).Steps); !p.variant.alone() && !slices.Equal(got, want) {
			t.Fatalf("%s has the bystanders %v", p, got)
		}
	}
}

func TestShardsShareOutEveryPlacementOnce(t *testing.T) {
	_, all := learnt(t)
	sizes := make([]int, 3)
	for _, p := range all {
		shards := 0
		for i := range sizes {
			if p.in(scenarios.Shard{I: i + 1, N: 3}) {
				sizes[i]++
				shards++
			}
		}
		if shards != 1 {
			t.Fatalf("%s is in %d shards", p, shards)
		}
	}
	if slices.Min(sizes) < len(all)/4 {
		t.Errorf("the shards are uneven: %v", sizes)
	}
}

func TestEveryVariantAndPlayComesEarly(t *testing.T) {
	h, all := learnt(t)
	unseen := map[string]bool{}
	for _, p := range all {
		unseen[p.variant.Name], unseen[p.play.Name] = true, true
	}
	tried := 0
	for p := range mostDifferentFirst(all, h.trials.plan.Settings, rand.New(rand.NewPCG(1, 2))) {
		delete(unseen, p.variant.Name)
		delete(unseen, p.play.Name)
		if tried++; tried == len(all)/40 {
			break
		}
	}
	if len(unseen) > 0 {
		t.Errorf("after %d of %d placements, these are untried: %v", tried, len(all), unseen)
	}
}

func TestPollsAreNotTriedWithoutEnd(t *testing.T) {
	p := &play{calls: callsOf(&scenarios.Scenario{Steps: warmUp}), traffic: slices.Repeat([]message{{Client: "a", Node: "n1", Name: "SET"}}, 50)}
	if got := len(p.messages(0, servers{})); got != maxAlike {
		t.Errorf("50 polls gave %d positions", got)
	}
}

func TestShrinkingKeepsTheWarmUpWhileAMessageIsCounted(t *testing.T) {
	h, all := learnt(t)
	for _, where := range []nemesis.Where{nemesis.AtMessage, nemesis.AtRest} {
		p := all[slices.IndexFunc(all, func(p placement) bool { return p.position.where&where != 0 })]
		s := h.scenario(p.play, p)
		left := cutOut(s, possibleCuts(s.Steps)).Steps
		if kept := left[0] == warmUp[0]; kept != (where == nemesis.AtMessage) {
			t.Errorf("all cuts of %s leave %v", p, left)
		}
	}
}

func TestALockWithNoTryIsAlwaysGivenAWait(t *testing.T) {
	h, all := learnt(t)
	for _, caps := range [][]locks.Cap{nil, {locks.CapTry}} {
		h.trials.declared.Store(&caps)
		steps := h.scenario(all[0].play, all[0]).Steps
		if tries := slices.ContainsFunc(steps, func(s scenarios.Step) bool { return callOf(s).wait == noWait }); tries != (caps != nil) {
			t.Errorf("a lock with the caps %v is given %v", caps, steps)
		}
	}
}
