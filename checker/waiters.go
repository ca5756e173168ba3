package checker

import (
	"container/list"
	"slices"

	"github.com/lockpick/lockpick/checker/timeline"
)

// waiters keeps the open acquires, so that a fault need not look through them all.
type waiters struct {
	keys   perKey[waitingLine]
	places map[*timeline.Grant]*list.Element
	listed []*timeline.Key // includes every key that has a waiter and room for it
}

type waitingLine struct {
	grants list.List // the grants that are being asked for, oldest first
	listed bool
}

func (w *waiters) observe(e *timeline.Call) {
	switch e.Phase {
	case timeline.AcquireSent:
		if w.places == nil {
			w.places = map[*timeline.Grant]*list.Element{}
		}
		w.places[e.Grant] = w.keys.of(e.Key).grants.PushBack(e.Grant)
		w.list(e.Key)
	case timeline.Granted, timeline.Busy, timeline.AcquireUnknown:
		w.keys.of(e.Key).grants.Remove(w.places[e.Grant])
		delete(w.places, e.Grant)
	case timeline.ReleaseSent:
		w.list(e.Key)
	}
}

func (w *waiters) list(k *timeline.Key) {
	if line := w.keys.of(k); !line.listed {
		line.listed, w.listed = true, append(w.listed, k)
	}
}

// atVacantKeys returns the oldest living waiter of each key that has room.
func (w *waiters) atVacantKeys() (oldest []*timeline.Grant) {
	w.listed = slices.DeleteFunc(w.listed, func(k *timeline.Key) bool {
		line := w.keys.of(k)
		for line.grants.Len() > 0 && line.grants.Front().Value.(*timeline.Grant).Owner.Dead {
			line.grants.Remove(line.grants.Front())
		}
		if line.listed = k.Vacant() && line.grants.Len() > 0; line.listed {
			oldest = append(oldest, line.grants.Front().Value.(*timeline.Grant))
		}
		return !line.listed
	})
	return oldest
}
