package merge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/reports"
)

// saved is what some folders hold.
type saved struct {
	runs     []savedRun
	hunts    [][]*survey.Survey // Each is the shards of one hunt. Their findings have the paths of today.
	shards   []results.Shard    // These are the shards of suites.
	seconds  float64
	seen     map[string]bool
	progress func(format string, args ...any)
}

// savedRun is a run's folder, or with no folder a suite's entry that gave no verdict.
type savedRun struct {
	dir   string
	entry results.Entry
}

func findSaved(dirs []string, progress func(string, ...any)) (*saved, error) {
	s := &saved{seen: map[string]bool{}, progress: progress}
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err != nil {
			return nil, results.BadInput("%w", err)
		} else if !info.IsDir() {
			return nil, results.BadInput("%s is a file: name a run's folder, or check a history with `%s`", dir, reports.CommandLine("check", dir))
		}
		if found, err := s.search(dir, true); err != nil {
			return nil, results.BadInput("%w", err)
		} else if !found {
			return nil, results.BadInput("%s holds no runs: no %s, and no suite's or hunt's %s", dir, folder.HistoryFile, folder.ResultFile)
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

// search takes what a folder holds. named says that the user named it, and not a folder above it.
func (s *saved) search(dir string, named bool) (found bool, err error) {
	if folder.HoldsHistory(dir) {
		if s.first(dir) {
			s.runs = append(s.runs, savedRun{dir, results.Entry{Name: filepath.Base(dir)}})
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
	if err := results.Read(dir, &kind); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	switch {
	case kind.Merged && !named:
		s.progress("Leaving out %s, an earlier merge; name it to include it.", dir)
		return false, nil
	case kind.Counts != nil:
		return true, s.addSuite(dir)
	case kind.Plays != nil:
		return true, s.addHunt(dir)
	case kind.RunsNotRun > 0 && s.first(dir):
		s.runs = append(s.runs, savedRun{entry: results.NotRun(fmt.Sprintf("%s from run %d to run %d", kind.Name, kind.Runs+1, kind.Runs+kind.RunsNotRun))})
		s.first(filepath.Join(dir, strconv.Itoa(kind.Runs+1))) // The run that was cut off is no evidence, so it counts as taken.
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

// damaged refuses a result that is JSON, but would pass for want of what is missing from it.
func damaged(dir, format string, args ...any) error {
	return fmt.Errorf("%s is damaged: %w", filepath.Join(dir, folder.ResultFile), fmt.Errorf(format, args...))
}

func (s *saved) addSuite(dir string) error {
	var suite results.Suite
	if err := results.Read(dir, &suite); err != nil || !s.first(dir) {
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
	if suite.Shards == nil { // An older result does not say what it is a shard of.
		suite.Shards = results.ShardsOf(suite.Shard, "")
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
		if results.Read(inner, &hunt) == nil && hunt.Plays != nil { // A merged suite lists hunts too.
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
	if err := results.Read(dir, hunt); err != nil || !s.first(dir) {
		return err
	}
	if slices.Contains(hunt.Plays, nil) || slices.Contains(hunt.All(), nil) {
		return damaged(dir, "a play or a finding is null")
	}
	if !slices.Contains(expect.Statuses, hunt.Status) {
		return damaged(dir, "%.60q is no status", hunt.Status)
	}
	for _, kind := range survey.Kinds {
		for _, f := range *hunt.List(kind) {
			// Results move between machines, so only the last folder of a saved path is of use.
			f.Scenario = filepath.Join(dir, kind.Folder(), folder.Slug(filepath.Base(filepath.Dir(f.Scenario))), folder.ScenarioFile)
		}
	}
	forgetMissingShards(hunt)
	apart := func(other *survey.Survey) bool { return !hunt.Complements(other) }
	for i, shards := range s.hunts {
		if !slices.ContainsFunc(shards, apart) {
			s.hunts[i] = append(shards, hunt)
			return nil
		}
	}
	s.hunts = append(s.hunts, []*survey.Survey{hunt})
	return nil
}
