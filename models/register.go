package models

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// registerStride is how many returns each window of a register adds.
const registerStride = 32

// register grows one legal order, a window at a time. The order so far says
// what the state is at each cut, so no quiet moment is needed.
//
// When a window fails, either the order took a wrong turn or there is none. So
// ever more of it is undone, until a new one is found, or the stretch proves
// illegal whatever came before it.
type register struct {
	ops     []Access
	initial int32
	budget  *Budget
	stride  int

	returns []int               // the answered accesses, by Return
	crashed map[int32][]*alike  // the others, by To
	groups  map[[2]int32]*alike // the same, by From and To

	horizon  int   // how many of returns the window reaches
	called   int   // how many of ops were called by then
	running  []int // called by then, and answered later
	unplaced []int // called by then, answered, and not in order
	order    []int
}

// alike are unanswered accesses with one From and To. They are used oldest first.
type alike struct {
	from int32
	ops  []int
	used int
}

// CheckRegister takes accesses in the order of their calls. It returns the index
// of one that can have no place, or -1. An error means that the budget ran out.
func CheckRegister(initial int32, ops []Access, budget *Budget) (misfit int, err error) {
	return checkRegister(initial, ops, budget, registerStride)
}

// unwritten returns an access that found a value which nothing had yet tried to
// write, or -1. That needs no search, however many accesses overlap.
func unwritten(initial int32, ops []Access) int {
	since := map[int32]int64{initial: 0, Any: 0}
	for _, op := range ops {
		if _, known := since[op.To]; !known && op.From != op.To {
			since[op.To] = op.Call
		}
	}
	return slices.IndexFunc(ops, func(op Access) bool {
		first, known := since[op.From]
		return op.Return != Never && (!known || first > op.Return)
	})
}

func checkRegister(initial int32, ops []Access, budget *Budget, stride int) (misfit int, err error) {
	if misfit = unwritten(initial, ops); misfit >= 0 {
		return misfit, nil
	}
	r := &register{ops: ops, initial: initial, budget: budget, stride: stride, crashed: map[int32][]*alike{}, groups: map[[2]int32]*alike{}}
	for i, op := range ops {
		if op.Return != Never {
			r.returns = append(r.returns, i)
		}
	}
	slices.SortFunc(r.returns, r.byReturn)
	for r.horizon < len(r.returns) {
		r.advance()
		if misfit, err = r.extend(); misfit >= 0 || err != nil {
			return misfit, err
		}
	}
	return -1, nil
}

func (r *register) byReturn(a, b int) int {
	return cmp.Or(cmp.Compare(r.ops[a].Return, r.ops[b].Return), cmp.Compare(a, b))
}

func (r *register) now() int64 { return r.ops[r.returns[r.horizon-1]].Return }

func (r *register) advance() {
	r.horizon = min(r.horizon+max(r.stride, len(r.running)), len(r.returns))
	for ; r.called < len(r.ops) && r.ops[r.called].Call < r.now(); r.called++ {
		if op := r.ops[r.called]; op.Return != Never {
			r.running, r.unplaced = append(r.running, r.called), append(r.unplaced, r.called)
		} else if op.From != op.To {
			group := r.groupOf(op)
			group.ops = append(group.ops, r.called)
		}
	}
	r.running = slices.DeleteFunc(r.running, func(i int) bool { return r.ops[i].Return <= r.now() })
}

func (r *register) groupOf(op Access) *alike {
	key := [2]int32{op.From, op.To}
	group := r.groups[key]
	if group == nil {
		group = &alike{from: op.From}
		r.groups[key], r.crashed[op.To] = group, append(r.crashed[op.To], group)
	}
	return group
}

// extend takes the order up to the horizon, or returns the access that stops it.
func (r *register) extend() (misfit int, err error) {
	// With many clients the full search is vast, and the obvious order usually does.
	quick := r.continuation(0)
	quick.hasty = true
	if quick.run() == nil && quick.misfit < 0 {
		r.commit(quick.found())
		return -1, nil
	}
	for back := r.stride; ; back *= 2 {
		s := r.continuation(0)
		if err = s.run(); s.misfit >= 0 {
			if misfit = r.refute(2*back, reusable); misfit >= 0 {
				return misfit, nil
			}
		}
		// Unanswered accesses are spent sparingly: a later read may need them.
		for err == nil && s.misfit >= 0 && s.wantedMore {
			s = r.continuation(max(1, 2*s.allowance))
			err = s.run()
		}
		switch {
		case err == nil && s.misfit < 0:
			r.commit(s.found())
			return -1, nil
		case err == nil && len(r.order) == 0:
			return s.misfit, nil
		case errors.Is(err, ErrTime):
			return -1, err
		}
		if misfit = r.refute(2*back, math.MaxInt32); misfit >= 0 {
			return misfit, nil
		}
		if err != nil {
			return -1, err
		}
		r.undo(back)
	}
}

// continuation is the search for what follows the order so far.
func (r *register) continuation(allowance int) *search {
	value := r.initial
	if len(r.order) > 0 {
		value = r.ops[r.order[len(r.order)-1]].To
	}
	s := &search{register: r, value: value, allowance: allowance}
	s.choose(r.unplaced, func(group *alike) []int { return group.ops[group.used:] })
	return s
}

// refute assumes nothing of what came before the last n returns, so a misfit
// among them is one in the whole history. A search that runs out finds none.
func (r *register) refute(n, allowance int) (misfit int) {
	s := &search{register: r, value: r.initial, allowance: allowance}
	first := max(0, r.horizon-n)
	if first > 0 {
		s.value, s.start = Any, r.ops[r.returns[first-1]].Return
	}
	s.choose(slices.Concat(r.returns[first:r.horizon], r.running), func(group *alike) []int { return group.ops })
	if s.run() != nil {
		return -1
	}
	return s.misfit
}

// commit keeps the start of what a search found. The rest was chosen with too
// little sight of what follows, and is searched again with the next window.
func (r *register) commit(found []int) {
	kept := map[int]bool{}
	for _, i := range found[:max(0, len(found)-r.stride/4-2*len(r.running))] {
		r.order, kept[i] = append(r.order, i), true
		if r.ops[i].Return == Never {
			r.groupOf(r.ops[i]).used++
		}
	}
	r.unplaced = slices.DeleteFunc(r.unplaced, func(i int) bool { return kept[i] })
}

func (r *register) undo(n int) {
	keep := max(0, len(r.order)-n)
	for _, i := range r.order[keep:] {
		if r.ops[i].Return == Never {
			r.groupOf(r.ops[i]).used--
		} else {
			r.unplaced = append(r.unplaced, i)
		}
	}
	r.order = r.order[:keep]
}

// sources visits the groups of unanswered accesses, called before a place, that
// can lead to one of the wanted values, alone or one after another.
func (r *register) sources(wanted []int32, before int64, visit func(*alike)) {
	seen := map[int32]bool{}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		if seen[wanted[0]] {
			continue
		}
		seen[wanted[0]] = true
		for _, group := range r.crashed[wanted[0]] {
			if r.ops[group.ops[0]].Call < before {
				visit(group)
				wanted = append(wanted, group.from)
			}
		}
	}
}
