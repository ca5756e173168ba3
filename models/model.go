// Package models checks that whole purchases and job runs are linearizable.
//
// Both count a stock down (a job has a stock of one), and each confirmed
// operation says what stock it found. So the state is known at every operation,
// and Porcupine can be fed small windows however long the history is.
package models

import (
	"io"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// Model is a sequential specification with states S and operations O.
type Model[S comparable, O any] struct {
	Step          func(state S, op O) (next S, legal bool)
	DescribeOp    func(op O) string
	DescribeState func(state S) string
}

// porcupine is the one place where the types are given up.
func (m Model[S, O]) porcupine(initial S) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return initial },
		Step: func(state, input, _ any) (bool, any) {
			next, legal := m.Step(state.(S), input.(O))
			return legal, next
		},
		DescribeOperation: func(input, _ any) string { return m.DescribeOp(input.(O)) },
		DescribeState:     func(state any) string { return m.DescribeState(state.(S)) },
	}
}

// Window is a few operations that follow one another from a known stock.
type Window struct {
	Model Model[int64, Op]
	Stock int64
	Ops   []Op // in the only order that their results allow
}

func (w *Window) check(timeout time.Duration) porcupine.CheckResult {
	return porcupine.CheckOperationsTimeout(w.Model.porcupine(w.Stock), w.operations(), timeout)
}

// Visualize writes Porcupine's own view of the window, as an HTML page.
func (w *Window) Visualize(out io.Writer) error {
	model, ops := w.Model.porcupine(w.Stock), w.operations()
	rows := map[string]int{}
	for i, op := range w.Ops {
		if _, ok := rows[op.Client]; !ok {
			rows[op.Client] = len(rows)
		}
		ops[i].ClientId = rows[op.Client]
	}
	_, info := porcupine.CheckOperationsVerbose(model, ops, DefaultBudget().Time)
	// Porcupine lists them in map order, and one history must always give one page.
	for _, orders := range info.PartialLinearizations() {
		slices.SortFunc(orders, slices.Compare)
	}
	return porcupine.Visualize(model, info, out)
}

func (w *Window) operations() []porcupine.Operation {
	ops := make([]porcupine.Operation, len(w.Ops))
	for i, op := range w.Ops {
		ops[i] = porcupine.Operation{Input: op, Call: int64(op.Call.Time), Return: int64(op.Return.Time)}
	}
	return ops
}

// Conflict picks out of a window that has no linearization the first operation
// that cannot take its place, and the one that stands in its way. That is nil
// when the window's first operation does not fit the stock.
func (w *Window) Conflict() (misfit, obstacle *Op) {
	var previous, latest *Op
	stock := w.Stock
	for i := range w.Ops {
		op := &w.Ops[i]
		next, legal := w.Model.Step(stock, *op)
		if !legal {
			return op, previous
		}
		if latest != nil && latest.Call.Time > op.Return.Time {
			return op, latest
		}
		if latest == nil || op.Call.Time > latest.Call.Time {
			latest = op
		}
		stock, previous = next, op
	}
	return nil, nil
}
