package measure

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// Lease is what measuring a driver showed.
type Lease struct {
	// Asked is the TTL that the driver was given, or the one that it declared in reply.
	Asked time.Duration
	// Length is the measured lease. If there was none to find, it is zero and Why says why.
	Length time.Duration
	Why    string
	// Instead is the TTL to play and judge by in place of Asked, or zero.
	Instead time.Duration
	// Connection says that the lock came free as soon as its holder's connection was cut.
	Connection bool
	// Declared has the driver's caps, if it answered init.
	Declared []locks.Cap
}

const (
	// playable is the longest lease that a story with a short TTL is stretched to.
	playable = 5 * time.Second
	// endless is the longest TTL that a scenario may have. A longer lease is as good as none.
	endless = time.Hour
)

// measured returns the lease of a driver that kept its lock for so long. A lease that
// no rounding, clamp or fixed setting explains is a bug, and is not played by.
func measured(asked, length time.Duration) Lease {
	l := Lease{Asked: asked, Length: length}
	farShorter := length < min(asked/5, 500*time.Millisecond) || length < asked/500
	inSeconds := (length - 1000*asked).Abs() < 10*asked
	if length != asked && !farShorter && !inSeconds && length <= endless {
		l.Instead = length
	}
	return l
}

// Caps adds what was measured to the caps that a driver declares.
func (l Lease) Caps(declared []locks.Cap) []locks.Cap {
	if !l.Connection || slices.Contains(declared, locks.CapConnection) {
		return declared
	}
	return append(slices.Clip(declared), locks.CapConnection)
}

// Playable returns an error if timing a story by the lease would take far longer than its author meant.
func (l Lease) Playable() error {
	if l.Instead <= max(playable, 2*l.Asked) {
		return nil
	}
	return fmt.Errorf("the driver's lease is %v, not the %v that it was asked for, and is too long to play unasked; "+
		"make the driver use the `ttl_ms` of `init` or, if its lease is fixed, run again with --set ttl=%[1]v", l.Length, l.Asked)
}

func (l Lease) String() string {
	differs := fmt.Sprintf("the driver's lease is %v, not the %v that it was asked for", l.Length, l.Asked)
	switch {
	case l.Connection:
		return "the driver's lock ends with its connection"
	case l.Length == 0:
		return fmt.Sprintf("the driver's lease is taken to be the %v that it was asked for: %s", l.Asked, l.Why)
	case l.Length == l.Asked:
		return fmt.Sprintf("the driver's lease is %v, as asked", l.Length)
	case l.Instead > 0:
		return fmt.Sprintf("%s; steps and verdicts go by %v", differs, l.Instead)
	}
	return fmt.Sprintf("%s; that is too far off to be meant, so verdicts go by %v: check that it reads `ttl_ms` as milliseconds", differs, l.Asked)
}
