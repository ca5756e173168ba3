package survey

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
)

var setFlag = regexp.MustCompile(`--set[ =](\S+)`)

// Identity is equal for hunts whose shards share out the same placements.
func (s *Survey) Identity() string {
	var settings []string
	for _, flag := range setFlag.FindAllStringSubmatch(s.Command, -1) {
		settings = append(settings, flag[1])
	}
	return fmt.Sprintln(s.Lock, s.Backend, s.TTL, s.Seed, s.Classes, s.Servers, slices.Compact(slices.Sorted(slices.Values(settings))))
}

// Complements reports whether two surveys are different shards of one hunt. Any
// other two may have tried the same placements, so their counts do not add up.
func (s *Survey) Complements(other *Survey) bool {
	_, shards, _ := strings.Cut(s.Shard, "/")
	_, others, _ := strings.Cut(other.Shard, "/")
	merged := strings.Contains(shards, ",")
	return s.Shard != other.Shard && shards == others && !merged && s.Identity() == other.Identity()
}

// Merge sums up shards that complement each other, and takes over their findings.
func Merge(shards []*Survey) *Survey {
	first := shards[0]
	if len(shards) == 1 {
		first.FillLists() // An older result has no weaknesses.
		return first
	}
	all := &Survey{
		Lock: first.Lock, Application: first.Application, Backend: first.Backend, Servers: first.Servers, Classes: first.Classes, TTL: first.TTL, Seed: first.Seed,
		Status: expect.Passed, Properties: map[checker.Property]checker.Result{},
		RunFlags: first.RunFlags,
	}
	all.FillLists()
	var names, commands []string
	for _, s := range shards {
		names, commands = append(names, s.Shard), append(commands, s.Command)
		all.add(s)
	}
	all.Shard, all.Command = strings.Join(names, ", "), strings.Join(commands, "\n")
	all.Conclude(first.Headline, all.Upheld)
	return all
}

func (s *Survey) add(shard *Survey) {
	if shard.Status.Worse(s.Status) {
		s.Status = shard.Status
	}
	s.Reasons, s.Notes = union(s.Reasons, shard.Reasons), union(s.Notes, shard.Notes)
	s.Interrupted = s.Interrupted || shard.Interrupted
	for _, kind := range Kinds {
		*s.List(kind) = joined(*s.List(kind), *shard.List(kind))
	}
	s.Trials += shard.Trials
	s.Seconds += shard.Seconds
	s.Upheld += shard.Upheld
	s.Random.add(shard.Random)
	s.MergedAway.add(shard.MergedAway)
	for _, play := range shard.Plays {
		i := slices.IndexFunc(s.Plays, func(p *Play) bool { return p.Name == play.Name })
		if i < 0 {
			i, s.Plays = len(s.Plays), append(s.Plays, &Play{Name: play.Name})
		}
		s.Plays[i].Broken = s.Plays[i].Broken || play.Broken
		s.Plays[i].Placements += play.Placements
		s.Plays[i].add(play.Tally)
	}
	for property, result := range shard.Properties {
		if result.Verdict == checker.Upheld {
			result.Coverage = "shard " + shard.Shard + ": " + result.Coverage
		}
		s.Properties[property] = stronger(s.Properties[property], result)
	}
}

// stronger joins verdicts as a hunt joins its trials': one refutation decides.
func stronger(a, b checker.Result) checker.Result {
	switch {
	case a.Verdict == checker.Upheld && b.Verdict == checker.Upheld:
		a.Coverage += "; " + b.Coverage
	case a.Verdict != checker.Refuted && (b.Verdict == checker.Refuted || b.Verdict == checker.Upheld):
		return b
	}
	return cmp.Or(a, b)
}

func union[T comparable](have, more []T) []T {
	for _, text := range more {
		if !slices.Contains(have, text) {
			have = append(have, text)
		}
	}
	return have
}

// joined counts once what several shards found.
func joined(have, more []*Finding) []*Finding {
	for _, f := range more {
		same := func(h *Finding) bool {
			return h.Property == f.Property && (h.Cause == f.Cause && h.Invariant == f.Invariant || h.Title != "" && h.Title == f.Title)
		}
		if i := slices.IndexFunc(have, same); i >= 0 {
			have[i].Seen, have[i].Also = have[i].Seen+f.Seen, union(have[i].Also, f.Also)
		} else {
			have = append(have, f)
		}
	}
	return have
}
