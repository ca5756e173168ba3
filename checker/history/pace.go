package history

import (
	"fmt"
	"time"
)

// No real log is faster than these.
const (
	fastestAcquire = 10 * time.Microsecond
	shortestLog    = time.Millisecond
	// A log with one time for both ends of each call is judged by the mean gap between its acquires.
	shortestGap = 2 * time.Millisecond
)

// paceCheck refuses times that count seconds, milliseconds or microseconds since 1970.
// Read as nanoseconds, they would put the whole log inside one lease. Their size does not
// give them away, since a machine's uptime may be as large, so the log must also be too fast.
type paceCheck struct {
	times    *timebase
	acquires int64
	timed    bool // some acquire took time
}

func (c *paceCheck) acquired(took time.Duration) error {
	c.acquires++
	c.timed = c.timed || took > 0
	if 0 < took && took < fastestAcquire {
		return c.refuse("the acquire takes", took)
	}
	return nil
}

func (c *paceCheck) finish() error {
	length := c.times.last - time.Duration(c.times.origin)
	// Times that were multiplied up to nanoseconds end in zeros.
	crowded := !c.timed && length%time.Microsecond != 0 && length < time.Duration(c.acquires)*shortestGap
	if length > 0 && (length < shortestLog || crowded) {
		return c.refuse("the log lasts", length)
	}
	return nil
}

// refuse names the unit in which the first time is a date between 2017 and 2049, if there is one.
func (c *paceCheck) refuse(evidence string, took time.Duration) error {
	seconds := c.times.origin
	for i, unit := range []string{"seconds", "milliseconds", "microseconds"} {
		if 1.5e9 <= seconds && seconds < 2.5e9 {
			return fmt.Errorf(`%s only %v, and the first "time", %d, looks like %s since 1970: append %d zeros to each time to make it nanoseconds, or write RFC 3339`,
				evidence, took, c.times.origin, unit, 9-3*i)
		}
		seconds /= 1000
	}
	return nil
}
