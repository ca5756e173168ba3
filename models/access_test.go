package models

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// simulation plays clients against a real mutex or register. Operations fail,
// time out before or after they take effect, or are never answered.
type simulation struct {
	ops, clients int
	values       int32 // 0 for a mutex
	crash, lie   float64
}

func (c simulation) play(rng *rand.Rand) (history []Access) {
	type call struct {
		Access
		applied, failed bool
	}
	var calls []*call
	var state int32
	apply := func(op *call) {
		if op.From == op.To && op.Return == 0 { // a read
			op.From, op.To = state, state
		}
		if op.applied = true; op.From == Any || op.From == state {
			state = op.To
		} else {
			op.failed = rng.Float64() >= c.lie
		}
	}
	active, late := make([]*call, c.clients), []*call{}
	for now := int64(1); len(calls) < c.ops; now++ {
		client := rng.IntN(c.clients)
		switch op := active[client]; {
		case op == nil:
			active[client] = &call{Access: c.invoke(rng, now)}
			calls = append(calls, active[client])
		case rng.Float64() < c.crash:
			op.Return, op.failed, active[client] = Never, false, nil
			if !op.applied && rng.IntN(2) == 0 {
				late = append(late, op)
			}
		case !op.applied:
			apply(op)
		default:
			op.Return, active[client] = now, nil
		}
		if len(late) > 0 && rng.IntN(20) == 0 {
			apply(late[0])
			late = late[1:]
		}
	}
	for _, op := range calls {
		if op.Return == 0 {
			op.Return = Never
		}
		if !op.failed {
			history = append(history, op.Access)
		}
	}
	return history
}

func (c simulation) invoke(rng *rand.Rand, now int64) Access {
	if c.values == 0 {
		from := rng.Int32N(2)
		return Access{Call: now, From: from, To: 1 - from}
	}
	to := rng.Int32N(c.values)
	return Access{Call: now, From: [...]int32{Any, to, rng.Int32N(c.values)}[rng.IntN(3)], To: to}
}

// plainlyLegal gives Porcupine the whole history, and a model with no cleverness.
func plainlyLegal(history []Access) bool {
	ops := make([]porcupine.Operation, len(history))
	for i, op := range history {
		ops[i] = porcupine.Operation{Input: op, Call: op.Call, Return: op.Return}
	}
	return porcupine.CheckOperations(Model[int32, Access]{Step: func(value int32, op Access) (int32, bool) {
		if op.From == Any || op.From == value {
			return op.To, true
		}
		return value, op.Return == Never
	}}.porcupine(0), ops)
}

// upTo is the history as it stood when an access returned.
func upTo(history []Access, last Access) (prefix []Access) {
	for _, op := range history {
		if op.Return > last.Return {
			op.Return = Never
		}
		if op.Call < last.Return {
			prefix = append(prefix, op)
		}
	}
	return prefix
}

func agreesWithPorcupine(t *testing.T, values func(*rand.Rand) int32, check func(*rand.Rand, []Access) int) {
	legal := 0
	for seed := range *histories {
		rng := rand.New(rand.NewPCG(uint64(seed), 4))
		history := simulation{
			ops: 4 + rng.IntN(40), clients: 1 + rng.IntN(5), values: values(rng),
			crash: 0.08 * rng.Float64(), lie: 0.7 * rng.Float64(),
		}.play(rng)
		misfit, want := check(rng, history), plainlyLegal(history)
		if want != (misfit < 0) || !want && plainlyLegal(upTo(history, history[misfit])) {
			t.Fatalf("seed %d: misfit %d, but Porcupine says legal is %v: %v", seed, misfit, want, history)
		}
		if want {
			legal++
		}
	}
	t.Logf("%d of %d histories are legal", legal, *histories)
	if share := float64(legal) / float64(*histories); share < 0.25 || share > 0.75 {
		t.Errorf("one verdict is too rare")
	}
}

func TestMutexAgreesWithPorcupine(t *testing.T) {
	agreesWithPorcupine(t, func(*rand.Rand) int32 { return 0 }, func(_ *rand.Rand, history []Access) int {
		misfit, _ := CheckMutex(Free, history)
		return misfit
	})
}

func TestRegisterAgreesWithPorcupine(t *testing.T) {
	agreesWithPorcupine(t, func(rng *rand.Rand) int32 { return 2 + rng.Int32N(4) }, func(rng *rand.Rand, history []Access) int {
		misfit, err := checkRegister(0, history, DefaultBudget(), 1+rng.IntN(8)) // small, so that there are many cuts
		if err != nil {
			t.Fatal(err)
		}
		return misfit
	})
}

func TestLongRegisterWithCrashesNeedsLittleMemory(t *testing.T) {
	history := simulation{ops: 10_000, clients: 5, values: 5, crash: 0.02}.play(rand.New(rand.NewPCG(1, 1)))
	small := func() *Budget { return &Budget{Time: time.Hour, Ops: 100_000} }
	if misfit, err := CheckRegister(0, history, small()); misfit >= 0 || err != nil {
		t.Errorf("legal: misfit %d, %v", misfit, err)
	}
	const end = 1 << 40 // a stale read follows
	history = append(history, Access{end, end + 1, Any, 99}, Access{end + 2, end + 3, Any, 98}, Access{end + 4, end + 5, 99, 99})
	if misfit, err := CheckRegister(0, history, small()); misfit != len(history)-1 || err != nil {
		t.Errorf("illegal: misfit %d, %v", misfit, err)
	}
}

func TestRegisterOverBudgetDecidesNothing(t *testing.T) {
	history := simulation{ops: 200, clients: 5, values: 5}.play(rand.New(rand.NewPCG(1, 1)))
	for want, budget := range map[error]*Budget{ErrTime: {Ops: 1000}, ErrStates: {Time: time.Hour, Ops: 3}} {
		if misfit, err := CheckRegister(0, history, budget); misfit >= 0 || !errors.Is(err, want) {
			t.Errorf("misfit %d and %v, want %v", misfit, err, want)
		}
	}
}

func TestRegisterTellsManyUnansweredAccessesApart(t *testing.T) {
	const n = 1000
	var history []Access
	for i := range int32(n) {
		history = append(history, Access{int64(i) + 1, Never, i + 2, 1})
	}
	history = append(history, Access{n + 1, n + 2, 1, 1})
	for initial, want := range map[int32]int{n: -1, 0: n} { // none of them starts from 0
		if misfit, err := CheckRegister(initial, history, DefaultBudget()); misfit != want || err != nil {
			t.Errorf("from %d: misfit %d and %v, want %d", initial, misfit, err, want)
		}
	}
}
