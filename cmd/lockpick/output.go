package main

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/lockpick/lockpick/internal/results/folder"
)

// The files that Lockpick writes into each kind of folder. A run only appends to its logs, and
// leaves a scenario.yaml alone, but a hunt copies each finding's folder whole.
var (
	reportFiles  = []string{folder.HistoryFile, folder.ResultFile, "report.html", "timeline.svg"}
	runFiles     = append(slices.Clip(reportFiles), folder.ResolvedFile)
	indexFiles   = []string{folder.ResultFile, "report.html", "summary.md"}
	findingFiles = append(slices.Clip(runFiles), folder.ScenarioFile, folder.LogsFolder+"/*.log")
)

// outputs gives, for each command, patterns for the files that it may write under --out.
// A suite and a repeat add their runs' folders once they know them.
var outputs = map[string][]string{
	"run":     runFiles,
	"check":   reportFiles,
	"suite":   indexFiles,
	"report":  slices.Concat(runFiles, indexFiles),
	"hunt":    slices.Concat(indexFiles, under(findingFiles, "findings/[1-9]*-*", "weaknesses/[1-9]*-*", "limits/[1-9]*-*")),
	"compare": slices.Concat([]string{folder.ResultFile, "report.html", "report.md"}, under(runFiles, "*/*-*")),
}

// signatures tell Lockpick's files, of any version, from others of the same name.
var signatures = map[string]*regexp.Regexp{
	folder.HistoryFile: regexp.MustCompile(`^\{"format":"lockpick"`),
	folder.ResultFile:  regexp.MustCompile(`(?s)^\{\n  ".*\n  "(conclusion|counts|properties)": `),
	"report.html":      regexp.MustCompile(`(?s)^<!doctype html>.* · Lockpick</title>\n<style>`),
	"timeline.svg":     regexp.MustCompile(`^<svg xmlns="http://www.w3.org/2000/svg" class="chart" `),
	"summary.md":       regexp.MustCompile(`^## Lockpick · `),
	"report.md":        regexp.MustCompile(`(?m)^Rerun:\W*lockpick compare`),
}

var junitSignature = regexp.MustCompile(`^<\?xml .*\n<testsuites>\n  <testsuite name="lockpick" `)

// signedWithin is how far into a file its signature is looked for.
const signedWithin = 1 << 20

func under(files []string, folders ...string) (paths []string) {
	for _, folder := range folders {
		for _, file := range files {
			paths = append(paths, folder+"/"+file)
		}
	}
	return paths
}

// folder returns the folder for a command that runs scenarios, and holds it until the command ends.
// The patterns are for the files that outputs does not list.
func (a *app) folder(name string, patterns ...string) (string, error) {
	if info, err := os.Stat(a.out); err == nil && info.IsDir() {
		if a.held, err = lockFolder(a.out); err != nil {
			return "", err
		}
		own, err := ownFiles(a.out, slices.Concat(a.outputs, patterns))
		if err == nil && slices.ContainsFunc(own, isRecord) {
			if !isUnfinished(a.out) {
				return "", usage("%s already holds a run; choose another --out", a.out)
			}
			err = setAside(a.out, own)
		}
		if err != nil {
			return "", err
		}
	}
	dir, err := folder.Choose(a.out, name)
	if err == nil && a.held == nil {
		a.held, err = lockFolder(dir)
	}
	return dir, err
}

// isRecord reports whether a file cannot be made again from the others.
func isRecord(name string) bool {
	return filepath.Base(name) == folder.HistoryFile || filepath.Base(name) == folder.ResultFile
}

// ownFiles names the files under out that match the patterns, and refuses any that Lockpick did not write.
func ownFiles(out string, patterns []string) (own []string, err error) {
	if out == "" {
		return nil, nil
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(out), pattern) // the patterns are well formed
		// Glob does not see a link to nowhere, through which a write would leave the folder.
		for _, name := range append(names, pattern) {
			if path := filepath.Join(out, name); isForeign(path) {
				return nil, usage("this would overwrite %s, which Lockpick did not write; move it, or choose another --out", path)
			}
		}
		if err := checkFolders(out, filepath.Dir(pattern)); err != nil {
			return nil, err
		}
		own = append(own, names...)
	}
	return slices.Compact(slices.Sorted(slices.Values(own))), nil
}

// checkFolders refuses a file that stands where a folder must be made.
func checkFolders(out, folder string) error {
	for ; folder != "."; folder = filepath.Dir(folder) {
		path := filepath.Join(out, folder)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return usage("%s is a file, where Lockpick needs a folder; move it, or choose another --out", path)
		}
	}
	return nil
}

// checkInPlace refuses to rebuild a run's report over a file of the user's.
func checkInPlace(dir string) error {
	if _, err := statSaved(filepath.Join(dir, folder.HistoryFile)); err != nil {
		return err
	}
	for _, name := range reportFiles {
		if path := filepath.Join(dir, name); name != folder.HistoryFile && isForeign(path) {
			return usage("this would overwrite %s, which Lockpick did not write; move it, or give an --out", path)
		}
	}
	return nil
}

// checkJUnit accepts a new or empty file, a stream such as /dev/stdout, or a JUnit file of Lockpick's.
func checkJUnit(path, out string) error {
	if path == "" {
		return nil
	}
	if name := filepath.Base(path); signatures[name] != nil || slices.Contains(findingFiles, name) || filepath.Clean(path) == filepath.Clean(out) {
		return usage("--junit %s would overwrite another of the results; name an .xml file", path)
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return usage("%s is a folder; --junit takes a file", path)
	case err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isSigned(path, junitSignature):
		return usage("this would overwrite %s, which Lockpick did not write; move it, or choose another --junit", path)
	}
	return nil
}

func isPresent(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isForeign reports whether something that Lockpick did not write lies at a path.
func isForeign(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err == nil
	}
	if signature := signatures[filepath.Base(path)]; signature != nil {
		return !isSigned(path, signature)
	}
	// A scenario or a log bears no mark, and is known by its run's history.
	run := filepath.Dir(path)
	if filepath.Base(run) == folder.LogsFolder {
		run = filepath.Dir(run)
	}
	return !isSigned(filepath.Join(run, folder.HistoryFile), signatures[folder.HistoryFile])
}

func isSigned(path string, signature *regexp.Regexp) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // It is only read.
	start, err := io.ReadAll(io.LimitReader(file, signedWithin))
	return err == nil && signature.Match(start)
}
