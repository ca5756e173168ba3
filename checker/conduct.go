package checker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// maxDoubts keeps a run in which everything went wrong readable.
const maxDoubts = 10

// conduct checks that the run did what it set out to do.
type conduct struct {
	w        *world
	found    []string
	more     int64
	steps    int
	finished int
	misses   int
	sawEnd   bool

	unknowns, orphans skipped
	unread            timeline.Unread
}

// skipped counts events of one sort that could not be judged.
type skipped struct {
	n    int64
	line int64
	f    history.Func
}

func (s *skipped) add(line int64, f history.Func) {
	if s.n++; s.n == 1 {
		s.line, s.f = line, f
	}
}

func (c *conduct) notice(e timeline.Event) {
	switch e := e.(type) {
	case timeline.Unknown:
		c.unknowns.add(e.Line, e.F)
	case timeline.Orphan:
		if e.Outcome != history.Info {
			c.orphans.add(e.Line, e.F)
		}
	case timeline.Unread:
		c.unread = cmp.Or(c.unread, e)
	case timeline.Start:
		c.steps = e.Steps
	case timeline.Step:
		c.finished++
		if e.Error != "" {
			c.doubt("step %d%s did not fire: %s", e.Number, parenthesis(e.Text), e.Error)
		}
	case timeline.End:
		c.sawEnd = true
		if e.Error != "" {
			c.doubt("the run did not finish: %s", e.Error)
		}
	case timeline.Miss:
		f := e.Fault
		c.misses++
		c.doubt("fault %d%s did not bite: %s", f.Number, parenthesis(cmp.Or(f.Text, f.Kind)), cmp.Or(f.Error, f.Evidence, "no evidence"))
	}
}

func (c *conduct) doubt(format string, args ...any) {
	if len(c.found) < maxDoubts {
		c.found = append(c.found, fmt.Sprintf(format, args...))
	} else {
		c.more++
	}
}

// doubts is called once, at the end.
func (c *conduct) doubts() []string {
	if !c.w.Now.Happened() {
		c.doubt("the history has no events")
	}
	if c.w.Scripted {
		if !c.sawEnd {
			c.doubt("the history stops before the run's end")
		}
		if c.finished < c.steps {
			c.doubt("only %d of %s ran", c.finished, count(int64(c.steps), "step"))
		}
		for _, n := range slices.Sorted(maps.Keys(c.w.Faults)) {
			if f := c.w.Faults[n]; !f.Noted && !f.Bit.Happened() && !f.Missed.Happened() {
				c.doubt("fault %d%s was not seen to bite", n, parenthesis(cmp.Or(f.Text, f.Kind)))
			}
		}
		if c.orphans.n > 0 {
			c.doubt("line %d completes a %s that was never invoked", c.orphans.line, c.orphans.f)
		}
	}
	if c.more > 0 {
		return append(c.found, fmt.Sprintf("and %d more", c.more))
	}
	return c.found
}

// notes adds to the reader's. Only a newer version's run has an unknown "f": in a converted log it is an error.
func (c *conduct) notes(r *history.Reader) []string {
	notes := r.Notes()
	if s := c.unknowns; s.n > 0 {
		notes = append(notes, fmt.Sprintf("skipped %s with an unknown \"f\", first %q on line %d", count(s.n, "event"), s.f, s.line))
	}
	if u := c.unread; u.Happened() {
		notes = append(notes, fmt.Sprintf("a connection from %.40s to %.40s could not be read (%.200s), so its commands are not shown, and its messages count by socket reads", u.Client, u.Node, u.Why))
	}
	return notes
}

// anchors returns the lines at which the faults began and were healed.
func (c *conduct) anchors() (anchors []history.Anchor) {
	for _, f := range c.w.Faults {
		if anchors = append(anchors, history.Anchor{Line: f.Began.Line, Clients: f.Clients}); f.Healed.Happened() {
			anchors = append(anchors, history.Anchor{Line: f.Healed.Line, Clients: f.Clients})
		}
	}
	slices.SortFunc(anchors, func(a, b history.Anchor) int { return cmp.Compare(a.Line, b.Line) })
	return anchors
}

func parenthesis(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
