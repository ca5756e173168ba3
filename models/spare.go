package models

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// spare is n operations whose outcome is unknown, under the name and call of the
// first. Each may have taken one item, at any time after its call.
type spare struct {
	client string
	call   Moment
	n      int64
}

func byCall(a, b spare) int { return cmp.Compare(a.call.Line, b.call.Line) }

func total(spares []spare) (n int64) {
	for _, s := range spares {
		n += s.n
	}
	return n
}

// take uses up as many as it can to bring a stock down to the one wanted.
func (s *spare) take(stock, wanted int64) Op {
	n := min(s.n, stock-wanted)
	s.n -= n
	return Op{
		Client: s.client, Kind: Unknown, Call: s.call, Return: Moment{Time: math.MaxInt64},
		Left: stock - 1, From: stock, To: stock - n,
	}
}

// spares lists the unknown and the open operations, in the order of their calls.
func (s *Stream) spares() []spare {
	spares := slices.AppendSeq(slices.Clone(s.unknown), maps.Values(s.open))
	slices.SortFunc(spares, byCall)
	return spares
}

// mergeUnknown counts as one spare those between whose calls nothing returned,
// since no order of the operations can tell them apart.
func (s *Stream) mergeUnknown() {
	if len(s.unknown) < 2 {
		return
	}
	var returns []time.Duration
	for _, op := range append(s.reads(), s.taken...) {
		returns = append(returns, op.Return.Time)
	}
	slices.Sort(returns)
	merged, previous := s.unknown[:0], -1
	for _, next := range s.unknown {
		returned, _ := slices.BinarySearch(returns, next.call.Time)
		if returned == previous {
			merged[len(merged)-1].n += next.n
		} else {
			merged, previous = append(merged, next), returned
		}
	}
	s.unknown = merged
}
