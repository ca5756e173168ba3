package reports

import (
	"cmp"
	"slices"

	"github.com/lockpick/lockpick/checker"
)

const (
	detailLines = 6000 // of a long history, the lines that are shown one by one, not counting commands
	maxAnchors  = 40   // the cited events that share those lines as their surroundings
)

// focus is the part of a history that a report shows in full: all of a short
// one, and of a long one the witnesses and what happened around them.
type focus struct {
	short   bool
	lead    *checker.Witness // the one that the report opens at, if any
	refutes checker.Property // what lead is the witness of
	windows []window         // around the cited events, in order
	cited   map[int64]bool
	grants  map[string]bool
}

// window is the lines around an anchor.
type window struct{ first, anchor, last int64 }

func focusOn(report *checker.Report) focus {
	others := report.Events - report.CommandEvents
	var anchors []int64
	f := focus{short: others <= detailLines, cited: map[int64]bool{}, grants: map[string]bool{}}
	for _, p := range checker.Properties() {
		w := report.Properties[p].Witness
		if w == nil {
			continue
		}
		if f.lead == nil || f.refutes.IsWeakness() { // a broken promise comes first
			f.lead, f.refutes = w, p
		}
		for _, grant := range w.Grants[:min(len(w.Grants), maxAnchors)] {
			f.grants[grant] = true
		}
		for _, e := range w.Events[:min(len(w.Events), maxCited)] {
			f.cited[e.Line] = true
			if len(anchors) < maxAnchors {
				anchors = append(anchors, e.Line)
			}
		}
	}
	if len(anchors) == 0 {
		f.windows = []window{{last: detailLines}} // the start of the run
		return f
	}
	slices.Sort(anchors)
	reach := detailLines / int64(2*len(anchors))
	// Nobody knows yet how many commands come just before an anchor. Allow for their share of
	// the history, and for those that a long run keeps only there.
	before := reach + reach*report.CommandEvents/max(others, 1) + min(report.CommandEvents, 4*nearCommands)
	for _, line := range anchors {
		f.windows = append(f.windows, window{line - before, line, line + reach})
	}
	return f
}

// skip keeps the line of a command from counting against the windows that it falls in.
func (f *focus) skip(line int64) {
	for i, w := range f.windows {
		if w.anchor <= line && line <= w.last {
			f.windows[i].last++
		}
	}
}

// near reports whether any line from first to last is close to an anchor.
func (f *focus) near(first, last int64) bool {
	if f.short {
		return true
	}
	i, _ := slices.BinarySearchFunc(f.windows, first, func(w window, line int64) int { return cmp.Compare(w.last, line) })
	return i < len(f.windows) && f.windows[i].first <= last
}

// witnessed reports whether a call is part of a witness.
func (f *focus) witnessed(c *call) bool {
	return f.grants[c.grant] || f.cited[c.firstLine] || f.cited[c.lastLine]
}
