package measure

import "time"

// bounds are the least and the most that a lease can be. A busy machine or a driver
// that polls slowly moves them apart, but never both to one side of the truth.
type bounds struct{ least, most time.Duration }

// allow reports whether the lease may be ttl, give or take a hundredth.
func (b bounds) allow(ttl time.Duration) bool {
	return b.least <= ttl+ttl/100 && ttl-ttl/100 <= b.most
}

// and returns what two measurements of one lease show together, or false if they disagree.
func (b bounds) and(other bounds) (bounds, bool) {
	both := bounds{max(b.least, other.least), min(b.most, other.most)}
	return both, both.least <= both.most
}

// roundest returns the length that a person would most likely have chosen: the longest of the roundest.
func (b bounds) roundest() time.Duration {
	const ms = time.Millisecond
	for _, unit := range []time.Duration{time.Second, 500 * ms, 100 * ms, 50 * ms, 10 * ms, ms} {
		if d := b.most.Truncate(unit); d >= b.least && d > 0 {
			return d
		}
	}
	return b.most
}

// tight reports whether the lease is little more than the lock was seen to be kept.
func (b bounds) tight() bool { return b.most <= b.littleOver() }

func (b bounds) littleOver() time.Duration { return b.least + b.least/8 + 2*slack }

// proven returns a round length that is little more than the lock was seen to be kept. The
// checker holds a lock to its whole lease, so one guessed too long would refute a sound lock.
func (b bounds) proven() time.Duration {
	return bounds{b.least, min(b.most, b.littleOver())}.roundest()
}
