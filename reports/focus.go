package reports

import (
	"slices"

	"github.com/lockpick/lockpick/checker"
)

const (
	detailLines = 6000 // of a long history, the lines that are shown one by one
	maxAnchors  = 40   // the cited events that share those lines as their surroundings
)

// focus is the part of a history that a report shows in full: all of a short
// one, and of a long one the witnesses and what happened around them.
type focus struct {
	short   bool
	lead    *checker.Witness // the one that the report opens at, if any
	refutes checker.Property // what lead is the witness of
	anchors []int64          // lines, in order
	reach   int64            // how many lines count as near an anchor
	cited   map[int64]bool
	grants  map[string]bool
}

func focusOn(report *checker.Report) focus {
	f := focus{short: report.Events <= detailLines, cited: map[int64]bool{}, grants: map[string]bool{}}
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
			if len(f.anchors) < maxAnchors {
				f.anchors = append(f.anchors, e.Line)
			}
		}
	}
	if len(f.anchors) == 0 {
		f.anchors = []int64{detailLines / 2} // the start of the run
	}
	slices.Sort(f.anchors)
	f.reach = detailLines / int64(2*len(f.anchors))
	return f
}

// near reports whether any line from first to last is close to an anchor.
func (f *focus) near(first, last int64) bool {
	if f.short {
		return true
	}
	i, _ := slices.BinarySearch(f.anchors, first-f.reach)
	return i < len(f.anchors) && f.anchors[i] <= last+f.reach
}

// witnessed reports whether a call is part of a witness.
func (f *focus) witnessed(c *call) bool {
	return f.grants[c.grant] || f.cited[c.firstLine] || f.cited[c.lastLine]
}
