package jepsen

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/models"
)

func initialMutex(_ *file, text string) (id, error) {
	switch text {
	case "", "free", "false":
		return models.Free, nil
	case "held", "true":
		return models.Held, nil
	}
	return none, errors.New("a mutex starts free or held")
}

func interpretMutex(h *file) error {
	_, _, keyed := h.pair(h.ops[0].value)
	for _, op := range h.ops {
		key, rest, isPair := h.pair(op.value)
		if isPair != keyed || rest != none {
			return atLine(op.call.line, fmt.Errorf("the :value %s leaves it unclear which lock is meant: "+
				"invoke every operation with [key nil], or none with a pair", h.brief(op.value)))
		}
		if keyed {
			op.key = key
		}
		if op.from, op.to = models.Free, models.Held; op.f == release {
			op.from, op.to = op.to, op.from
		}
	}
	return nil
}

func checkMutex(h *file, initial id, ops []*operation, _ *models.Budget) (*checker.Witness, error) {
	kept, list := accesses(ops)
	i, before := models.CheckMutex(initial, list)
	if i < 0 {
		return nil, nil
	}
	misfit := kept[i]
	did, opposite, state := "acquired", "release", "held"
	if misfit.f == release {
		did, opposite, state = "released", "acquire", "free"
	}
	describe := func(op *operation) string { return functionNames[op.f] + " the lock" }
	summary := fmt.Sprintf("%s %s the lock (line %d)", h.who(misfit.process), did, misfit.ret.line)
	var cited []*operation
	var previous *operation
	if before < 0 {
		summary += fmt.Sprintf(", but it was %s from the start and no %s can have come first", state, opposite)
	} else {
		previous = kept[before]
		cited = append(cited, previous)
		summary = fmt.Sprintf("%s %s the lock (line %d) and so did %s (line %d), with no %s left to come between them",
			h.who(previous.process), did, previous.ret.line, h.who(misfit.process), misfit.ret.line, opposite)
	}
	if missing := failedOpposite(ops, previous, misfit); missing != nil {
		cited = append(cited, missing)
		summary += h.blameFailure(ops, missing, misfit)
	}
	return h.witness(summary, describe, misfit, cited...), nil
}

// failedOpposite finds the failed operation that would have made room for the
// misfit: the holder's release, or the releaser's acquire.
func failedOpposite(ops []*operation, previous, misfit *operation) *operation {
	var found *operation
	for _, op := range ops {
		switch {
		case op.f == misfit.f || op.call.place > misfit.ret.place:
		case op.f == acquire && op.process == misfit.process:
			found = op
		case op.f == release && found == nil && previous != nil && op.process == previous.process && op.call.place > previous.ret.place:
			found = op
		}
	}
	if found == nil || found.outcome != failed {
		return nil
	}
	return found
}

func (h *file) blameFailure(ops []*operation, missing, misfit *operation) string {
	text := fmt.Sprintf(": %s's %s failed%s (line %d), and so counts as not having happened",
		h.who(missing.process), functionNames[missing.f], h.cause(missing), missing.ret.line)
	if misfit.f == acquire {
		text += fmt.Sprintf(". It had asked to release on line %d, before the second grant, so the two holds need not have overlapped", missing.call.line)
	}
	again := slices.IndexFunc(ops, func(op *operation) bool {
		return op.call.place > missing.call.place && op.f == missing.f && op.why == missing.why && op.why != none
	})
	if again >= 0 {
		text += fmt.Sprintf(". Another fails in the same way on line %d", ops[again].ret.line)
	}
	return text
}
