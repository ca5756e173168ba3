package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/scenarios"
)

// missingPrefix begins each sentence about missing shards. A saved hunt has no other record of them.
const missingPrefix = "This covers only "

// split is one division of some work into n shards.
type split struct {
	of string
	n  int
}

// auditShards returns sentences on the shards that are missing, and on those that do not belong with the rest.
func auditShards(shards []results.Shard) (missing, misfits []string) {
	given := map[split]map[int]int{} // how often each shard of each split was given
	for _, saved := range shards {
		var shard scenarios.Shard
		if shard.Set(saved.Name) != nil {
			continue
		}
		key := split{saved.Of, shard.N}
		if given[key] == nil {
			given[key] = map[int]int{}
		}
		given[key][shard.I]++
	}
	for key, counts := range given {
		var absent []string
		for i := 1; i <= key.n; i++ {
			if counts[i] == 0 {
				absent = append(absent, fmt.Sprintf("%d/%d", i, key.n))
			} else if counts[i] > 1 {
				misfits = append(misfits, fmt.Sprintf("Shard %d/%d was given %d times; keep one of them.", i, key.n, counts[i]))
			}
		}
		if len(absent) > 0 {
			missing = append(missing, fmt.Sprintf("%s%d of %d shards. Missing: %s.", missingPrefix, len(counts), key.n, strings.Join(absent, ", ")))
		}
	}
	slices.Sort(missing)
	slices.Sort(misfits)
	if len(given) > 1 && len(missing) > 0 { // The missing shards may seem to be there, but those belong to other work.
		misfits = append(misfits, "The shards come from different runs: their scenarios, settings or number of shards differ.")
	}
	return missing, misfits
}

// noteMissingShards keeps a hunt that lacks shards from passing.
func noteMissingShards(hunt *survey.Survey) {
	missing, _ := auditShards(results.ShardsOf(hunt.Shard, ""))
	for _, sentence := range missing {
		hunt.Conclusion += " " + sentence
		hunt.Reasons = append(hunt.Reasons, sentence)
		if hunt.Status == expect.Passed {
			hunt.Status = expect.Inconclusive
		}
	}
}

// forgetMissingShards takes back what an earlier merge said of a hunt's missing shards, which this one may have.
func forgetMissingShards(hunt *survey.Survey) {
	hunt.Conclusion, _, _ = strings.Cut(hunt.Conclusion, " "+missingPrefix)
	before := len(hunt.Reasons)
	hunt.Reasons = slices.DeleteFunc(hunt.Reasons, func(reason string) bool { return strings.HasPrefix(reason, missingPrefix) })
	if before > 0 && len(hunt.Reasons) == 0 && hunt.Status == expect.Inconclusive {
		hunt.Status = expect.Passed
	}
}
