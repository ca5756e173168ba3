package results

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// asideFolder takes what an interrupted command left. It is hidden, so that `report` does not count it.
const asideFolder = ".interrupted"

// isUnfinished reports whether a folder lacks the result of a command that ran to its end.
func isUnfinished(out string) bool {
	var result struct {
		Interrupted, Merged bool
		RunsNotRun          int `json:"runs_not_run"`
		Scenarios           []Entry
	}
	if err := Read(out, &result); err != nil {
		return errors.Is(err, fs.ErrNotExist) && (!folder.HoldsHistory(out) || wasRunIn(out))
	}
	cutOff := slices.ContainsFunc(result.Scenarios, func(e Entry) bool { return e.NotRun })
	return !result.Merged && (result.Interrupted || result.RunsNotRun > 0 || cutOff)
}

// wasRunIn tells a run's history from one that the user converted or copied there.
func wasRunIn(dir string) bool {
	started, err := folder.ReadHistory(dir, func(r *history.Reader) (bool, error) { return !r.Header().Started.IsZero(), nil })
	_, noLogs := os.Lstat(filepath.Join(dir, folder.LogsFolder))
	return err == nil && started && noLogs == nil
}

// clear moves what an interrupted command left to a new folder within, so that a second try loses nothing of the first.
func (o *Out) clear(patterns []string) error {
	own, err := ownFiles(o.Path, patterns)
	if err != nil || !slices.ContainsFunc(own, isRecord) {
		return err
	}
	if !isUnfinished(o.Path) {
		return folder.Taken(o.Path)
	}
	aside, err := folder.New(filepath.Join(o.Path, asideFolder), "try")
	if err != nil {
		return err
	}
	for _, name := range own {
		if err := move(filepath.Join(o.Path, name), filepath.Join(aside, name)); err != nil {
			return err
		}
	}
	o.Progress("Moved what an interrupted command left in %s to %s", o.Path, aside)
	return nil
}

// move takes a scenario along with its history, because the path to its driver has to be rewritten.
func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	switch filepath.Base(from) {
	case folder.ScenarioFile, folder.ResolvedFile:
		return nil
	case folder.HistoryFile:
		if err := folder.MoveScenario(filepath.Dir(from), filepath.Dir(to)); err != nil {
			return err
		}
	}
	return os.Rename(from, to)
}

// isRecord reports whether a file cannot be made again from the others.
func isRecord(name string) bool {
	return filepath.Base(name) == folder.HistoryFile || filepath.Base(name) == folder.ResultFile
}
