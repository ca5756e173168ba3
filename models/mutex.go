package models

import (
	"container/heap"
	"math"
)

// Access is an operation that finds the value From and leaves To. Call and
// Return are places in the history, and no two are the same.
type Access struct {
	Call, Return int64
	From, To     int32
}

const (
	// Never is the Return of an access that may happen at any time after its call, or not at all.
	Never = math.MaxInt64
	// Any is the From of a write.
	Any = -1
)

// The values of a mutex: an acquire goes from Free to Held, and a release back.
const (
	Free = 0
	Held = 1
)

// CheckMutex takes accesses in the order of their calls. It returns the index
// of the first that can have no place, and of the like one that went just
// before it. Either is -1 if there is none.
//
// Nothing is placed until it is due. If the mutex is then in the wrong state, the
// pending opposite with the earliest deadline goes first: opposites differ in
// nothing else, so no other choice leaves more room.
func CheckMutex(initial int32, ops []Access) (misfit, previous int) {
	pending := [2]*deadlines{{ops: ops}, {ops: ops}} // by From
	state, previous := initial, -1
	for next := 0; ; {
		from := int32(Free)
		if pending[Held].first() < pending[Free].first() {
			from = Held
		}
		due := pending[from].first()
		switch {
		case next < len(ops) && ops[next].Call < due:
			heap.Push(pending[ops[next].From], next)
			next++
			continue
		case due == Never:
			return -1, -1
		case from != state && pending[state].Len() == 0:
			return pending[from].queue[0], previous
		case from != state:
			heap.Pop(pending[state])
		}
		previous = heap.Pop(pending[from]).(int)
		state = ops[previous].To
	}
}

// deadlines is a heap of indexes into ops, with the first to return on top.
type deadlines struct {
	ops   []Access
	queue []int
}

func (d *deadlines) first() int64 {
	if len(d.queue) == 0 {
		return Never
	}
	return d.ops[d.queue[0]].Return
}

func (d *deadlines) Len() int           { return len(d.queue) }
func (d *deadlines) Less(i, j int) bool { return d.ops[d.queue[i]].Return < d.ops[d.queue[j]].Return }
func (d *deadlines) Swap(i, j int)      { d.queue[i], d.queue[j] = d.queue[j], d.queue[i] }
func (d *deadlines) Push(i any)         { d.queue = append(d.queue, i.(int)) }

func (d *deadlines) Pop() any {
	last := d.queue[len(d.queue)-1]
	d.queue = d.queue[:len(d.queue)-1]
	return last
}
