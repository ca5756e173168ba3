package models

import (
	"cmp"
	"errors"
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
// answer. Once none can come, an operation whose outcome is unknown must fill it.
type Stream struct {
	model  Model[int64, Op]
	budget *Budget
	window int

	stock      int64
	stockKnown bool
	open       map[int64]spare // by the line of the call
	taken      []Op
	unknown    []spare
	empty      *Op // the first to return: once it fits, so do all the later ones
	final      *Op
	lowest     Op // the sale that left least, never folded; it has no Return until there is one
	compactAt  int

	failed *Window
	err    error
}

// NewStream starts a key. Without Setup, any first stock will do.
func NewStream(model Model[int64, Op], budget *Budget) *Stream {
	return &Stream{model: model, budget: budget, window: windowSize, open: map[int64]spare{}}
}

// Setup gives the stock before any operation.
func (s *Stream) Setup(stock int64) { s.stock, s.stockKnown = stock, true }

// Invoke begins an operation. Until it completes, its outcome is Unknown.
func (s *Stream) Invoke(client string, call Moment) {
	s.open[call.Line] = spare{client, call, 1}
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
	switch kind {
	case Unknown:
		s.unknown = append(s.unknown, op)
	case Empty:
		s.final = nil // it was not the last read after all
		if s.empty == nil {
			s.empty = &Op{Client: op.client, Kind: Empty, Call: call, Return: ret}
		}
		return
	default:
		s.final = nil
		sale := Op{Client: op.client, Kind: kind, Call: call, Return: ret, Left: left, From: left + 1, To: left}
		if s.lowest.Return.Line == 0 || left < s.lowest.Left {
			s.lowest = sale
		}
		s.taken = append(s.taken, sale)
	}
	if s.spend(1); s.kept() >= max(s.compactAt, s.window) {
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
		s.verifyFromStart(append(s.taken, s.reads()...), s.spares())
	}
	// A fold that ends in an unknown outcome never returns, so the final read
	// could slip in before it, and so before the sales that it stands for.
	if f, sale := s.final, s.lowest; !s.stopped() && f != nil && sale.Return.Line > 0 && f.Left > sale.Left && f.Call.Time > sale.Return.Time {
		s.verify(sale.From, []Op{sale, *f})
	}
	if s.failed != nil {
		return s.failed, nil
	}
	return nil, s.err
}

func (s *Stream) stopped() bool { return s.failed != nil || s.err != nil }

func (s *Stream) kept() int { return len(s.taken) + len(s.unknown) }

func (s *Stream) reads() (ops []Op) {
	for _, read := range []*Op{s.empty, s.final} {
		if read != nil {
			ops = append(ops, *read)
		}
	}
	return ops
}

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
	slices.SortFunc(s.unknown, byCall)
	before, old := s.kept(), max(len(s.taken)-s.window/4, 0)
	// An operation not yet invoked may still precede one that returned just now.
	for old > 0 && s.taken[old-1].Return.Time >= now {
		old--
	}
	var kept []Op
	var gaps int64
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
	if !s.stopped() && gaps > total(s.unknown)+int64(len(s.open)) {
		s.verifyFromStart(kept, s.spares()) // nothing can fill them all, so don't hoard them
	}
	if !s.stopped() && gaps > 0 {
		kept = s.settle(kept, now)
	}
	s.taken = slices.Replace(s.taken, 0, old, kept...)
	s.mergeUnknown()
	s.spend(s.kept() - before)
	s.compactAt = 2*s.kept() + len(s.open)
}

// settle fills for good the gaps that no answer can fill any more: those before
// a sale that returned before every open operation was called.
func (s *Stream) settle(ops []Op, now time.Duration) []Op {
	horizon := now
	for _, op := range s.open {
		horizon = min(horizon, op.call.Time)
	}
	n := len(ops)
	for n > 0 && ops[n-1].Return.Time >= horizon {
		n--
	}
	var folded []Op
	folded, s.unknown = s.verifyFromStart(ops[:n], s.unknown)
	return append(folded, ops[n:]...)
}

// verifyFromStart fills the gaps between ops with spares, checks the whole, and
// returns it folded, with the spares that are left. Spares differ only in when
// they were called, so the earliest for the first gap is as good as any choice,
// and Porcupine is spared trying every subset.
func (s *Stream) verifyFromStart(ops []Op, spares []spare) ([]Op, []spare) {
	if len(ops) == 0 {
		return nil, spares
	}
	first := ops[0].From
	if s.stockKnown {
		first = s.stock
	}
	filled := make([]Op, 0, len(ops))
	stock := first
	for _, op := range ops {
		for stock > max(op.From, 0) && len(spares) > 0 {
			filler := spares[0].take(stock, max(op.From, 0))
			filled, stock = append(filled, filler), filler.To
			if spares[0].n == 0 {
				spares = spares[1:]
			}
		}
		filled, stock = append(filled, op), op.To
	}
	return s.verify(first, filled), spares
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
