package models

import (
	"bytes"
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

var histories = flag.Int("histories", 3000, "how many random histories to compare with the oracle")

// wholeHistory is the specification as one would first write it, with no windows.
func wholeHistory(stock int64) porcupine.Model {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{stock} },
		Step: func(state, input, _ any) []any {
			stock, op := state.(int64), input.(Op)
			switch {
			case op.Kind == Unknown && stock > 0:
				return []any{stock, stock - 1}
			case op.Kind == Took && stock > 0 && op.Left == stock-1:
				return []any{stock - 1}
			case op.Kind == Unknown, op.Kind != Took && op.Left == stock:
				return []any{stock}
			}
			return nil
		},
	}
	return model.ToModel()
}

// trial runs a few clients against a true stock, with a rare wrong answer, and
// gives the same history to a Stream and to a plain list.
type trial struct {
	rng    *rand.Rand
	stream *Stream
	all    []porcupine.Operation
	stock  int64
	now    Moment

	timeouts int // to add to the usual ones; few, since the oracle tries every subset
}

type attempt struct {
	op      Op
	applied bool
}

func (t *trial) tick() Moment {
	t.now.Line++
	t.now.Time += time.Duration(t.rng.IntN(2)) // ties are the hard case
	return t.now
}

func (t *trial) list(op Op) {
	if op.Kind == Unknown {
		op.Return.Time = math.MaxInt64
	}
	t.all = append(t.all, porcupine.Operation{Input: op, Call: int64(op.Call.Time), Return: int64(op.Return.Time)})
}

func (t *trial) advance(a *attempt) *attempt {
	switch roll := t.rng.IntN(100); {
	case a == nil:
		a = &attempt{op: Op{Call: t.tick(), Kind: Unknown}}
		t.stream.Invoke("c", a.op.Call)
		return a
	case roll < 4 || roll >= 85 && roll < 99 && t.timeouts > 0:
		t.timeouts--
		a.op.Kind = Unknown
	case roll == 99: // the client crashes, and its operation stays open
		t.list(Op{Kind: Unknown, Call: a.op.Call})
		return nil
	case roll < 8 && (!a.applied || roll == 4):
		t.stream.Fail(a.op.Call)
		return nil
	case !a.applied:
		a.applied, a.op.Kind = true, Empty
		if t.stock > 0 {
			t.stock--
			a.op.Kind, a.op.Left = Took, t.stock
		}
		return a
	case roll < 10 && a.op.Kind == Took:
		a.op.Left += t.rng.Int64N(7) - 3
	}
	a.op.Return = t.tick()
	t.stream.Complete(a.op.Call, a.op.Return, a.op.Kind, a.op.Left)
	t.list(a.op)
	return nil
}

func (t *trial) run() {
	clients := make([]*attempt, 1+t.rng.IntN(4))
	for range 90 {
		i := min(t.rng.IntN(len(clients)), t.rng.IntN(len(clients))) // some clients are slow
		clients[i] = t.advance(clients[i])
	}
	for _, a := range clients {
		if a != nil {
			t.list(Op{Kind: Unknown, Call: a.op.Call})
		}
	}
	if t.rng.IntN(2) == 0 {
		t.now.Time++
		t.stream.Final("store", t.tick(), t.stock)
		t.list(Op{Kind: Final, Call: t.now, Return: t.now, Left: t.stock})
	}
}

func TestWindowsAgreeWithTheWholeHistory(t *testing.T) {
	runs := *histories
	legal := 0
	for seed := range uint64(runs) {
		rng := rand.New(rand.NewPCG(seed, 0))
		stock := rng.Int64N(40)
		tr := &trial{rng: rng, stream: NewStream(Purchases, DefaultBudget()), stock: stock, timeouts: rng.IntN(5)}
		tr.stream.window = 2 + rng.IntN(8)
		tr.stream.Setup(stock)
		tr.run()
		window, err := tr.stream.Finish()
		want := porcupine.CheckOperations(wholeHistory(stock), tr.all)
		if err != nil || (window == nil) != want {
			t.Fatalf("seed %d: got %+v, %v, but linearizable=%v", seed, window, err, want)
		}
		if want {
			legal++
		} else if misfit, _ := window.Conflict(); misfit == nil {
			t.Fatalf("seed %d: no conflict in %+v", seed, window)
		}
	}
	if legal < runs/4 || legal > runs*3/4 {
		t.Errorf("%d of %d histories were legal: too lopsided to tell much", legal, runs)
	}
}

// sell completes sales one after another, leaving each of the stocks given.
func sell(s *Stream, lefts ...int64) {
	for i, left := range lefts {
		call := Moment{int64(2*i + 1), time.Duration(2*i + 1)}
		s.Invoke("c", call)
		s.Complete(call, Moment{call.Line + 1, call.Time + 1}, Took, left)
	}
}

func TestBudget(t *testing.T) {
	for want, budget := range map[error]*Budget{ErrTime: {Ops: 10}, ErrMemory: {Time: time.Minute, Ops: 2}} {
		s := NewStream(Purchases, budget)
		sell(s, 3, 2, 1)
		if window, err := s.Finish(); window != nil || !errors.Is(err, want) {
			t.Errorf("got %v, %v, want %v", window, err, want)
		}
	}
}

func TestGapsThatNothingCanFillAreRefutedWithinBudget(t *testing.T) {
	var lefts []int64
	for left := int64(5000); left > 0; left -= 2 {
		lefts = append(lefts, left)
	}
	s := NewStream(Purchases, &Budget{Time: time.Minute, Ops: 200})
	sell(s, lefts...)
	if window, err := s.Finish(); window == nil {
		t.Errorf("not refuted: %v", err)
	}
}

func TestUnknownOutcomesDoNotUseUpTheBudget(t *testing.T) {
	for _, extra := range []int64{0, 1} {
		s := NewStream(Purchases, &Budget{Time: time.Minute, Ops: 300})
		stock, unused, now := int64(100_000), int64(0), Moment{}
		tick := func() Moment { now.Line++; now.Time++; return now }
		s.Setup(stock)
		for i := range 30_000 {
			call, kind := tick(), Unknown
			switch {
			case i%3 == 0 && i < 20_000:
				stock, kind = stock-1, Took
			case i%3 == 1:
				stock--
			default:
				unused++
			}
			s.Invoke("c", call)
			s.Complete(call, tick(), kind, stock)
		}
		s.Final("store", tick(), stock-unused-extra)
		if window, err := s.Finish(); err != nil || (window != nil) != (extra > 0) {
			t.Errorf("with %d more gone than can be explained: got %v, %v", extra, window, err)
		}
	}
}

func TestFinalReadCannotPrecedeAFoldedSale(t *testing.T) {
	s := NewStream(Purchases, DefaultBudget())
	s.window = 3
	sell(s, 7)
	s.Invoke("seller", Moment{3, 3})
	s.Invoke("crashed", Moment{4, 4})
	s.Complete(Moment{3, 3}, Moment{5, 5}, Took, 5)
	s.Final("store", Moment{6, 6}, 7)
	if window, err := s.Finish(); window == nil {
		t.Errorf("the stock went back from 5 to 7, and that was not refuted: %v", err)
	}
}

func TestFailingWindowDrawsItself(t *testing.T) {
	s := NewStream(Purchases, DefaultBudget())
	sell(s, 4, 4)
	window, _ := s.Finish()
	var page bytes.Buffer
	if err := window.Visualize(&page); err != nil || !strings.Contains(page.String(), "sold one and left 4") {
		t.Errorf("the page lacks the sale (error: %v)", err)
	}
}
