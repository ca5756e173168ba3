package checker

import (
	"fmt"

	"github.com/lockpick/lockpick/checker/history"
)

// txn is what one grant has done to the store so far.
type txn struct {
	read        mark // when its latest read was answered
	readN       int64
	seen        int64 // the version of that read, or of its own later write
	settledThen int64 // the key's settled writes when that read was sent, plus its own since
	settledNext int64 // the same for a read that is not answered yet, and may fail
	unknown     int64 // its own writes with an unknown outcome
	pending     []write
}

// write is a write or an effect, once its fate is known or known to be unknown.
type write struct {
	fate    history.Type // ok is committed; fail is rejected or rolled back
	f       history.Func
	client  string
	grant   string
	at      mark
	n       int64
	version int64
	base    int64
	read    mark
	readN   int64
	// intruded says that the store took another grant's write since the read.
	intruded bool
}

func isWrite(f history.Func) bool { return f == history.Write || f == history.Apply }

func beginStoreCall(e *event) {
	switch {
	case isWrite(e.F):
		e.key.writing++
	case e.F == history.Read:
		entry(e.owner.txns, handleOf(e.Event)).settledNext = e.key.writesSettled
	}
}

// settleWrites follows a completion's effect on its grant's transaction, and
// lists in the event the writes that it settles.
func settleWrites(e *event) {
	if e.phase != storeDone && e.phase != releaseDone && e.phase != workDone {
		return
	}
	txns, h := e.owner.txns, handleOf(e.Event)
	if e.phase == workDone && e.Grant != "" {
		delete(txns, handle{key: e.key.name}) // a fetch's read outside the lock
	}
	switch tx := txns[h]; {
	case isWrite(e.F):
		entry(txns, h).wrote(e)
	case tx == nil:
	case e.F == history.Read:
		if e.Type == history.OK {
			tx.read, tx.readN, tx.seen, tx.settledThen = e.at, e.Value.N, e.Value.Version, tx.settledNext
		}
	case e.F == history.Commit:
		tx.end(e, e.Type)
	case e.phase == workDone && e.Type == history.Fail:
		tx.end(e, history.Fail)
	case e.phase == workDone || len(tx.pending) == 0:
		tx.end(e, history.Info)
	}
}

func (tx *txn) wrote(e *event) {
	v, k := e.Value, e.key
	w := write{
		f: e.F, client: e.owner.name, grant: e.Grant, at: e.at, n: v.N, version: v.Version,
		base: max(v.Base, tx.seen), read: tx.read, readN: tx.readN,
	}
	if e.Type != history.OK {
		tx.settle(e, w, e.Type)
		return
	}
	if v.Duplicate {
		k.writing--
		return
	}
	// Versions can jump when a replica takes over, so a gap counts only if some
	// other write was there to fill it.
	rivals := k.writing - 1 - int64(len(tx.pending)) + k.writesSettled - tx.settledThen + k.writesUnknown - tx.unknown
	w.intruded = tx.read.happened() && rivals > 0 && w.version > w.base+1+tx.unknown
	tx.seen = w.version
	if v.Pending {
		tx.pending = append(tx.pending, w)
	} else {
		tx.settle(e, w, history.OK)
	}
}

func (tx *txn) end(e *event, fate history.Type) {
	for _, w := range tx.pending {
		tx.settle(e, w, fate)
	}
	delete(e.owner.txns, handleOf(e.Event))
}

func (tx *txn) settle(e *event, w write, fate history.Type) {
	w.fate = fate
	e.settled = append(e.settled, w)
	e.key.writing--
	switch fate {
	case history.OK:
		e.key.writesSettled++
		tx.settledThen++
		tx.settledNext++
	case history.Info:
		e.key.writesUnknown++
		tx.unknown++
	}
}

func (w write) describe() string {
	if w.f == history.Apply {
		return w.client + " applies the effect"
	}
	return fmt.Sprintf("%s writes %d", w.client, w.n)
}
