package checker

import (
	"slices"

	"github.com/lockpick/lockpick/checker/history"
)

// Both are far more than it takes to withhold a verdict.
const (
	maxOvertaken = 4096
	maxStanding  = 16 // grants of one key at once
)

// overtaking finds, in a converted log, grants that were followed by a rival's
// before their release, with neither found lost. They are neither proof nor harmless.
type overtaking struct {
	standing perKey[[]*grant]
	rivals   map[*grant][]*grant // by the grant that they overtook
}

func (o *overtaking) observe(e *event) {
	switch {
	case e.phase == askGranted:
		o.granted(e.grant)
	case e.toldLost():
		delete(o.rivals, e.grant)
	case e.phase == releaseSent:
		// Lines with one time may be in any order, so such a release was not late.
		o.excuse(e.grant, func(rival *grant) bool { return rival.lost.happened() || rival.granted.Time == e.Time })
	case e.phase == aside && e.F == history.Exit:
		for _, g := range e.owner.grants {
			delete(o.rivals, g)
		}
	}
}

func (o *overtaking) granted(next *grant) {
	standing := o.standing.of(next.key)
	*standing = slices.DeleteFunc(*standing, func(g *grant) bool { return !g.standing() })
	for _, g := range *standing {
		o.excuse(g, isLost)
		if g.owner != next.owner && len(o.rivals) < maxOvertaken && len(o.rivals[g]) < maxStanding {
			o.rivals[g] = append(o.rivals[g], next)
		}
	}
	*standing = pushRecent(*standing, next, maxStanding)
}

func isLost(g *grant) bool { return g.lost.happened() }

func (o *overtaking) excuse(g *grant, harmless func(rival *grant) bool) {
	if o.rivals[g] = slices.DeleteFunc(o.rivals[g], harmless); len(o.rivals[g]) == 0 {
		delete(o.rivals, g)
	}
}

// first returns the earliest grant that was overtaken, if any, and its rival.
func (o *overtaking) first() (overtaken, rival *grant) {
	for g, rivals := range o.rivals {
		crashed := g.owner.dead && !g.released.happened()
		i := slices.IndexFunc(rivals, func(r *grant) bool { return !isLost(r) })
		if !crashed && i >= 0 && (overtaken == nil || g.granted.Line < overtaken.granted.Line) {
			overtaken, rival = g, rivals[i]
		}
	}
	return overtaken, rival
}
