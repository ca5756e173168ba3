package checker

import (
	"container/list"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
)

// waiters keeps the open acquires, so that a fault need not look through them all.
type waiters struct {
	keys   perKey[waitingLine]
	places map[*grant]*list.Element
	listed []*key // includes every key that has a waiter and no holder
}

type waitingLine struct {
	grants list.List // of *grant, oldest first
	listed bool
}

func (w *waiters) observe(e *event) {
	switch e.phase {
	case askSent:
		if w.places == nil {
			w.places = map[*grant]*list.Element{}
		}
		w.places[e.grant] = w.keys.of(e.key).grants.PushBack(e.grant)
		w.list(e.key)
	case askGranted, askBusy, askUnknown:
		w.keys.of(e.key).grants.Remove(w.places[e.grant])
		delete(w.places, e.grant)
	case releaseSent:
		w.list(e.key)
	case aside:
		if e.F == history.Exit {
			for _, g := range e.owner.grants {
				w.list(g.key)
			}
		}
	}
}

func (w *waiters) list(k *key) {
	if line := w.keys.of(k); !line.listed {
		line.listed, w.listed = true, append(w.listed, k)
	}
}

// atVacantKeys returns the oldest living waiter of each key that has no holder.
func (w *waiters) atVacantKeys() (oldest []*grant) {
	w.listed = slices.DeleteFunc(w.listed, func(k *key) bool {
		line := w.keys.of(k)
		for line.grants.Len() > 0 && line.grants.Front().Value.(*grant).owner.dead {
			line.grants.Remove(line.grants.Front())
		}
		if line.listed = k.holders == 0 && line.grants.Len() > 0; line.listed {
			oldest = append(oldest, line.grants.Front().Value.(*grant))
		}
		return !line.listed
	})
	return oldest
}
