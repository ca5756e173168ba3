package jepsen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/models"
)

func initialRegister(h *file, text string) (id, error) { return h.parse(cmp.Or(text, "nil")) }

func interpretRegister(h *file) error {
	keyed, err := h.independent()
	if err != nil {
		return err
	}
	for _, op := range h.ops {
		v := cmp.Or(op.result, op.value)
		if op.f == read {
			v = op.result
		}
		if keyed {
			if v, err = h.untuple(op, v); err != nil {
				return err
			}
		}
		var isPair bool
		switch op.f {
		case read:
			op.from, op.to = v, v
		case write:
			op.from, op.to = models.Any, v
		default:
			if op.from, op.to, isPair = h.pair(v); !isPair {
				return atLine(op.call.line, fmt.Errorf("a :cas needs the :value [old new], not %s", h.brief(v)))
			}
		}
	}
	return nil
}

// independent tells [key value] tuples from a register that holds pairs.
func (h *file) independent() (bool, error) {
	allPairs, shown := true, false
	var doubt *operation
	for _, op := range h.ops {
		first, second, isPair := h.pair(op.value)
		_, _, firstIsPair := h.pair(first)
		_, _, secondIsPair := h.pair(second)
		switch {
		case op.f == read && isPair && second == none:
			return true, nil
		case op.f == read && isPair:
			doubt = cmp.Or(doubt, op)
		case op.f == read && op.value == none:
			_, _, readPair := h.pair(op.result)
			allPairs = allPairs && (readPair || op.result == none)
		case op.f == cas:
			allPairs, shown = allPairs && secondIsPair, shown || !firstIsPair
		default:
			allPairs = allPairs && isPair
		}
	}
	if allPairs && !shown && doubt != nil {
		return false, atLine(doubt.call.line, errors.New("the :value may be a pair or a [key value] tuple: "+
			"invoke reads with nil for the one, or with [key nil] for the other"))
	}
	return allPairs && shown && !slices.ContainsFunc(h.ops, func(op *operation) bool { return op.value == none }), nil
}

// untuple sets an operation's key, and returns what v holds beside it.
func (h *file) untuple(op *operation, v id) (id, error) {
	var isPair bool
	if op.key, _, isPair = h.pair(op.value); !isPair {
		return none, atLine(op.call.line, fmt.Errorf("the :value %s is no [key value] tuple, as the others are", h.brief(op.value)))
	}
	key, inner, isPair := h.pair(v)
	if v != none && (!isPair || key != op.key) {
		return none, atLine(op.ret.line, fmt.Errorf("the :value %s is no tuple with the key %s that was invoked", h.brief(v), h.brief(op.key)))
	}
	return inner, nil
}

func checkRegister(h *file, initial id, ops []*operation, budget *models.Budget) (*checker.Witness, error) {
	kept, list := accesses(ops)
	i, err := models.CheckRegister(initial, list, budget)
	if i < 0 {
		return nil, err
	}
	misfit := kept[i]
	supplies := func(op *operation) bool {
		return op != misfit && op.f != read && op.to == misfit.from && op.from != op.to && op.call.place < misfit.ret.place
	}
	wanted := h.brief(misfit.from)
	summary := fmt.Sprintf("%s's %s found %s (line %d), but ", h.who(misfit.process), functionNames[misfit.f], wanted, misfit.ret.line)
	sources := latest(kept, 1, supplies)
	if len(sources) > 0 || initial == misfit.from {
		summary += "no order of the operations up to there leaves " + wanted + " in the register at that time"
	} else {
		summary += fmt.Sprintf("the register starts at %s and nothing had written %s", h.brief(initial), wanted)
		if sources = latest(ops, 1, supplies); len(sources) > 0 {
			summary += fmt.Sprintf(": the %s that would have done so failed (line %d)", functionNames[sources[0].f], sources[0].ret.line)
		} else if initial == none && !writtenBefore(kept, misfit) {
			summary += "; if it starts at " + wanted + ", say so with --initial"
		}
	}
	before := latest(kept, 1, func(op *operation) bool { return op.outcome == succeeded && op.ret.place < misfit.call.place })
	during := latest(kept, 2, func(op *operation) bool {
		return op != misfit && op.outcome == succeeded && op.call.place < misfit.ret.place && op.ret.place > misfit.call.place
	})
	return h.witness(summary, h.describeAccess, misfit, slices.Concat(sources, before, during)...), nil
}

// writtenBefore reports whether the first value was surely gone when an operation began.
func writtenBefore(ops []*operation, later *operation) bool {
	return slices.ContainsFunc(ops, func(op *operation) bool {
		return op.f != read && op.outcome == succeeded && op.ret.place < later.call.place
	})
}

func (h *file) describeAccess(op *operation) string {
	switch op.f {
	case read:
		return "read"
	case write:
		return "write " + h.brief(op.to)
	}
	return "change " + h.brief(op.from) + " to " + h.brief(op.to)
}
