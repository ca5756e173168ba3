package reports

import (
	"cmp"
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

// This file makes the diagram's entries that are no messages.

func (d *digest) callEntries(laneOf func(client string) string) (entries []*entry) {
	w := wording{operation: d.tally.operation, keys: severalKeys(d.calls)}
	for _, c := range worthTelling(d.calls, &d.tally) {
		if !d.witnessed(c) && !d.amongCommands(c) {
			continue
		}
		e := &entry{Moment: c.answered(), kind: callKind, client: c.client, call: c, text: w.phrase(c), vital: d.cited[c.lastLine]}
		if c.outcome == history.Invoke && w.sending(c) != "" {
			e.Moment, e.text = c.sent(), w.sending(c)+" (no answer came)"
		}
		if c.vain() {
			e.pattern = laneOf(c.client) + "\n" + e.text
		}
		entries = append(entries, e)
	}
	for _, op := range d.operations {
		if d.witnessed(op) || d.amongCommands(op) {
			noun := string(op.f)
			end := map[history.Type]string{history.OK: "finished its " + noun, history.Fail: "failed in its " + noun}[op.outcome]
			entries = append(entries, &entry{Moment: op.sent(), kind: callKind, client: op.client, call: op, text: "began a " + noun},
				&entry{Moment: op.answered(), kind: callKind, client: op.client, call: op, text: cmp.Or(end, "gave no clear outcome of its "+noun)})
		}
	}
	return entries
}

// amongCommands reports whether a call ended where commands were kept. Elsewhere it would seem to have sent none.
func (d *digest) amongCommands(c *call) bool {
	const lines, everyOne = 12, 300 // A run with fewer commands than everyOne has recorded them all.
	kept := d.commands.kept
	if len(kept) < everyOne && !d.commands.gaps {
		return true
	}
	i, _ := slices.BinarySearchFunc(kept, c.lastLine-lines, func(c *command, line int64) int { return cmp.Compare(c.Sent.Line, line) })
	return i < len(kept) && kept[i].Sent.Line <= c.lastLine+lines
}

func (d *digest) faultEntries() (entries []*entry) {
	for i, f := range d.faults.kept {
		if !f.Struck() {
			continue
		}
		entries = append(entries, &entry{Moment: f.Began, kind: faultKind, text: f.label(), vital: d.lead == nil && i < maxFaultsTold})
		if f.HealText != "" {
			entries = append(entries, &entry{Moment: f.Healed, kind: faultKind, text: f.HealText})
		}
	}
	if u := d.unread; u != nil {
		text := "a connection from " + shorten(u.Client, maxName) + " to " + shorten(u.Node, maxName) + " could not be read, so its commands are missing"
		entries = append(entries, &entry{Moment: u.Moment, kind: gapKind, text: text + aside(u.Why)})
	}
	return entries
}

// witnessEntries names the lead witness: where an overlap begins, or where any other is complete.
func (d *digest) witnessEntries() []*entry {
	w := d.lead
	if w == nil || len(d.app.invariants) > 0 { // An invariant has a row of its own.
		return nil
	}
	label, _ := witnessLabel(d.refutes, w)
	e := &entry{Moment: after(w.From), kind: witnessKind, text: label, vital: true}
	if d.refutes != checker.Exclusion {
		e.Time, e.text = w.To, label+": "+shorten(w.Summary, maxCommandText)
	}
	return []*entry{e}
}

// around keeps the entries that are nearest to the vital ones, or else the first, and marks what it leaves out.
func around(entries []*entry, limit int) (kept []*entry) {
	if len(entries) <= limit {
		return entries
	}
	distance, order := make([]int, len(entries)), make([]int, len(entries))
	last := -len(entries)
	for i, e := range entries {
		if e.vital {
			last = i
		}
		distance[i], order[i] = i-last, i
	}
	for i := len(entries) - 2; i >= 0; i-- {
		distance[i] = min(distance[i], distance[i+1]+1)
	}
	if i := slices.IndexFunc(entries, func(e *entry) bool { return e.kind == witnessKind }); i >= 0 {
		distance[i] = -1 // There may be more vital entries than the limit.
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	next := 0
	for _, i := range append(slices.Sorted(slices.Values(order[:limit])), len(entries)) {
		if i > next {
			kept = append(kept, &entry{Moment: entries[next].Moment, kind: gapKind, text: count(i-next, "row") + " left out"})
		}
		kept, next = append(kept, entries[i:min(i+1, len(entries))]...), i+1
	}
	return kept
}
