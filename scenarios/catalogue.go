package scenarios

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/internal/suggest"
)

//go:embed catalogue
var catalogue embed.FS

func catalogueFiles() []string {
	files, _ := fs.Glob(catalogue, "catalogue/*/*.yaml") // the pattern is well formed
	return files
}

func nameOf(file string) string { return strings.TrimSuffix(path.Base(file), ".yaml") }

func builtIn(file string) (*Scenario, error) {
	data, err := catalogue.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return Parse(nameOf(file), data)
}

// Catalogue returns the built-in scenarios.
func Catalogue() ([]*Scenario, error) { return loadAll(catalogueFiles(), builtIn) }

// Source returns a built-in scenario's file, as it was written.
func Source(name string) ([]byte, error) {
	file, err := suggest.Find("scenario", name, catalogueFiles(), nameOf)
	if err != nil {
		return nil, &InputError{Err: fmt.Errorf("%w (`lockpick list` shows them all)", err)}
	}
	return catalogue.ReadFile(file)
}

// Find returns the built-in scenario with this name, or the one in this file.
func Find(nameOrFile string) (*Scenario, error) {
	file, unknown := suggest.Find("scenario", nameOrFile, catalogueFiles(), nameOf)
	if unknown == nil {
		return builtIn(file)
	}
	if _, err := os.Stat(nameOrFile); err == nil || isYAML(nameOrFile) || strings.ContainsRune(nameOrFile, filepath.Separator) {
		return ReadFile(nameOrFile)
	}
	return nil, &InputError{Err: fmt.Errorf("%w (`lockpick list` shows them all)", unknown)}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// findInFolder returns every scenario in and below a folder, but not those of saved runs.
func findInFolder(dir string) ([]*Scenario, error) {
	var files []string
	err := filepath.WalkDir(dir+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case filepath.Clean(file) == filepath.Clean(dir):
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || HoldsRun(file)):
			return fs.SkipDir
		case !entry.IsDir() && isYAML(file) && !strings.HasPrefix(entry.Name(), "."):
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .yaml files", dir)
	}
	if err != nil {
		return nil, &InputError{Err: err}
	}
	return loadAll(files, ReadFile)
}

func isYAML(file string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(file)))
}

func loadAll(files []string, load func(string) (*Scenario, error)) (all []*Scenario, err error) {
	all = make([]*Scenario, len(files))
	for i, file := range files {
		if all[i], err = load(file); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// These files make a folder that of a saved run, suite or hunt.
const (
	HistoryFile = "history.jsonl"
	ResultFile  = "result.json"
)

// HoldsRun reports whether a folder holds results. A search for scenarios leaves those out.
func HoldsRun(dir string) bool {
	for _, name := range []string{HistoryFile, ResultFile} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return true
		}
	}
	return false
}
