package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// plant writes a file of the user's, and the folders that it needs.
func plant(t *testing.T, dir, name, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
	return write(t, dir, name, text)
}

func TestNoCommandReplacesAUsersFile(t *testing.T) {
	for args, names := range map[string][]string{
		"run no-lock --out o":                     {"o/report.html", "o/timeline.svg", "o/result.json", "o/history.jsonl", "o/resolved-scenario.yaml"},
		"run no-lock --repeat 3 --out o":          {"o/report.html", "o/3/report.html", "o/2"},
		"suite no-lock --out o":                   {"o/report.html", "o/summary.md", "o/no-lock/timeline.svg"},
		"suite no-lock --junit j.xml":             {"j.xml"},
		"hunt --lock redis --out o":               {"o/summary.md", "o/findings", "o/findings/1-data/scenario.yaml", "o/limits/1-data/logs/a.log"},
		"compare --locks redis --out o":           {"o/report.md", "o/report.html"},
		"check SAVED/history.jsonl --out o":       {"o/report.html", "o/timeline.svg"},
		"report SAVED --out o":                    {"o/report.html", "o/summary.md"},
		"report SAVED --out o --junit j.xml":      {"j.xml"},
		"driver init --lang python o":             {"o/README.md", "o/run.sh"},
		"driver verify --lock redis --out o/file": {"o/file"},
	} {
		saved, err := filepath.Abs("testdata/format-1")
		require.NoError(t, err)
		for _, name := range names {
			dir := t.TempDir()
			plant(t, dir, name, "the user's own\n")
			before := contentsOf(t, dir)
			words := strings.Fields(args)
			words[1] = strings.Replace(words[1], "SAVED", saved, 1)
			command(t, dir, words...).exits(exitUsage).says(name)
			assert.Equal(t, before, contentsOf(t, dir), args)
		}
	}
}

func TestALinkIsNotWrittenThrough(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink("elsewhere.html", filepath.Join(dir, "report.html")))
	command(t, dir, "run", "no-lock", "--out", ".").exits(exitUsage).says("report.html")
	assert.NoFileExists(t, filepath.Join(dir, "elsewhere.html"))
}

func TestARunLeavesItsNeighboursAlone(t *testing.T) {
	dir := t.TempDir()
	mine := map[string]string{"scenario.yaml": lostUpdate, "summary.md": "notes", "findings/todo.txt": "more notes"}
	for name, text := range mine {
		plant(t, dir, name, text)
	}
	command(t, dir, "run", "scenario.yaml", "--out", ".").exits(exitFailed)
	for name, text := range mine {
		assert.Equal(t, text, read(t, dir, name))
	}
	write(t, dir, "report.html", "the user's own")
	command(t, dir, "report", ".").exits(exitUsage).says("report.html", "did not write")
}

func TestAConvertedLogIsNotTakenForAnInterruptedRun(t *testing.T) {
	dir := t.TempDir()
	plant(t, dir, "history.jsonl", `{"format":"lockpick","version":1}`+"\n")
	plant(t, dir, "logs/shop.log", "the user's own\n")
	before := contentsOf(t, dir)
	command(t, dir, "run", "no-lock", "--out", ".").exits(exitUsage)
	assert.Equal(t, before, contentsOf(t, dir))
}
