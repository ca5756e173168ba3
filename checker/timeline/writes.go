package timeline

import "github.com/lockpick/lockpick/checker/history"

// txn is what one grant has done to the store so far.
type txn struct {
	read        Moment // when its latest read was answered
	readN       int64
	seen        int64 // the version of that read, or of its own later write
	settledThen int64 // the key's settled writes when that read was sent, plus its own since
	settledNext int64 // the same for a read that is not answered yet, and may fail
	unknown     int64 // its own writes with an unknown outcome
	pending     []Write
}

// Write is a write or an effect, once its fate is known or known to be unknown.
type Write struct {
	Fate             history.Type // ok is committed; fail is rejected or rolled back
	F                history.Func
	Client, Grant    string
	At               Moment
	N, Version, Base int64
	Read             Moment // when the writer's read was answered
	ReadN            int64
	Intruded         bool // the store took another grant's write since that read
}

// Writes reports whether the call is a write or an effect.
func (c *Call) Writes() bool { return c.F == history.Write || c.F == history.Apply }

func beginStoreCall(c *Call) {
	switch {
	case c.Writes():
		c.Key.Writing++
	case c.F == history.Read:
		entry(c.Owner.txns, c.handle()).settledNext = c.Key.writesSettled
	}
}

// settleWrites follows an answer's effect on its grant's transaction, and
// lists in the call the writes that it settles.
func settleWrites(c *Call, v *history.Value) {
	if c.Phase != StoreDone && c.Phase != ReleaseDone && c.Phase != WorkDone {
		return
	}
	txns, h := c.Owner.txns, c.handle()
	if c.Phase == WorkDone && c.GrantID != "" {
		delete(txns, history.HandleOf("", c.Key.Name)) // a fetch's read outside the lock
	}
	switch tx := txns[h]; {
	case c.Writes():
		entry(txns, h).wrote(c, v)
	case tx == nil:
	case c.F == history.Read:
		if c.Outcome == history.OK {
			tx.read, tx.readN, tx.seen, tx.settledThen = c.Moment, v.N, v.Version, tx.settledNext
		}
	case c.F == history.Commit:
		tx.end(c, c.Outcome)
	case c.Phase == WorkDone && c.Outcome == history.Fail:
		tx.end(c, history.Fail)
	case c.Phase == WorkDone || len(tx.pending) == 0:
		tx.end(c, history.Info)
	}
}

func (tx *txn) wrote(c *Call, v *history.Value) {
	k := c.Key
	w := Write{
		F: c.F, Client: c.Owner.Name, Grant: c.GrantID, At: c.Moment, N: v.N, Version: v.Version,
		Base: max(v.Base, tx.seen), Read: tx.read, ReadN: tx.readN,
	}
	if c.Outcome != history.OK {
		tx.settle(c, w, c.Outcome)
		return
	}
	if v.Duplicate {
		k.Writing--
		return
	}
	// Versions can jump when a replica takes over, so a gap counts only if some
	// other write was there to fill it.
	rivals := k.Writing - 1 - int64(len(tx.pending)) + k.writesSettled - tx.settledThen + k.WritesUnknown - tx.unknown
	w.Intruded = tx.read.Happened() && rivals > 0 && w.Version > w.Base+1+tx.unknown
	tx.seen = w.Version
	if v.Pending {
		tx.pending = append(tx.pending, w)
	} else {
		tx.settle(c, w, history.OK)
	}
}

func (tx *txn) end(c *Call, fate history.Type) {
	for _, w := range tx.pending {
		tx.settle(c, w, fate)
	}
	delete(c.Owner.txns, c.handle())
}

func (tx *txn) settle(c *Call, w Write, fate history.Type) {
	w.Fate = fate
	c.Settled = append(c.Settled, w)
	c.Key.Writing--
	switch fate {
	case history.OK:
		c.Key.writesSettled++
		tx.settledThen++
		tx.settledNext++
	case history.Info:
		c.Key.WritesUnknown++
		tx.unknown++
	}
}
