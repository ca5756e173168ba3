package timeline

import (
	"sort"
	"time"
)

// Stalls are the periods in which the machine stood still, in order.
type Stalls []stall

type stall struct {
	from, to time.Duration
	before   time.Duration // the length of all earlier ones
}

func (s *Stalls) add(end, length time.Duration) {
	next := stall{from: end - max(length, 0), to: end}
	if n := len(*s); n > 0 {
		last := (*s)[n-1]
		next.from, next.before = max(next.from, last.to), last.before+last.to-last.from
	}
	*s = append(*s, next)
}

// Within adds up the stalls that reach into a period.
func (s Stalls) Within(from, to time.Duration) time.Duration {
	i := sort.Search(len(s), func(i int) bool { return s[i].to >= from })
	j := sort.Search(len(s), func(i int) bool { return s[i].from > to }) - 1
	if j < i {
		return 0
	}
	return s[j].before + s[j].to - s[j].from - s[i].before
}
