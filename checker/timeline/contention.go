package timeline

// contention finds out whether clients ever competed for a key.
type contention struct {
	Contended bool

	first   *Owner
	several bool   // more than one owner has come for the key
	refused bool   // an acquire was answered busy or unknown
	engaged int    // acquires, grants and operations not yet ended; a crash ends no grant
	sole    *Owner // the owner of all those, for as long as there is no contention
}

func (c *contention) engage(o *Owner) {
	if c.first == nil {
		c.first = o
	}
	c.several = c.several || o != c.first
	c.Contended = c.Contended || c.engaged > 0 && o != c.sole || c.several && c.refused
	c.sole = o
	c.engaged++
}

func (c *contention) disengage() { c.engaged-- }

func (c *contention) refuse() {
	c.disengage()
	c.refused = true
	c.Contended = c.Contended || c.several
}
