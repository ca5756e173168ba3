package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/reports"
)

// saved is what some folders hold.
type saved struct {
	runs    []savedRun
	hunts   [][]*survey.Survey // the shards of each, with their findings' paths as they are now
	shards  []reports.Shard    // of suites
	seconds float64
	seen    map[string]bool
}

// savedRun is a run's folder, or with no folder a suite's entry that gave no verdict.
type savedRun struct {
	dir   string
	entry reports.Entry
}

func holdsHistory(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, folder.HistoryFile))
	return err == nil
}

func findSaved(dirs []string) (*saved, error) {
	s := &saved{seen: map[string]bool{}}
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err != nil {
			return nil, usage("%w", err)
		} else if !info.IsDir() {
			return nil, usage("%s is a file: name a run's folder, or check a history with `%s`", dir, reports.CommandLine("check", dir))
		}
		if found, err := s.search(dir, true); err != nil {
			return nil, usage("%w", err)
		} else if !found {
			return nil, usage("%s holds no runs: no %s, and no suite's or hunt's %s", dir, folder.HistoryFile, folder.ResultFile)
		}
	}
	return s, nil
}

// first reports whether a folder has not been taken yet, by this path or another.
func (s *saved) first(dir string) bool {
	dir, _ = filepath.Abs(dir)
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	fresh := !s.seen[dir]
	s.seen[dir] = true
	return fresh
}

// search takes what a folder holds. named is false for one that was only come across.
func (s *saved) search(dir string, named bool) (found bool, err error) {
	if holdsHistory(dir) {
		if s.first(dir) {
			s.runs = append(s.runs, savedRun{dir, reports.Entry{Name: filepath.Base(dir)}})
		}
		return true, nil
	}
	var kind struct {
		Counts, Plays json.RawMessage
		Merged        bool
		Name          string
		Runs          int
		RunsNotRun    int `json:"runs_not_run"`
	}
	if err := readResult(dir, &kind); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	switch {
	case kind.Merged && !named:
		progress("Leaving out %s, an earlier merge; name it to include it.", dir)
		return false, nil
	case kind.Counts != nil:
		return true, s.addSuite(dir)
	case kind.Plays != nil:
		return true, s.addHunt(dir)
	case kind.RunsNotRun > 0 && s.first(dir):
		s.runs = append(s.runs, savedRun{entry: reports.NotRun(fmt.Sprintf("%s from run %d to run %d", kind.Name, kind.Runs+1, kind.Runs+kind.RunsNotRun))})
		s.first(filepath.Join(dir, strconv.Itoa(kind.Runs+1))) // the run that was cut off is no evidence
	}
	inside, err := os.ReadDir(dir)
	for _, item := range inside {
		if item.IsDir() && !strings.HasPrefix(item.Name(), ".") {
			there, err := s.search(filepath.Join(dir, item.Name()), false)
			if err != nil {
				return false, err
			}
			found = found || there
		}
	}
	return found, err
}

const (
	maxResult  = 64 << 20 // bytes in a result.json, where a scenario takes a few thousand
	objectSize = 1 << 10  // in memory, for the largest of its objects in a list that is growing
)

func readResult(dir string, into any) error {
	path := filepath.Join(dir, folder.ResultFile)
	info, err := statSaved(path)
	if err != nil {
		return err
	}
	if info.Size() > maxResult {
		return fmt.Errorf("%s is over the limit of %d MiB", path, maxResult>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// A list grows in steps too large for a watch on the memory to stop.
	if room(bytes.Count(text, []byte("{")))*objectSize > ownRoom() {
		return fmt.Errorf("%s: %w", path, ownRoom().exceeded())
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	err = json.Unmarshal(text, into)
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = wrong.Offset, fmt.Errorf("%s cannot be a JSON %.60s", cmp.Or(wrong.Field, "a result"), wrong.Value)
	}
	switch {
	case err == nil:
		return nil
	case !utf8.Valid(text):
		return fmt.Errorf("%s: %w", path, history.ErrEncoding)
	}
	return fmt.Errorf("%s: line %d: %w", path, 1+bytes.Count(text[:max(offset-1, 0)], []byte("\n")), err)
}

// statSaved refuses a pipe or a device, whose reading may never end.
func statSaved(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, usage("%w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, usage("%s is not a regular file", path)
	}
	return info, nil
}

// damaged refuses a result that is JSON, but would pass for want of what is missing from it.
func damaged(dir, format string, args ...any) error {
	return fmt.Errorf("%s is damaged: %w", filepath.Join(dir, folder.ResultFile), fmt.Errorf(format, args...))
}

// folderOf returns the name of the folder that held a file. The rest of a saved
// path is of no use, since results move between machines.
func folderOf(file string) string { return folder.Slug(filepath.Base(filepath.Dir(file))) }

func (s *saved) addSuite(dir string) error {
	var suite reports.Suite
	if err := readResult(dir, &suite); err != nil || !s.first(dir) {
		return err
	}
	counted := 0
	for _, n := range suite.Counts {
		counted += n
	}
	if counted != len(suite.Scenarios) || suite.Scenarios == nil {
		return damaged(dir, "its list of scenarios does not match its counts")
	}
	s.seconds += suite.Seconds
	if suite.Shards == nil { // an older result does not say what it is a shard of
		suite.Shards = shardsOf(suite.Shard, "")
	}
	s.shards = append(s.shards, suite.Shards...)
	for _, e := range suite.Scenarios {
		if e.Path == "" {
			if e.Status != expect.Skipped && e.Status != expect.Errored {
				return damaged(dir, "%.60q has the status %.60q but no report", e.Name, e.Status)
			}
			s.runs = append(s.runs, savedRun{entry: e})
			continue
		}
		inner := filepath.Join(dir, filepath.Base(filepath.Dir(e.Path)))
		var hunt struct{ Plays json.RawMessage }
		if readResult(inner, &hunt) == nil && hunt.Plays != nil { // a merge lists hunts too
			if err := s.addHunt(inner); err != nil {
				return err
			}
		} else if s.first(inner) {
			s.runs = append(s.runs, savedRun{inner, e})
		}
	}
	return nil
}

func (s *saved) addHunt(dir string) error {
	hunt := &survey.Survey{}
	if err := readResult(dir, hunt); err != nil || !s.first(dir) {
		return err
	}
	if slices.Contains(hunt.Plays, nil) || slices.Contains(hunt.All(), nil) {
		return damaged(dir, "a play or a finding is null")
	}
	if !slices.Contains(expect.Statuses, hunt.Status) {
		return damaged(dir, "%.60q is no status", hunt.Status)
	}
	for kind, findings := range findingsByFolder(hunt) {
		for _, f := range findings {
			f.Scenario = filepath.Join(dir, kind, folderOf(f.Scenario), folder.ScenarioFile)
		}
	}
	forgetMissingShards(hunt)
	apart := func(other *survey.Survey) bool {
		return !hunt.Complements(other) || huntIdentity(hunt) != huntIdentity(other)
	}
	for i, shards := range s.hunts {
		if !slices.ContainsFunc(shards, apart) {
			s.hunts[i] = append(shards, hunt)
			return nil
		}
	}
	s.hunts = append(s.hunts, []*survey.Survey{hunt})
	return nil
}

func findingsByFolder(hunt *survey.Survey) map[string][]*survey.Finding {
	lists := map[string][]*survey.Finding{}
	for _, kind := range survey.Kinds {
		lists[kind.Folder()] = *hunt.List(kind)
	}
	return lists
}
