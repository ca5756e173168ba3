package models

import (
	"errors"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// ErrStates is the way in which a register's search runs out of memory.
var ErrStates = errors.New("too many operations overlap, or have unknown outcomes, to search their orders within the memory budget")

// reusable is the allowance that lets each unanswered access happen any number
// of times. That can only refute, but it spares Porcupine their subsets.
const reusable = -1

// search is one window of a register, as Porcupine sees it. Its model refuses
// the steps that another step is always as good as, which keeps the search narrow.
type search struct {
	*register
	value     int32 // at the start, or Any if that is unknown
	start     int64 // while the value is unknown, what was called before this may be over already
	allowance int   // how many unanswered accesses may happen
	hasty     bool  // try only what serves the access that is due; failing then proves nothing

	window []int              // indexes into ops, by Return; a slot is an index into this
	needed int                // how many of them return by the horizon
	twins  map[[2]int32][]int // slots, by From and To

	// Porcupine searches depth first, so these describe the order that it is trying.
	path    []int // slots
	depthOf []int // by slot

	reached    int // the most that were ever placed of the needed ones, without a gap
	length     int // of the path that placed them all
	room       int // for further states
	wantedMore bool
	misfit     int
}

// searchState follows from the value and the set of placed accesses, but for unseen.
type searchState struct {
	value, depth, spent int32
	due                 int32 // the first slot that is not placed
	unseen              bool  // an unanswered access left the value, and nothing has read it
}

// choose fills the window with the answered accesses, and the spare ones that could serve them.
func (s *search) choose(answered []int, spare func(*alike) []int) {
	s.window = slices.Clone(answered)
	var wanted []int32
	for _, i := range answered {
		if s.ops[i].Return <= s.now() {
			s.needed++
		}
		if s.ops[i].From != Any {
			wanted = append(wanted, s.ops[i].From)
		}
	}
	// No group is of use twice on the way to one value.
	most := min(s.allowance, len(wanted))
	if s.allowance != reusable {
		s.sources(wanted, s.now(), func(group *alike) {
			ops := spare(group)
			s.window = append(s.window, ops[:min(len(ops), most)]...)
			s.wantedMore = s.wantedMore || len(ops) > most && most < len(wanted)
		})
	}
	slices.SortFunc(s.window, s.byReturn)
}

// run sets misfit, to -1 if the window has an order or the budget ran out.
func (s *search) run() error {
	s.misfit, s.room = -1, s.budget.Ops
	s.path, s.depthOf = make([]int, len(s.window)), make([]int, len(s.window))
	s.twins = map[[2]int32][]int{}
	ops := make([]porcupine.Operation, len(s.window))
	for slot, i := range s.window {
		op := s.ops[i]
		ops[slot] = porcupine.Operation{Input: slot, Call: op.Call, Return: op.Return}
		s.twins[[2]int32{op.From, op.To}] = append(s.twins[[2]int32{op.From, op.To}], slot)
	}
	if s.budget.Time <= 0 {
		return ErrTime
	}
	began := time.Now()
	model := Model[searchState, int]{Step: s.step}.porcupine(searchState{value: s.value})
	result := porcupine.CheckOperationsTimeout(model, ops, s.budget.Time)
	s.budget.Time -= time.Since(began)
	switch {
	case result == porcupine.Unknown:
		return ErrTime
	case result == porcupine.Ok:
		return nil
	case s.room < 0:
		return ErrStates
	}
	s.misfit = s.window[s.reached]
	return nil
}

func (s *search) found() []int {
	order := make([]int, s.length)
	for depth := range order {
		order[depth] = s.window[s.path[depth]]
	}
	return order
}

func (s *search) step(at searchState, slot int) (searchState, bool) {
	if int(at.due) == s.needed {
		return at, true // the rest can wait until after the horizon
	}
	op := s.ops[s.window[slot]]
	if s.room < 0 || !s.fits(at, op) || s.hasty && !s.serves(at, slot, op) || s.needless(at, slot, op) {
		return at, false
	}
	next := searchState{value: op.To, depth: at.depth + 1, spent: at.spent, due: at.due, unseen: op.Return == Never}
	if at.value == Any && op.Call < s.start {
		next.value = Any
	}
	if next.unseen {
		if next.spent++; int(next.spent) > s.allowance {
			s.wantedMore = true
			return at, false
		}
	}
	s.room -= 1 + len(s.window)/512 // Porcupine keeps a bit for each slot with each state
	s.path[at.depth], s.depthOf[slot] = slot, int(at.depth)
	for int(next.due) < s.needed && s.placed(next, int(next.due)) {
		next.due++
	}
	s.reached, s.length = max(s.reached, int(next.due)), int(next.depth)
	return next, true
}

func (s *search) placed(at searchState, slot int) bool {
	return s.depthOf[slot] < int(at.depth) && s.path[s.depthOf[slot]] == slot
}

// deadline is the place before which the next access must have been called.
func (s *search) deadline(at searchState) int64 { return s.ops[s.window[at.due]].Return }

func (s *search) fits(at searchState, op Access) bool {
	fits := op.From == Any || at.value == Any || op.From == at.value
	if !fits && s.allowance == reusable && len(s.crashed[op.From]) > 0 {
		s.sources([]int32{op.From}, s.deadline(at), func(group *alike) {
			fits = fits || group.from == Any || group.from == at.value
		})
	}
	return fits
}

// serves reports whether a step is the access that is due, makes way for it, or is a read.
func (s *search) serves(at searchState, slot int, op Access) bool {
	due := s.ops[s.window[at.due]]
	return slot == int(at.due) || op.From == op.To || op.To == due.From
}

// needless reports whether some order does without this step, if any order exists.
func (s *search) needless(at searchState, slot int, op Access) bool {
	switch {
	case at.unseen && op.From == Any:
		return true // the unanswered access need not have happened
	case op.Return == Never && (at.value == Any || at.value == op.To):
		return true
	case (op.From != at.value || op.To != at.value) && s.mostUrgent(at, at.value, at.value) >= 0:
		return true // a read that fits now loses nothing by going first
	}
	twin := s.mostUrgent(at, op.From, op.To)
	return twin >= 0 && twin < slot
}

// mostUrgent returns the first to return of the like accesses that could go next, or -1.
func (s *search) mostUrgent(at searchState, from, to int32) (slot int) {
	before := s.deadline(at)
	if at.value == Any {
		before = s.start // only these leave the value unknown, so a later one is not their like
	}
	twins := s.twins[[2]int32{from, to}]
	first, _ := slices.BinarySearch(twins, int(at.due))
	for _, slot := range twins[first:] {
		if s.ops[s.window[slot]].Call < before && !s.placed(at, slot) {
			return slot
		}
	}
	return -1
}
