package results

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/lockpick/lockpick/internal/results/folder"
)

// The files that Lockpick writes into each kind of folder. A run only appends to its logs, and
// leaves a scenario.yaml alone, but a hunt copies each finding's folder whole.
var (
	reportFiles  = []string{folder.HistoryFile, folder.ResultFile, folder.PageFile, folder.TimelineFile}
	runFiles     = append(slices.Clip(reportFiles), folder.ResolvedFile)
	indexFiles   = []string{folder.ResultFile, folder.PageFile, folder.SummaryFile}
	findingFiles = append(slices.Clip(runFiles), folder.ScenarioFile, folder.LogFiles)
)

// outputs gives, for each command, patterns for the files that it may write under --out.
// A suite and a repeat add their runs' folders once they know them.
var outputs = map[string][]string{
	"run":     runFiles,
	"check":   reportFiles,
	"suite":   indexFiles,
	"report":  slices.Concat(runFiles, indexFiles),
	"hunt":    slices.Concat(indexFiles, under(findingFiles, "findings/[1-9]*-*", "weaknesses/[1-9]*-*", "limits/[1-9]*-*")),
	"compare": slices.Concat([]string{folder.ResultFile, folder.PageFile, folder.MarkdownFile}, under(runFiles, "*/*-*")),
}

// signatures tell Lockpick's files, of any version, from others of the same name.
var signatures = map[string]*regexp.Regexp{
	folder.HistoryFile:  regexp.MustCompile(`^\{"format":"lockpick"`),
	folder.ResultFile:   regexp.MustCompile(`(?s)^\{\n  ".*\n  "(conclusion|counts|properties)": `),
	folder.PageFile:     regexp.MustCompile(`(?s)^<!doctype html>.* · Lockpick</title>\n<style>`),
	folder.TimelineFile: regexp.MustCompile(`^<svg xmlns="http://www.w3.org/2000/svg" class="chart" `),
	folder.SummaryFile:  regexp.MustCompile(`^## Lockpick · `),
	folder.MarkdownFile: regexp.MustCompile(`(?m)^Rerun:\W*lockpick compare`),
}

var junitSignature = regexp.MustCompile(`^<\?xml .*\n<testsuites>\n  <testsuite name="lockpick" `)

// signedWithin is how far into a file its signature is looked for.
const signedWithin = 1 << 20

func under(files []string, folders ...string) (paths []string) {
	for _, dir := range folders {
		for _, file := range files {
			paths = append(paths, dir+"/"+file)
		}
	}
	return paths
}

// Out is the folder that a command was told to write into.
type Out struct {
	Path     string // With none, the command gets a new folder.
	Progress func(format string, args ...any)

	patterns []string
	held     *os.File
}

// Guard refuses the folder if the command could overwrite a file there that Lockpick did not write.
func (o *Out) Guard(command string) error {
	o.patterns = outputs[command]
	_, err := ownFiles(o.Path, o.patterns)
	return err
}

// Take returns the folder for a command that runs scenarios, and holds it until Close. It sets aside
// what an interrupted command left there. A suite or a repeat names the folders that its runs will get.
func (o *Out) Take(name string, runs ...string) (string, error) {
	if info, err := os.Stat(o.Path); err == nil && info.IsDir() {
		if err := o.hold(o.Path); err != nil {
			return "", err
		}
		if err := o.clear(slices.Concat(o.patterns, under(runFiles, runs...))); err != nil {
			return "", err
		}
	}
	dir, err := folder.Choose(o.Path, name)
	if err == nil && o.held == nil {
		err = o.hold(dir)
	}
	return dir, err
}

// hold locks a folder, which tells a command that is still at work from one that was interrupted.
func (o *Out) hold(dir string) (err error) {
	if o.held, err = os.Open(dir); err != nil {
		return err
	}
	// Some network file systems have no such locks, which is no reason to refuse them.
	if err := syscall.Flock(int(o.held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return BadInput("%s already holds a run, which is still going; choose another --out", dir)
	}
	return nil
}

// Close lets go of the folder.
func (o *Out) Close() error {
	if o.held == nil {
		return nil
	}
	return o.held.Close()
}

// ownFiles names the files under out that match the patterns, and refuses any that Lockpick did not write.
func ownFiles(out string, patterns []string) (own []string, err error) {
	if out == "" {
		return nil, nil
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(out), pattern) // The patterns are well formed.
		// Glob does not see a link to nowhere, through which a write would leave the folder.
		for _, name := range append(names, pattern) {
			if path := filepath.Join(out, name); isForeign(path) {
				return nil, BadInput("this would overwrite %s, which Lockpick did not write; move it, or choose another --out", path)
			}
		}
		for dir := filepath.Dir(pattern); dir != "."; dir = filepath.Dir(dir) {
			path := filepath.Join(out, dir)
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				return nil, BadInput("%s is a file, where Lockpick needs a folder; move it, or choose another --out", path)
			}
		}
		own = append(own, names...)
	}
	return slices.Compact(slices.Sorted(slices.Values(own))), nil
}

// GuardInPlace refuses to rebuild a run's report over a file of the user's.
func GuardInPlace(dir string) error {
	if _, err := Stat(filepath.Join(dir, folder.HistoryFile)); err != nil {
		return err
	}
	for _, name := range reportFiles {
		if path := filepath.Join(dir, name); name != folder.HistoryFile && isForeign(path) {
			return BadInput("this would overwrite %s, which Lockpick did not write; move it, or give an --out", path)
		}
	}
	return nil
}

// GuardJUnit accepts a new or empty file, a stream such as /dev/stdout, or a JUnit file of Lockpick's.
func GuardJUnit(path, out string) error {
	if path == "" {
		return nil
	}
	if name := filepath.Base(path); signatures[name] != nil || slices.Contains(findingFiles, name) || filepath.Clean(path) == filepath.Clean(out) {
		return BadInput("--junit %s would overwrite another of the results; name an .xml file", path)
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return BadInput("%s is a folder; --junit takes a file", path)
	case err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isSigned(path, junitSignature):
		return BadInput("this would overwrite %s, which Lockpick did not write; move it, or choose another --junit", path)
	}
	return nil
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
