package sqltext

// Subsets holds every subset of a codec's few errors, so that no command needs a list of its own.
type Subsets [][]string

// NewSubsets returns the subsets of some names. Each keeps their order.
func NewSubsets(names []string) Subsets {
	sets := Subsets{nil}
	for _, name := range names {
		for _, set := range sets {
			sets = append(sets, append(set[:len(set):len(set)], name))
		}
	}
	return sets
}

// Pick is told for each name in turn whether it is wanted.
func (s Subsets) Pick(wanted ...bool) []string {
	index := 0
	for i, yes := range wanted {
		if yes {
			index |= 1 << i
		}
	}
	return s[index]
}
