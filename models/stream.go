package models

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// windowSize is how many operations Porcupine is given at once. Its memory
// grows with the square of that.
const windowSize = 64

// The ways to run out of budget.
var (
	ErrTime   = errors.New("the search for a linearization ran out of time")
	ErrMemory = errors.New("too many operations with unknown outcomes to keep in memory")
)

// Budget is what the streams of one history may still spend between them.
type Budget struct {
	Time time.Duration // inside Porcupine
	Ops  int           // kept in memory at once
}

// DefaultBudget allows two minutes and about 200 MB.
func DefaultBudget() *Budget { return &Budget{Time: 2 * time.Minute, Ops: 2_000_000} }

// Stream checks the operations on one key as they complete.
//
// Sales that leave consecutive stocks are a window: once Porcupine accepts it,
// two of them stand for it all. A gap between windows waits for a slow client's
// answer, or at the end for an operation whose outcome is unknown.
type Stream struct {
	model  Model[int64, Op]
	budget *Budget
	window int

	stock      int64
	stockKnown bool
	open       map[int64]Op // by the line of the call
	taken      []Op
	unknown    []Op
	empty      *Op // the first to return: once it fits, so do all the later ones
	final      *Op
	compactAt  int

	failed *Window
	err    error
}

// NewStream starts a key. Without Setup, any first stock will do.
func NewStream(model Model[int64, Op], budget *Budget) *Stream {
	return &Stream{model: model, budget: budget, window: windowSize, open: map[int64]Op{}}
}

// Setup gives the stock before any operation.
func (s *Stream) Setup(stock int64) { s.stock, s.stockKnown = stock, true }

// Invoke begins an operation. Until it completes, its outcome is Unknown.
func (s *Stream) Invoke(client string, call Moment) {
	s.open[call.Line] = Op{Client: client, Kind: Unknown, Call: call, Return: Moment{Time: math.MaxInt64}}
}

// Fail ends an operation that changed nothing and learned nothing.
func (s *Stream) Fail(call Moment) { delete(s.open, call.Line) }

// Complete ends an operation as Took (with the stock left), Empty or Unknown.
func (s *Stream) Complete(call, ret Moment, kind Kind, left int64) {
	op := s.open[call.Line]
	delete(s.open, call.Line)
	if s.stopped() {
		return
	}
	if kind == Unknown {
		s.unknown = append(s.unknown, op)
		s.spend(1)
		return
	}
	op.Kind, op.Return = kind, ret
	s.final = nil // it was not the last read after all
	if kind == Empty {
		s.empty = cmp.Or(s.empty, &op)
		return
	}
	op.Left, op.From, op.To = left, left+1, left
	s.taken = append(s.taken, op)
	s.spend(1)
	if len(s.taken) >= max(s.compactAt, s.window) {
		s.compact(ret.Time)
	}
}

// Final gives the stock that was read after the run.
func (s *Stream) Final(client string, at Moment, stock int64) {
	s.final = &Op{Client: client, Kind: Final, Call: at, Return: at, Left: stock, From: stock, To: stock}
}

// Finish returns a window that has no linearization, or nil if the key's whole
// history has one. An error means that the budget ran out first.
func (s *Stream) Finish() (*Window, error) {
	if !s.stopped() {
		slices.SortFunc(s.taken, byStock)
		ops := s.taken
		for _, read := range []*Op{s.empty, s.final} {
			if read != nil {
				ops = append(ops, *read)
			}
		}
		s.verifyFromStart(ops)
	}
	if s.failed != nil {
		return s.failed, nil
	}
	return nil, s.err
}

func (s *Stream) stopped() bool { return s.failed != nil || s.err != nil }

func (s *Stream) spend(ops int) {
	if s.budget.Ops -= ops; s.budget.Ops < 0 && ops > 0 {
		s.err = ErrMemory
	}
}

func byStock(a, b Op) int {
	return cmp.Or(cmp.Compare(b.From, a.From), cmp.Compare(a.Return.Line, b.Return.Line))
}

// compact checks and folds each run of consecutive sales. The newest are left
// as they are, so that a witness can name both sellers of one item.
func (s *Stream) compact(now time.Duration) {
	slices.SortFunc(s.taken, byStock)
	old := len(s.taken) - s.window/4
	// An operation not yet invoked may still precede one that returned just now.
	for old > 0 && s.taken[old-1].Return.Time >= now {
		old--
	}
	var kept []Op
	gaps := 0
	for rest := s.taken[:old]; len(rest) > 0 && !s.stopped(); {
		n := 1
		for n < len(rest) && rest[n].From >= rest[n-1].To {
			n++
		}
		kept = append(kept, s.verify(rest[0].From, rest[:n])...)
		if rest = rest[n:]; len(rest) > 0 {
			gaps++
		}
	}
	if !s.stopped() && gaps > len(s.unknown)+len(s.open) {
		s.verifyFromStart(kept) // nothing can fill them all, so don't hoard them
	}
	s.spend(len(kept) - old)
	s.taken = append(s.taken[:copy(s.taken, kept)], s.taken[old:]...)
	s.compactAt = 2 * len(s.taken)
}

// verifyFromStart fills the gaps between ops with the operations whose outcome
// is unknown, and checks the whole. Those differ only in when they were called,
// so the earliest for the first gap is as good as any choice, and Porcupine is
// spared trying every subset.
func (s *Stream) verifyFromStart(ops []Op) {
	if len(ops) == 0 {
		return
	}
	spare := slices.AppendSeq(slices.Clone(s.unknown), maps.Values(s.open))
	slices.SortFunc(spare, func(a, b Op) int { return cmp.Compare(a.Call.Line, b.Call.Line) })
	first := ops[0].From
	if s.stockKnown {
		first = s.stock
	}
	filled := make([]Op, 0, len(ops))
	stock := first
	for _, op := range ops {
		for ; stock > max(op.From, 0) && len(spare) > 0; stock, spare = stock-1, spare[1:] {
			spare[0].From, spare[0].To, spare[0].Left = stock, stock-1, stock-1
			filled = append(filled, spare[0])
		}
		filled, stock = append(filled, op), op.To
	}
	s.verify(first, filled)
}

// verify has Porcupine check ops, a window at a time, and returns the one or
// two that stand for them all.
func (s *Stream) verify(stock int64, ops []Op) (folded []Op) {
	for chunk := range slices.Chunk(ops, s.window) {
		w := &Window{Model: s.model, Stock: stock, Ops: slices.Concat(folded, chunk)}
		result, began := porcupine.Unknown, time.Now()
		if s.budget.Time > 0 {
			result = w.check(s.budget.Time)
		}
		s.budget.Time -= time.Since(began)
		switch result {
		case porcupine.Illegal:
			s.failed = w
			return nil
		case porcupine.Unknown:
			s.err = ErrTime
			return nil
		}
		folded = fold(w.Ops)
	}
	return folded
}

// fold keeps what a legal window demands of the rest of the history: whatever
// precedes it was called before its first return, and whatever follows returns
// after its last call.
func fold(ops []Op) []Op {
	firstReturn, lastCall := 0, 0
	for i, op := range ops {
		if op.Return.Time < ops[firstReturn].Return.Time {
			firstReturn = i
		}
		if op.Call.Time >= ops[lastCall].Call.Time {
			lastCall = i
		}
	}
	folded := []Op{ops[min(firstReturn, lastCall)]}
	if firstReturn != lastCall {
		second := ops[max(firstReturn, lastCall)]
		folded[0].To = second.From
		folded = append(folded, second)
	}
	folded[0].From, folded[len(folded)-1].To = ops[0].From, ops[len(ops)-1].To
	return folded
}
