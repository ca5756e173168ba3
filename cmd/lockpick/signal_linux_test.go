package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// traces returns the /proc entry of a process and of all below it, and the
// folders that they work in, other than own.
func traces(pid, own string) (processes, folders []string) {
	processes = []string{"/proc/" + pid + "/cwd"} // unlike the rest of the entry, it is gone for a zombie
	if cwd, _ := os.Readlink(processes[0]); cwd != own && cwd != "/" {
		folders = append(folders, cwd)
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			more, moreFolders := traces(child, own)
			processes, folders = append(processes, more...), append(folders, moreFolders...)
		}
	}
	return processes, folders
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestASignalLeavesOnlyTheHistory(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			dir := t.TempDir()
			in := held(t, dir, "redlock-gc-pause")
			processes, folders := traces(strconv.Itoa(in.Process.Pid), dir)
			if len(processes) < 9 || len(folders) < 5 {
				t.Fatalf("found %v in %v; want the harness, its supervisor, five servers and two clients", processes, folders)
			}
			if err := in.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			in.exits(exitOpen, -1)
			eventually(t, "every process and temporary file is gone", func() bool {
				return !slices.ContainsFunc(processes, exists) && !slices.ContainsFunc(folders, exists)
			})
		})
	}
}
