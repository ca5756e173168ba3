package reports

import "time"

const buckets = 128

// series sums something up over a whole run. The length of the run is not known
// ahead, so its buckets widen as it goes.
type series[T interface{ Merge(later T) T }] struct {
	width   time.Duration
	samples [buckets]T
}

// put adds a sample at the end of the run so far.
func (s *series[T]) put(run interval, sample T) {
	s.cover(run)
	at := &s.samples[(run.to-run.from)/s.width]
	*at = (*at).Merge(sample)
}

func (s *series[T]) cover(run interval) {
	for s.width = max(s.width, 100*time.Microsecond); (run.to-run.from)/s.width >= buckets; s.width *= 2 {
		var merged [buckets]T
		for i, sample := range s.samples {
			merged[i/2] = merged[i/2].Merge(sample)
		}
		s.samples = merged
	}
}

// activity counts each lane's grants or writes, in buckets of one width.
type activity map[laneID]*series[amount]

type amount int

func (a amount) Merge(later amount) amount { return a + later }

func (a activity) add(lane laneID, run interval) {
	if a[lane] == nil {
		a[lane] = &series[amount]{}
	}
	a[lane].put(run, 1)
	for _, other := range a {
		other.cover(run)
	}
}
