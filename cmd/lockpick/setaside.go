package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/reports"
)

// asideFolder takes what an interrupted command left. It is hidden, so that `report` does not count it.
const asideFolder = ".interrupted"

// isUnfinished reports whether a folder lacks the result of a command that ran to its end.
func isUnfinished(out string) bool {
	var result struct {
		Interrupted, Merged bool
		RunsNotRun          int `json:"runs_not_run"`
		Scenarios           []reports.Entry
	}
	if err := readResult(out, &result); err != nil {
		return errors.Is(err, fs.ErrNotExist) && (!holdsHistory(out) || wasRunIn(out))
	}
	cutOff := slices.ContainsFunc(result.Scenarios, func(e reports.Entry) bool { return e.NotRun })
	return !result.Merged && (result.Interrupted || result.RunsNotRun > 0 || cutOff)
}

// wasRunIn tells a run's history from one that the user converted or copied there.
func wasRunIn(dir string) bool {
	started, err := folder.ReadHistory(dir, func(r *history.Reader) (bool, error) { return !r.Header().Started.IsZero(), nil })
	return err == nil && started && isPresent(filepath.Join(dir, folder.LogsFolder))
}

// lockFolder tells a command that is still at work from one that was interrupted. The lock ends with its file.
func lockFolder(out string) (*os.File, error) {
	folder, err := os.Open(out)
	if err != nil {
		return nil, err
	}
	// Some network file systems have no such locks, which is no reason to refuse them.
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(usage("%s already holds a run, which is still going; choose another --out", out), folder.Close())
	}
	return folder, nil
}

// setAside moves files, named from out, to a new folder within it, so that a second try loses nothing of the first.
func setAside(out string, names []string) error {
	aside, err := newFolder(filepath.Join(out, asideFolder), "try")
	if err != nil {
		return err
	}
	for _, name := range names {
		from, to := filepath.Join(out, name), filepath.Join(aside, name)
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		if filepath.Base(name) == folder.HistoryFile {
			if err := folder.MoveScenario(filepath.Dir(from), filepath.Dir(to)); err != nil {
				return err
			}
		}
		if !isScenario(name) {
			if err := os.Rename(from, to); err != nil {
				return err
			}
		}
	}
	progress("Moved what an interrupted command left in %s to %s", out, aside)
	return nil
}

func isScenario(name string) bool {
	return filepath.Base(name) == folder.ScenarioFile || filepath.Base(name) == folder.ResolvedFile
}
