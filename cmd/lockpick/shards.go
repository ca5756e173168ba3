package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/reports"
	"github.com/lockpick/lockpick/scenarios"
)

// missingPrefix begins each sentence about missing shards.
const missingPrefix = "This covers only "

// shardsOf reads a list such as "1/3, 2/3".
func shardsOf(list, of string) (shards []reports.Shard) {
	for name := range strings.SplitSeq(list, ", ") {
		if name != "" {
			shards = append(shards, reports.Shard{Name: name, Of: of})
		}
	}
	return shards
}

var setFlag = regexp.MustCompile(`--set[ =](\S+)`)

// huntIdentity is equal for hunts whose shards share out the same placements.
func huntIdentity(hunt *survey.Survey) string {
	var settings []string
	for _, flag := range setFlag.FindAllStringSubmatch(hunt.Command, -1) {
		settings = append(settings, flag[1])
	}
	return fmt.Sprintln(hunt.Lock, hunt.Backend, hunt.TTL, hunt.Seed, hunt.Classes, hunt.Servers, slices.Compact(slices.Sorted(slices.Values(settings))))
}

// split is one division of some work into n shards.
type split struct {
	of string
	n  int
}

// countShards says how often each shard of each split was given.
func countShards(shards []reports.Shard) map[split]map[int]int {
	given := map[split]map[int]int{}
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
	return given
}

// missingShards names what each split lacks.
func missingShards(shards []reports.Shard) (gaps []string) {
	given := countShards(shards)
	for key, counts := range given {
		var missing []string
		for i := 1; i <= key.n; i++ {
			if counts[i] == 0 {
				missing = append(missing, fmt.Sprintf("%d/%d", i, key.n))
			}
		}
		if len(missing) > 0 {
			gaps = append(gaps, fmt.Sprintf("%s%d of %d shards. Missing: %s.", missingPrefix, len(counts), key.n, strings.Join(missing, ", ")))
		}
	}
	slices.Sort(gaps)
	return gaps
}

// repeatedShards names the shards that were given more than once.
func repeatedShards(shards []reports.Shard) (gaps []string) {
	for key, counts := range countShards(shards) {
		for _, i := range slices.Sorted(maps.Keys(counts)) {
			if counts[i] > 1 {
				gaps = append(gaps, fmt.Sprintf("Shard %d/%d was given %d times; keep one of them.", i, key.n, counts[i]))
			}
		}
	}
	slices.Sort(gaps)
	return gaps
}

// mixedShards explains missing shards, where they seem to be there but belong to other work.
func mixedShards(shards []reports.Shard) []string {
	if len(countShards(shards)) < 2 || len(missingShards(shards)) == 0 {
		return nil
	}
	return []string{"The shards come from different runs: their scenarios, settings or number of shards differ."}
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
