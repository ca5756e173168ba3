package comparison

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lockpick/lockpick/checker"
)

func TestUpheldIsEarned(t *testing.T) {
	type results = map[checker.Property]checker.Result
	upheld := checker.Result{Verdict: checker.Upheld}
	refuted := checker.Result{Verdict: checker.Refuted, Witness: &checker.Witness{Summary: "seen"}}
	idle := checker.Result{Verdict: checker.Inconclusive, Unexercised: true}
	stalled := checker.Result{Verdict: checker.Inconclusive}
	for name, tc := range map[string]struct {
		results  results
		doubts   []string
		state    State
		dataHeld bool
	}{
		"upheld":          {results{checker.Data: upheld, checker.Exclusion: upheld}, nil, Upheld, true},
		"lockless":        {results{checker.Data: upheld, checker.Exclusion: {Verdict: checker.Unsupported}}, nil, Upheld, true},
		"no operation":    {results{checker.Data: idle, checker.Exclusion: upheld}, nil, Inconclusive, false},
		"no contention":   {results{checker.Data: upheld, checker.Exclusion: idle}, nil, Inconclusive, false},
		"no bite":         {results{checker.Data: upheld, checker.Exclusion: upheld}, []string{"no bite"}, Inconclusive, false},
		"a stall":         {results{checker.Data: upheld, checker.Recovery: stalled}, nil, Inconclusive, false},
		"two holders":     {results{checker.Data: upheld, checker.Exclusion: refuted}, nil, LockRefuted, true},
		"tokens repeated": {results{checker.Data: upheld, checker.TokenOrder: refuted}, nil, LockRefuted, false},
		"a weakness":      {results{checker.Data: upheld, checker.Exclusion: upheld, checker.Resilience: refuted}, nil, Upheld, true},
		"a late write":    {results{checker.Data: upheld, checker.Isolation: refuted}, nil, DataRefuted, false},
	} {
		cell := Judge(&checker.Report{Properties: tc.results, Doubts: tc.doubts}, Fenced)
		assert.Equal(t, tc.state, cell.State, name)
		assert.Equal(t, tc.dataHeld, cell.DataHeld, name)
	}
}

func TestTokensMatterOnlyToAFencedStore(t *testing.T) {
	report := &checker.Report{Properties: map[checker.Property]checker.Result{
		checker.Data:       {Verdict: checker.Upheld},
		checker.TokenOrder: {Verdict: checker.Refuted, Witness: &checker.Witness{Summary: "token 1 twice"}},
		checker.Resilience: {Verdict: checker.Refuted, Witness: &checker.Witness{Summary: "gave up early"}},
	}}
	for _, store := range Stores {
		cell := Judge(report, store)
		assert.Equal(t, store != Fenced, cell.DataHeld, store)
		assert.Equal(t, []checker.Property{checker.TokenOrder}, cell.Refuted)
		assert.Equal(t, "gave up early", cell.Weakness)
	}
}

func TestAStoreIsCreditedWithWhatThePlainOneLost(t *testing.T) {
	lock := &Lock{Caps: []string{"token"}}
	lock.Prepare([]Story{{Name: "lost"}, {Name: "kept"}})
	kept := Cell{State: Upheld, DataHeld: true}
	*lock.Plain["lost"], *lock.Plain["kept"] = Cell{State: DataRefuted}, kept
	*lock.Stores[Versioned]["lost"], *lock.Stores[Versioned]["kept"] = kept, kept
	*lock.Stores[Fenced]["lost"] = Cell{State: Inconclusive}
	lock.CreditStores()

	assert.True(t, lock.On(Versioned)["lost"].StoreSaved)
	assert.False(t, lock.On(Versioned)["kept"].StoreSaved, "the lock kept it alone")
	assert.False(t, lock.On(Fenced)["lost"].StoreSaved, "the run can't tell")
}
