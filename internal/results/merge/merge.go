// Package merge finds saved runs, suites and hunts, judges their histories again, and makes one result of them.
package merge

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/results/judge"
	"github.com/lockpick/lockpick/reports"
)

// Result is what some folders come to.
type Result struct {
	Report reports.Printer // a run, a hunt or a suite
	Suite  *results.Suite  // the suite that it amounts to
}

// Folders merges what dirs hold into out, or with no out into a new folder. One run's folder, with no out, is rebuilt in place.
func Folders(dirs []string, out string, progress func(format string, args ...any)) (Result, error) {
	found, err := findSaved(dirs, progress)
	if err != nil {
		return Result{}, err
	}
	alone := len(dirs) == 1 && folder.HoldsHistory(dirs[0])
	if alone && out == "" {
		out, err = dirs[0], results.GuardInPlace(dirs[0])
	} else {
		out, err = folder.Choose(out, "report")
	}
	switch {
	case err != nil:
		return Result{}, err
	case alone:
		run, err := rebuildRun(dirs[0], out)
		if err != nil {
			return Result{}, err
		}
		return Result{run, results.NewSuite([]results.Entry{run.Entry(0)}, 0)}, nil
	case len(found.hunts) == 1 && len(found.runs)+len(found.shards) == 0:
		hunt, err := rebuildHunt(found.hunts[0], out)
		if err != nil {
			return Result{}, err
		}
		return Result{hunt, results.NewSuite([]results.Entry{hunt.Entry()}, seconds(hunt.Seconds))}, nil
	}
	return found.merge(out)
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (s *saved) merge(out string) (Result, error) {
	var entries []results.Entry
	for _, run := range s.runs {
		entries = append(entries, run.rebuild(out))
	}
	var huntShards []results.Shard
	for _, shards := range s.hunts {
		for _, shard := range shards {
			huntShards = append(huntShards, results.ShardsOf(shard.Shard, shard.Identity())...)
		}
		dir, err := folder.New(out, "hunt-"+shards[0].Lock)
		if err != nil {
			return Result{}, err
		}
		hunt, err := rebuildHunt(shards, dir)
		if err != nil {
			return Result{}, err
		}
		entries = append(entries, hunt.Entry())
	}
	all := results.NewSuite(entries, seconds(s.seconds), s.shards...) // It keeps its shards, so that a later merge can complete it.
	all.Merged = true
	missing, misfits := auditShards(s.shards)
	_, huntMisfits := auditShards(huntShards) // Each hunt names its own missing shards.
	all.Incomplete(slices.Concat(missing, misfits, huntMisfits)...)
	report := reports.Suite{Suite: all}
	return Result{report, all}, report.Save(out)
}

// rebuild turns a run that cannot be judged again into an error, whatever it was.
func (r savedRun) rebuild(out string) results.Entry {
	if r.dir == "" {
		return r.entry
	}
	dir, err := folder.New(out, filepath.Base(r.dir))
	if err != nil {
		return r.entry.Failed(err)
	}
	run, err := rebuildRun(r.dir, dir)
	if err != nil {
		return r.entry.Failed(err)
	}
	entry := run.Entry(seconds(r.entry.Seconds))
	entry.Name = cmp.Or(entry.Name, r.entry.Name)
	return entry
}

func rebuildRun(from, to string) (*reports.Run, error) {
	if from != to {
		if err := copyRun(from, to); err != nil {
			return nil, err
		}
	}
	return judge.Again(from, to)
}

// rebuildHunt takes the tallies as saved: a hunt keeps the histories of its findings alone.
func rebuildHunt(shards []*survey.Survey, out string) (*reports.Hunt, error) {
	hunt := &reports.Hunt{Survey: survey.Merge(shards), Merged: true}
	noteMissingShards(hunt.Survey)
	for _, kind := range survey.Kinds {
		for i, f := range *hunt.List(kind) {
			dir, err := folder.New(filepath.Join(out, kind.Folder()), fmt.Sprintf("%d-%s", i+1, f.Property))
			if err != nil {
				return nil, err
			}
			if err := copyFinding(f, dir, hunt.RunFlags); err != nil {
				return nil, err
			}
		}
	}
	return hunt, hunt.Save(out)
}

// copyFinding gives the copy a command of its own, since the original may have been saved on another machine.
func copyFinding(f *survey.Finding, dir string, runFlags []string) error {
	if err := copyRun(filepath.Dir(f.Scenario), dir); err != nil {
		return err
	}
	f.Scenario = filepath.Join(dir, folder.ScenarioFile)
	command := reports.RunCommand(f.Scenario, runFlags...)
	if err := history.Relabel(filepath.Join(dir, folder.HistoryFile), func(h *history.Header) { h.Scenario.Command = command }); err != nil {
		return results.BadInput("%s: %w", dir, err)
	}
	run, err := judge.Again(dir, dir)
	if err == nil {
		f.Report = run.Path
	}
	return err
}

// copyRun copies what a run recorded. Only the history has to be there, and a log that is in the way is kept.
func copyRun(from, to string) error {
	if err := copyFile(from, to, folder.HistoryFile); err != nil {
		return err
	}
	logs, _ := fs.Glob(os.DirFS(from), folder.LogFiles) // The pattern is well formed.
	for _, name := range logs {
		if err := copyFile(from, to, name); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return folder.CopyScenario(from, to)
}

func copyFile(from, to, name string) error {
	if _, err := results.Stat(filepath.Join(from, name)); err != nil {
		return err
	}
	in, err := os.Open(filepath.Join(from, name))
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // It is only read.
	if err := os.MkdirAll(filepath.Join(to, filepath.Dir(name)), 0o755); err != nil {
		return err
	}
	out, err := folder.Create(to, name)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
