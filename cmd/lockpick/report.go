package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/reports"
)

func (a *app) reportCommand() *cobra.Command {
	var junit string
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Rebuild and merge the reports of saved runs, suites and hunts",
		Long: "Judge saved histories again, and merge them into a new folder: runs, suites, hunts, their shards,\n" +
			"or any folder above those. One run's folder, with no --out, gets its report rebuilt in place.",
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&junit, "junit", "", "also write a JUnit XML file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkJUnit(junit, a.out); err != nil {
			return err
		}
		var result printer
		var suite *reports.Suite
		_, err := unlessInterrupted(cmd.Context(), func() (_ struct{}, err error) {
			result, suite, err = a.rebuild(args)
			return
		})
		if err != nil {
			return err
		}
		return a.finish(result, suite, junit)
	}
	return cmd
}

// rebuild returns what to show, and the suite that it amounts to.
func (a *app) rebuild(dirs []string) (printer, *reports.Suite, error) {
	found, err := findSaved(dirs)
	if err != nil {
		return nil, nil, err
	}
	alone := len(dirs) == 1 && holdsHistory(dirs[0])
	out := dirs[0]
	if alone && a.out == "" {
		err = checkInPlace(out)
	} else {
		out, err = folder.Choose(a.out, "report")
	}
	if err != nil {
		return nil, nil, err
	}
	switch {
	case alone:
		run, err := rebuildRun(dirs[0], out)
		if err != nil {
			return nil, nil, err
		}
		return run, reports.NewSuite([]reports.Entry{reports.NewEntry(run, 0)}, 0), nil
	case len(found.hunts) == 1 && len(found.runs)+len(found.shards) == 0:
		hunt, err := rebuildHunt(found.hunts[0], out)
		if err != nil {
			return nil, nil, err
		}
		return hunt, reports.NewSuite([]reports.Entry{hunt.Entry()}, seconds(hunt.Seconds)), nil
	}
	suite, err := found.merge(out)
	return suite, suite, err
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (s *saved) merge(out string) (*reports.Suite, error) {
	var entries []reports.Entry
	for _, run := range s.runs {
		entries = append(entries, run.rebuild(out))
	}
	var huntShards []reports.Shard
	for _, shards := range s.hunts {
		for _, shard := range shards {
			huntShards = append(huntShards, shardsOf(shard.Shard, huntIdentity(shard))...)
		}
		dir, err := newFolder(out, "hunt-"+shards[0].Lock)
		if err != nil {
			return nil, err
		}
		hunt, err := rebuildHunt(shards, dir)
		if err != nil {
			return nil, err
		}
		entries = append(entries, hunt.Entry())
	}
	suite := reports.NewSuite(entries, seconds(s.seconds))
	suite.Merged = true
	suite.SetShards(s.shards) // so that a later merge can complete it
	suite.Incomplete(slices.Concat(missingShards(s.shards), repeatedShards(s.shards), mixedShards(s.shards))...)
	suite.Incomplete(slices.Concat(repeatedShards(huntShards), mixedShards(huntShards))...) // each hunt names what it lacks
	return suite, suite.Save(out)
}

// rebuild turns a run that cannot be judged again into an error, whatever it was.
func (r savedRun) rebuild(out string) reports.Entry {
	if r.dir == "" {
		return r.entry
	}
	var run *reports.Run
	dir, err := newFolder(out, filepath.Base(r.dir))
	if err == nil {
		run, err = rebuildRun(r.dir, dir)
	}
	if err != nil {
		return reports.Entry{Name: r.entry.Name, Title: r.entry.Title, Backend: r.entry.Backend, Command: r.entry.Command, Outcome: failure(err)}
	}
	entry := reports.NewEntry(run, seconds(r.entry.Seconds))
	if entry.Name == "" {
		entry.Name = r.entry.Name
	}
	return entry
}

// newFolder makes a folder that was not there, so that nothing is overwritten.
func newFolder(parent, name string) (string, error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	base := filepath.Join(parent, folder.Slug(name))
	for dir, n := base, 2; ; dir, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

func rebuildRun(from, to string) (*reports.Run, error) {
	if _, err := statSaved(filepath.Join(from, folder.HistoryFile)); err != nil {
		return nil, err
	}
	if from != to {
		if err := copyRun(from, to); err != nil {
			return nil, err
		}
	}
	run, err := reportAgainst(to, func(h history.Header) (map[string]string, judge) {
		// The folder of a `lockpick check` was judged against no expectations, and stays so.
		var was reports.Entry
		want := h.Scenario.Expect
		if readResult(from, &was) == nil && was.Status != "" && was.Expect == nil {
			want = nil
		}
		// What was never a run, or was found to decide nothing, must not pass now.
		if want == nil && (h.Started.IsZero() || was.Status == expect.Inconclusive) {
			return nil, judgeCheck
		}
		return want, expect.Judge
	})
	if _, disk := errors.AsType[*fs.PathError](err); err != nil && !disk {
		err = usage("%s: %w", filepath.Join(from, folder.HistoryFile), err)
	}
	return run, err
}

// copyRun copies what a run recorded. Only the history has to be there, and a log that is in the way is kept.
func copyRun(from, to string) error {
	if err := copyFile(from, to, folder.HistoryFile); err != nil {
		return err
	}
	logs, _ := fs.Glob(os.DirFS(from), folder.LogsFolder+"/*.log") // the pattern is sound
	for _, name := range logs {
		if err := copyFile(from, to, name); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return folder.CopyScenario(from, to)
}

func copyFile(from, to, name string) error {
	if _, err := statSaved(filepath.Join(from, name)); err != nil {
		return err
	}
	in, err := os.Open(filepath.Join(from, name))
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // It is only read.
	path := filepath.Join(to, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// rebuildHunt takes the tallies as saved: a hunt keeps the histories of its findings alone.
func rebuildHunt(shards []*survey.Survey, out string) (*reports.Hunt, error) {
	hunt := &reports.Hunt{Survey: survey.Merge(shards), Merged: true}
	for _, gap := range missingShards(shardsOf(hunt.Shard, "")) {
		hunt.Conclusion += " " + gap
		hunt.Reasons = append(hunt.Reasons, gap)
		if hunt.Status == expect.Passed {
			hunt.Status = expect.Inconclusive
		}
	}
	for folder, findings := range findingsByFolder(hunt.Survey) {
		for i, f := range findings {
			dir, err := newFolder(filepath.Join(out, folder), fmt.Sprintf("%d-%s", i+1, f.Property))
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
	command := reports.CommandLine(append([]string{"run", f.Scenario}, runFlags...)...)
	if err := history.Relabel(filepath.Join(dir, folder.HistoryFile), func(h *history.Header) { h.Scenario.Command = command }); err != nil {
		return usage("%s: %w", dir, err)
	}
	run, err := rebuildRun(dir, dir)
	if err == nil {
		f.Report = run.Path
	}
	return err
}
