package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/internal/suggest"
)

// slowTag marks scenarios that run only when asked for, by name or by this tag.
const slowTag = "slow"

// Select plans the scenarios named, or with no names the catalogue. Given tags,
// it keeps those with any of them; a backend's name counts as a tag.
func (r Planner) Select(names, tags []string, o Overrides) ([]*Plan, error) {
	found, named, err := gather(names)
	if err != nil {
		return nil, err
	}
	wanted := func(tag string) bool {
		return slices.ContainsFunc(tags, func(t string) bool { return strings.EqualFold(t, tag) })
	}
	var plans []*Plan
	var known []string
	for _, s := range found {
		known = append(known, s.Tags...)
		if s.Backend != "" {
			known = append(known, s.Backend)
		}
		if len(tags) > 0 && s.Backend != "" && !wanted(s.Backend) && !slices.ContainsFunc(s.Tags, wanted) {
			continue // the overrides need not fit it
		}
		changed, err := r.Override(s, o)
		if err != nil {
			return nil, err
		}
		p, err := r.Plan(changed)
		if err != nil {
			return nil, err
		}
		own := slices.Concat(p.Tags, strings.Split(cmp.Or(s.Backend, p.BackendName()), "+"))
		known = append(known, own...)
		if (len(tags) == 0 || slices.ContainsFunc(own, wanted)) && (!p.hasTag(slowTag) || wanted(slowTag) || named[s]) {
			plans = append(plans, p)
		}
	}
	if _, err := words("tag", tags, slices.Compact(slices.Sorted(slices.Values(known)))); err != nil {
		return nil, &InputError{Err: err}
	}
	if len(plans) == 0 {
		return nil, &InputError{Err: errors.New("only slow scenarios match; add --tag slow to run them")}
	}
	return plans, nil
}

// gather also says which scenarios were named one by one, and not by their folder.
func gather(names []string) (found []*Scenario, named map[*Scenario]bool, err error) {
	if len(names) == 0 {
		found, err = Catalogue()
		return found, nil, err
	}
	named = map[*Scenario]bool{}
	for _, name := range names {
		if isFolder(name) {
			inside, err := findInFolder(name)
			if err != nil {
				return nil, nil, err
			}
			found = append(found, inside...)
			continue
		}
		s, err := Find(name)
		if err != nil {
			return nil, nil, err
		}
		found, named[s] = append(found, s), true
	}
	return found, named, nil
}

func (s *Scenario) hasTag(tag string) bool {
	_, err := suggest.Word("tag", tag, s.Tags)
	return err == nil
}

// Shard is the Ith of N shares of some work, as a flag. Its zero value is all of it.
type Shard struct{ I, N int }

const maxShards = 10_000

// Set parses I/N.
func (s *Shard) Set(text string) error {
	i, n, _ := strings.Cut(text, "/")
	s.I, _ = strconv.Atoi(i)
	s.N, _ = strconv.Atoi(n)
	if s.I < 1 || s.I > s.N || s.N > maxShards {
		return fmt.Errorf("write I/N with I from 1 to N, such as 2/4, and N up to %d", maxShards)
	}
	return nil
}

func (s *Shard) String() string {
	if s.N == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.I, s.N)
}

// Type names the flag's value in help.
func (*Shard) Type() string { return "I/N" }

// Share returns a shard's part of the items: every Nth, so that shares are alike.
func Share[T any](s Shard, items []T) []T {
	if s.N == 0 {
		return items
	}
	var share []T
	for i, item := range items {
		if i%s.N == s.I-1 {
			share = append(share, item)
		}
	}
	return share
}
