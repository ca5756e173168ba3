package scenarios

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/internal/cluster/backends"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project makes a folder with a driver in svc/, which is the working folder, and saves a scenario that uses it.
func project(t *testing.T, git bool, driver string) (root string) {
	t.Helper()
	root, err := realPath(t.TempDir())
	must(t, err)
	root = filepath.Join(root, "my project")
	for _, dir := range []string{"svc/results/findings/1-data", "tests"} {
		must(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	if git {
		must(t, os.Mkdir(filepath.Join(root, ".git"), 0o755))
	}
	must(t, os.WriteFile(filepath.Join(root, "svc/lock.sh"), []byte("#!/bin/sh\necho serving\n"), 0o755))
	t.Chdir(filepath.Join(root, "svc"))
	s := Scenario{Driver: strings.ReplaceAll(driver, "ROOT", root), Backend: "redis", Steps: Steps{Heal{}}}
	must(t, s.Save("results/findings/1-data/scenario.yaml"))
	t.Chdir(t.TempDir())
	return root
}

const savedFinding = "svc/results/findings/1-data/scenario.yaml"

func startsDriver(t *testing.T, file string) {
	t.Helper()
	s, err := ReadFile(file)
	must(t, err)
	must(t, s.checkDriverDir())
	cmd := exec.Command("/bin/sh", "-c", s.Driver)
	cmd.Dir = s.DriverDir
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "serving\n" {
		t.Errorf("%s in %s: %v: %s", s.Driver, s.DriverDir, err, out)
	}
}

func TestASavedScenarioRunsAfterItsProjectMoves(t *testing.T) {
	for _, driver := range []string{
		"./lock.sh", "sh lock.sh", `"ROOT/svc/lock.sh"`, `sh 'ROOT/svc/lock.sh'`, `cd "ROOT/svc" && ./lock.sh`,
	} {
		for _, git := range []bool{false, true} {
			root := project(t, git, driver)
			moved := filepath.Join(t.TempDir(), "a clone")
			must(t, os.Rename(root, moved))
			startsDriver(t, filepath.Join(moved, savedFinding))
			text, err := os.ReadFile(filepath.Join(moved, savedFinding))
			if must(t, err); strings.Contains(string(text), "my project") {
				t.Errorf("a path of this machine was saved:\n%s", text)
			}
		}
	}
}

func TestASavedScenarioRunsWhenCopiedWithinItsRepository(t *testing.T) {
	for _, driver := range []string{"./lock.sh", "sh lock.sh", "sh lock.*", `'ROOT/tests/../svc/lock.sh'`} {
		root := project(t, true, driver)
		copied := filepath.Join(root, "tests/regression.yaml")
		must(t, os.Rename(filepath.Join(root, savedFinding), copied))
		startsDriver(t, copied)
	}
}

func TestASavedScenarioRunsWhenItsProjectJoinsALargerRepository(t *testing.T) {
	root, outer := project(t, true, "./lock.sh"), t.TempDir()
	must(t, os.Rename(filepath.Join(root, ".git"), filepath.Join(outer, ".git")))
	must(t, os.Mkdir(filepath.Join(outer, "svc"), 0o755))
	must(t, os.Rename(root, filepath.Join(outer, "shop")))
	startsDriver(t, filepath.Join(outer, "shop", savedFinding))
}

func TestACopyOutsideARepositorySaysWhatToChange(t *testing.T) {
	root := project(t, false, "./lock.sh")
	copied := filepath.Join(root, "tests/regression.yaml")
	must(t, os.Rename(filepath.Join(root, savedFinding), copied))
	s, err := ReadFile(copied)
	must(t, err)
	_, err = (Planner{Backends: backends.Specs()}).Plan(s)
	if bad, ok := errors.AsType[*InputError](err); !ok || bad.Line == 0 || !strings.Contains(err.Error(), "set driver-dir to") {
		t.Errorf("got %v", err)
	}
}

func TestAnAbsoluteFolderOutsideTheProjectIsKept(t *testing.T) {
	outside := t.TempDir()
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("s.yaml", []byte("driver: ./x\ndriver-dir: "+outside+"\nsteps: [heal]\n"), 0o644))
	s, err := ReadFile("s.yaml")
	must(t, err)
	must(t, s.Save("saved.yaml"))
	text, err := os.ReadFile("saved.yaml")
	if must(t, err); !strings.Contains(string(text), "driver-dir: "+outside+"\n") {
		t.Errorf("saved:\n%s", text)
	}
}
