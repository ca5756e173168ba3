package lockpicktest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// corpus is the folder that keeps one test's findings, as scenarios.
type corpus string

var (
	unsafeInPath = regexp.MustCompile(`[^\pL\pN_/-]`)
	// A test runs in its package's folder, wherever that is checked out.
	driverDir = regexp.MustCompile(`(?m)^driver-dir:.*\n( .*\n)*`)
)

func corpusOf(t *testing.T) corpus {
	return corpus(filepath.Join("testdata", "lockpick", unsafeInPath.ReplaceAllString(t.Name(), "_")))
}

func (c corpus) scenarios(t *testing.T) (files []string) {
	t.Helper()
	entries, err := os.ReadDir(string(c))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".yaml" {
			files = append(files, filepath.Join(string(c), entry.Name()))
		}
	}
	return files
}

// add names a finding after its steps, so that one found twice is kept once.
func (c corpus) add(t *testing.T, f finding) (file string) {
	t.Helper()
	file = filepath.Join(string(c), fmt.Sprintf("%s-%.4x.yaml", f.Property, sha256.Sum256([]byte(strings.Join(f.Steps, "\n")))))
	text, err := os.ReadFile(f.Scenario)
	if err = errors.Join(err, os.MkdirAll(string(c), 0o755)); err == nil {
		err = os.WriteFile(file, driverDir.ReplaceAll(text, nil), 0o644)
	}
	if err != nil {
		t.Errorf("keeping the finding: %v", err)
	}
	return file
}
