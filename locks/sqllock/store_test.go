package sqllock

import (
	"testing"

	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
)

func does(t *testing.T, grant locks.Grant, action locks.Action, want locks.Effect, wantErr error) {
	t.Helper()
	got, err := grant.(locks.Storer).Do(t.Context(), action)
	lt.Is(t, err, wantErr)
	if got != want {
		t.Errorf("%+v gave %+v, want %+v", action, got, want)
	}
}

func (r rig) pendingWrite(t *testing.T) {
	lock, l := r.linked(t, RowKind)
	req := waiting(r.key(t, "", 5))
	write, commit := locks.Action{Verb: locks.Write, Key: req.Key, N: 4}, locks.Action{Verb: locks.Commit}

	cut := granted(t, lock, req)
	does(t, cut, write, locks.Effect{N: 4, Version: 1, Pending: true}, nil)
	l.Reset()
	does(t, cut, write, locks.Effect{}, locks.ErrRejected)
	lt.Is(t, cut.Release(t.Context()), locks.ErrLost)
	does(t, cut, commit, locks.Effect{}, locks.ErrLost)

	whole := granted(t, lock, req)
	does(t, whole, write, locks.Effect{N: 4, Version: 1, Pending: true}, nil)
	before := r.record(t, req)
	lt.Is(t, whole.Release(t.Context()), nil)
	does(t, whole, commit, locks.Effect{}, nil)
	does(t, whole, write, locks.Effect{}, locks.ErrRejected)
	if after := r.record(t, req); before.N != 5 || after.N != 4 {
		t.Errorf("the release took the stock from %d to %d, want 5 to 4", before.N, after.N)
	}
}

func (r rig) locklessWrites(t *testing.T) {
	for retries, kind := range []locks.Kind{AtomicKind, OptimisticKind} {
		req := r.key(t, kind.Name, 2)
		grant := granted(t, lt.Open(t, kind, r.cfg), req)
		sale := locks.Action{Verb: locks.Write, Key: req.Key, N: 1, By: -1} // three buyers have all read 2
		does(t, grant, sale, locks.Effect{N: 1, Version: 1}, nil)
		does(t, grant, sale, locks.Effect{N: 0, Version: 2, Base: 1, Retries: int64(retries)}, nil)
		does(t, grant, sale, locks.Effect{}, locks.ErrRejected)
		if got := r.record(t, req); got.N != 0 || got.Version != 2 {
			t.Errorf("%s left %+v", kind.Name, got)
		}
	}
}

func (r rig) locklessEffects(t *testing.T) {
	for _, kind := range []locks.Kind{AtomicKind, OptimisticKind} {
		req := r.key(t, kind.Name, 0)
		storer := granted(t, lt.Open(t, kind, r.cfg), req).(locks.Storer)
		for i := range 2 {
			effect, err := storer.Do(t.Context(), locks.Action{Verb: locks.Apply, Key: req.Key})
			if err != nil || effect.Duplicate != (i > 0) || r.record(t, req).Effects != 1 {
				t.Errorf("%s: effect %d gave %+v and %v", kind.Name, i+1, effect, err)
			}
		}
	}
}
