// Package jepsen reads Jepsen's histories, in EDN or JSON, and says whether they
// are linearizable by Knossos's rules.
package jepsen

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/models"
)

// model gives operations their meaning.
type model struct {
	functions []function
	initial   func(h *file, text string) (id, error)
	// interpret sets the key, from and to of every operation.
	interpret func(h *file) error
	// check returns a witness if one key's operations have no order.
	check func(h *file, initial id, ops []*operation, budget *models.Budget) (*checker.Witness, error)
}

var modelNamed = map[string]model{
	"mutex":        {[]function{acquire, release}, initialMutex, interpretMutex, checkMutex},
	"cas-register": {[]function{read, write, cas}, initialRegister, interpretRegister, checkRegister},
}

// Models returns the names of the models.
func Models() []string { return slices.Sorted(maps.Keys(modelNamed)) }

// Check judges a history against one of Models, which starts from initial unless
// that is empty. A search that outruns the budget is inconclusive. An error in
// the file names its line.
func Check(in io.Reader, modelName, initial string, budget *models.Budget) (*checker.Report, error) {
	m, known := modelNamed[modelName]
	if !known {
		return nil, fmt.Errorf("unknown model %q", modelName)
	}
	h := &file{values: newValues(), functions: m.functions, open: map[id]*operation{}}
	start, err := m.initial(h, initial)
	if err != nil {
		return nil, fmt.Errorf("the initial value %q: %w", initial, err)
	}
	if err := h.load(in); err != nil {
		return nil, err
	}
	if err := m.interpret(h); err != nil {
		return nil, err
	}
	report := &checker.Report{
		Events:     h.events,
		Properties: map[checker.Property]checker.Result{checker.Linearizable: m.judge(h, start, budget)},
	}
	if h.cut != "" {
		report.Notes = []string{h.cut}
	}
	return report, nil
}

func (m model) judge(h *file, initial id, budget *models.Budget) checker.Result {
	keys := h.byKey()
	var overBudget error
	for _, ops := range keys {
		witness, err := m.check(h, initial, ops, budget)
		if witness != nil {
			return checker.Result{Verdict: checker.Refuted, Witness: witness}
		}
		overBudget = cmp.Or(overBudget, err)
	}
	if overBudget != nil {
		return checker.Result{Verdict: checker.Inconclusive, Reason: overBudget.Error()}
	}
	var counts [failed + 1]int
	for _, op := range h.ops {
		counts[op.outcome]++
	}
	coverage := fmt.Sprintf("one order explains every operation: %d ok, %d failed and %d of unknown outcome",
		counts[succeeded], counts[failed], counts[unknown])
	if len(keys) > 1 {
		coverage += fmt.Sprintf(", on %d keys", len(keys))
	}
	return checker.Result{Verdict: checker.Upheld, Coverage: coverage}
}

// accesses returns the operations that bear on the verdict, in both forms.
func accesses(ops []*operation) ([]*operation, []models.Access) {
	kept, list := make([]*operation, 0, len(ops)), make([]models.Access, 0, len(ops))
	for _, op := range ops {
		if op.outcome != failed && (op.f != read || op.from != none) {
			kept, list = append(kept, op), append(list, op.access())
		}
	}
	return kept, list
}

// witness cites a misfit and the operations around it. describe says what one sets out to do.
func (h *file) witness(summary string, describe func(*operation) string, misfit *operation, others ...*operation) *checker.Witness {
	w := &checker.Witness{Summary: summary, From: misfit.call.time, To: misfit.ret.time}
	if misfit.key != none {
		w.Key = h.text(misfit.key)
		w.Summary = "on key " + h.brief(misfit.key) + ", " + summary
	}
	cited := map[int64]checker.Cited{}
	cite := func(at moment, op *operation, text string) {
		cited[at.place] = checker.Cited{Line: at.line, Time: at.time, Text: h.who(op.process) + text}
	}
	for _, op := range append(others, misfit) {
		if name := h.text(op.process); !slices.Contains(w.Clients, name) {
			w.Clients = append(w.Clients, name)
		}
		asks := " asks to " + describe(op)
		switch {
		case op.outcome == unknown:
			asks += ", and never learns whether it did"
		case op.outcome == failed:
			cite(op.ret, op, "'s "+functionNames[op.f]+" fails"+h.cause(op)+", so it counts as not having happened")
		case op.f == read:
			cite(op.ret, op, " reads "+h.brief(op.to))
		default:
			cite(op.ret, op, "'s "+functionNames[op.f]+" succeeds")
		}
		cite(op.call, op, asks)
	}
	for _, place := range slices.Sorted(maps.Keys(cited)) {
		w.Events = append(w.Events, cited[place])
	}
	return w
}

func (h *file) cause(op *operation) string {
	if op.why == none {
		return ""
	}
	return " with " + h.brief(op.why)
}
