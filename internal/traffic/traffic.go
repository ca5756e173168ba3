// Package traffic says what can be done to the messages on a link. Faults ask for it, and package wire does it.
package traffic

import "time"

// Direction is one way along a link.
type Direction int

// The directions.
const (
	Request Direction = iota // from the side that dialled
	Reply
)

func (d Direction) String() string { return [...]string{"request", "reply"}[d] }

// Impairment is something done to all traffic in one direction.
type Impairment struct {
	// Hold keeps data and closes back and delivers them afterwards, as TCP does
	// across a partition.
	Hold bool
	// Delay, if set, says how long a message of this many bytes takes.
	Delay func(bytes int) time.Duration
	// Serial counts the delay from when the previous message was delivered, as
	// on a slow wire, and not from when this one was sent.
	Serial bool
	// Touched is told of each message that meets the impairment.
	Touched func(data []byte)
}
