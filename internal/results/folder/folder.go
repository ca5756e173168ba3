// Package folder names and makes the folders that runs are saved in.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/scenarios"
)

// The files in a folder of results. The search for scenarios needs two of the names, so it declares them.
const (
	HistoryFile  = scenarios.HistoryFile
	ScenarioFile = "scenario.yaml"
	ResolvedFile = "resolved-scenario.yaml" // takes the place of ScenarioFile where the user has one
	ResultFile   = scenarios.ResultFile
	PageFile     = "report.html"
	TimelineFile = "timeline.svg"
	SummaryFile  = "summary.md" // of a suite or a hunt
	MarkdownFile = "report.md"  // of a comparison
	LogsFolder   = "logs"
	LogFiles     = LogsFolder + "/*.log"
)

var notInNames = regexp.MustCompile(`[^\pL\pN_.-]+`)

// ownFiles lie beside the runs' folders in a suite's, or would make it look like a run's.
var ownFiles = []string{ResultFile, HistoryFile, PageFile, SummaryFile}

// Slug makes a name fit to be that of a run's folder.
func Slug(name string) string {
	slug := strings.Trim(notInNames.ReplaceAllString(name, "-"), ".-")
	if slug == "" {
		return "scenario"
	}
	if slices.Contains(ownFiles, strings.ToLower(slug)) {
		return strings.ReplaceAll(slug, ".", "-")
	}
	return strings.ToValidUTF8(slug[:min(len(slug), 100)], "")
}

// Choose returns the folder to write a run into: out, unless it already holds a
// run, or with no out a new one at runs/<name>/<time>.
func Choose(out, name string) (string, error) {
	if out != "" {
		if scenarios.HoldsRun(out) {
			return "", Taken(out)
		}
		if info, err := os.Stat(out); err == nil && !info.IsDir() {
			return "", &scenarios.InputError{Err: fmt.Errorf("%s is a file; --out takes a folder", out)}
		}
		return out, os.MkdirAll(out, 0o755)
	}
	return New(filepath.Join("runs", Slug(name)), time.Now().Format("20060102-150405"))
}

// New makes a folder that was not there, so that nothing is overwritten. A name that is taken gets a number.
func New(parent, name string) (string, error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	base := filepath.Join(parent, Slug(name))
	for dir, n := base, 2; ; dir, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// Taken returns the error for a folder that already holds a run.
func Taken(dir string) error {
	return &scenarios.InputError{Err: fmt.Errorf("%s already holds a run; choose another --out", dir)}
}

// Claim creates a run's history file. Of two runs given one folder, one gets it.
func Claim(dir string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Join(dir, LogsFolder), 0o755); err != nil {
		return nil, err
	}
	file, err := Create(dir, HistoryFile)
	if errors.Is(err, fs.ErrExist) {
		return nil, Taken(dir)
	}
	return file, err
}

// Create makes a file, and fails if it is there already.
func Create(dir, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
}

// HoldsHistory reports whether a folder is that of one run.
func HoldsHistory(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, HistoryFile))
	return err == nil
}

// ScenarioPath says where to save a run's scenario. It leaves alone a scenario.yaml that is there already.
func ScenarioPath(dir string) string {
	path := filepath.Join(dir, ScenarioFile)
	if _, err := os.Lstat(path); err == nil {
		return filepath.Join(dir, ResolvedFile)
	}
	return path
}

// savedScenario returns the scenario that a run saved in a folder, or "".
func savedScenario(dir string) string {
	for _, name := range []string{ResolvedFile, ScenarioFile} {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// CopyScenario copies a run's scenario, if it has one, to another run's folder,
// where it still leads to its driver.
func CopyScenario(from, to string) error {
	path := savedScenario(from)
	if path == "" {
		return nil
	}
	text, err := scenarios.TextFor(path, to)
	if err != nil {
		return err
	}
	return os.WriteFile(ScenarioPath(to), text, 0o644)
}

// MoveScenario is CopyScenario, but does not keep the original.
func MoveScenario(from, to string) error {
	path := savedScenario(from)
	if err := CopyScenario(from, to); err != nil || path == "" {
		return err
	}
	return os.Remove(path)
}

// ReadHistory hands read the history in a run's folder.
func ReadHistory[T any](dir string, read func(*history.Reader) (T, error)) (none T, err error) {
	file, err := os.Open(filepath.Join(dir, HistoryFile))
	if err != nil {
		return none, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	reader, err := history.NewReader(file)
	if err != nil {
		return none, err
	}
	return read(reader)
}

// Check reads back the history in a run's folder, so that its verdicts are
// exactly those that the saved file gives.
func Check(dir string) (*checker.Report, error) { return ReadHistory(dir, checker.Check) }
