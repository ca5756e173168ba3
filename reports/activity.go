package reports

import "time"

const buckets = 128

// activity counts grants and writes over the whole run, for each lane. The
// length of the run is not known ahead, so its buckets widen as it goes.
type activity struct {
	width  time.Duration
	counts map[laneID]*[buckets]int
}

// add counts one thing at the time t since the first event.
func (a *activity) add(lane laneID, t time.Duration) {
	if a.counts == nil {
		a.width, a.counts = 100*time.Microsecond, map[laneID]*[buckets]int{}
	}
	for t/a.width >= buckets {
		a.widen()
	}
	if a.counts[lane] == nil {
		a.counts[lane] = new([buckets]int)
	}
	a.counts[lane][max(t, 0)/a.width]++
}

func (a *activity) widen() {
	a.width *= 2
	for _, counts := range a.counts {
		var merged [buckets]int
		for i, n := range counts {
			merged[i/2] += n
		}
		*counts = merged
	}
}
