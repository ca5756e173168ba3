package checker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/timeline"
)

// crowd is some grants of one key that stand at the same time.
type crowd struct {
	grants  []*timeline.Grant
	load    timeline.Load
	several bool // They have more than one owner.
}

func (c *crowd) add(g *timeline.Grant) {
	// A holder that enters again takes no second permit.
	again := !g.Whole && g.Nested && slices.ContainsFunc(c.grants, func(h *timeline.Grant) bool { return h.Owner == g.Owner && !h.Whole })
	if !again {
		c.load = c.load.With(g)
	}
	c.grants = append(c.grants, g)
	c.several = c.several || g.Owner != c.grants[0].Owner
}

// over reports whether they are more than the lock has room for. One owner's grants never conflict with each other.
func (c *crowd) over(room *timeline.Room) bool { return c.several && !room.Fits(c.load) }

func crowdOf(grants []*timeline.Grant) *crowd {
	c := &crowd{grants: make([]*timeline.Grant, 0, len(grants))}
	for _, g := range grants {
		c.add(g)
	}
	return c
}

// fewest cuts down grants that are over the lock's room to a few that are over it too. It keeps the first ones if it can.
func fewest(grants []*timeline.Grant, room *timeline.Room) []*timeline.Grant {
	var c crowd
	for _, g := range grants {
		if c.add(g); c.over(room) {
			break
		}
	}
	if c.load.Wholes == 0 {
		return c.grants
	}
	whole := c.grants[slices.IndexFunc(c.grants, func(g *timeline.Grant) bool { return g.Whole })]
	return []*timeline.Grant{whole, c.grants[slices.IndexFunc(c.grants, func(g *timeline.Grant) bool { return g.Owner != whole.Owner })]}
}

// overfilled reports whether a grant that has just been given is one too many beside
// the holders that surely still have the lock, or beside those and the given one.
func (w *world) overfilled(e *timeline.Call, given *timeline.Grant) bool {
	c := crowdOf([]*timeline.Grant{e.Grant, given})
	for _, g := range e.Key.Unreleased {
		// A grant that a fault held up may be older than the holder's.
		inOrder := e.Sent.Time > g.Granted.Time || e.Grant.Calm
		if g != given && g.Standing() && inOrder && e.Time+w.Tick < g.SurelyLeased() && w.Healthy(g) {
			c.add(g)
		}
	}
	return c.over(&w.Room)
}

// mostNamed keeps a sentence readable when a semaphore has many permits.
const mostNamed = 5

// ownersOf names the owners of some grants, as in "a, b and c".
func ownersOf(grants []*timeline.Grant) string {
	var names []string
	for _, g := range grants {
		if !slices.Contains(names, g.Owner.Name) {
			names = append(names, g.Owner.Name)
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed-1], fmt.Sprintf("%d others", len(names)-mostNamed+1))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}
