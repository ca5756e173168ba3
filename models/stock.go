package models

import (
	"fmt"
	"time"
)

// Kind says what came of an operation.
type Kind uint8

// The kinds.
const (
	Took    Kind = iota // sold an item, or did the job
	Empty               // found the item sold out, or the job done
	Final               // read the stock after the run
	Unknown             // may have taken one, at any time after its call, or never
)

// Moment is where in a history an operation began or ended.
type Moment struct {
	Line int64
	Time time.Duration
}

// Op is one whole operation on one key.
type Op struct {
	Client       string
	Call, Return Moment
	Kind         Kind
	Left         int64 // the stock that it left or read

	// It takes the stock from From to To. That is by more than one when it also
	// stands for neighbours that were checked already.
	From, To int64
}

func step(stock int64, op Op) (int64, bool) {
	return op.To, stock == op.From && (op.To >= 0 || op.Kind == Final)
}

// Purchases is the model of an inventory: a sale returns the stock left, and
// "sold out" needs a stock of zero.
var Purchases = Model[int64, Op]{
	Step:          step,
	DescribeState: func(stock int64) string { return fmt.Sprintf("%d in stock", stock) },
	DescribeOp: func(op Op) string {
		text := fmt.Sprintf([...]string{
			Took:    "sold one and left %d",
			Empty:   "found it sold out, with %d left",
			Final:   "had %d left at the end",
			Unknown: "may have sold one and left %d",
		}[op.Kind], op.Left)
		if op.From-op.To > 1 {
			text += fmt.Sprintf(" (one of the sales from %d down to %d)", op.From, op.To)
		}
		return text
	},
}

// Runs is the model of a job or a cache entry, whose stock is 1 while the work
// is still to do: doing it needs that, and skipping it needs it done.
var Runs = Model[int64, Op]{
	Step: step,
	DescribeState: func(stock int64) string {
		if stock > 0 {
			return "the work still to do"
		}
		return "the work done"
	},
	DescribeOp: func(op Op) string {
		return [...]string{
			Took:    "did the work",
			Empty:   "found the work done",
			Final:   "was read at the end",
			Unknown: "may have done the work",
		}[op.Kind]
	},
}
