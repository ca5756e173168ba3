package history

import (
	"slices"
	"time"
)

// ClockClass is the Class of the faults that move a clock.
const ClockClass = "clock"

// Clocks follows which clients and nodes have a wrong clock. The Heal of a clock
// fault only says that the clock has stopped moving: it stays wrong until later
// faults have moved it back by as much.
type Clocks struct {
	offsets map[string]time.Duration
	unknown map[string]bool // a drift moved the clock by an amount that is not recorded
}

// Observe takes note of an event, if it moves a clock.
func (c *Clocks) Observe(e *Event) {
	if e.F != Fault || e.Type != Invoke && e.Type != Info || e.Value.Class != ClockClass {
		return
	}
	if c.offsets == nil {
		c.offsets, c.unknown = map[string]time.Duration{}, map[string]bool{}
	}
	for _, name := range slices.Concat(e.Value.Clients, e.Value.Nodes) {
		c.offsets[name] += e.Value.By
		c.unknown[name] = c.unknown[name] || e.Value.By == 0
	}
}

// Wrong reports whether the clock of a client or node is wrong.
func (c *Clocks) Wrong(name string) bool { return c.offsets[name] != 0 || c.unknown[name] }
