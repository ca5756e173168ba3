package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

func (in *invocation) givesNoVerdict() {
	in.t.Helper()
	if result := decode[map[string]any](in); result["properties"] != nil || result["status"] != "error" {
		in.t.Errorf("it gave %v", result)
	}
}

// However few the descriptors, the run either works or says that it ran out.
func TestTooFewFileDescriptors(t *testing.T) {
	dir, failures := t.TempDir(), 0
	for limit := 35; limit <= 140; limit += 35 {
		in := command(t, dir, "run", "redis-contention", "--json").limited("-n "+strconv.Itoa(limit)).exits(exitPassed, exitOpen)
		if in.ProcessState.ExitCode() == exitOpen {
			failures++
			in.says("too many open files").givesNoVerdict()
		}
	}
	if failures == 0 {
		t.Error("no limit was low enough to matter")
	}
}

func TestAHistoryThatCannotBeWritten(t *testing.T) {
	command(t, t.TempDir(), "run", "no-lock", "--json").limited("-f 32").exits(exitOpen).says("file too large").givesNoVerdict()
	command(t, t.TempDir(), "run", "no-lock", "--json", "--out", "/proc/lockpick").exits(exitOpen).says("/proc/lockpick").givesNoVerdict()
}

func TestAServerThatWillNotStart(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "redis-server", "#!/bin/sh\necho 'bind: Address already in use'\nexit 1\n")
	in := command(t, dir, "run", "redis-contention", "--json", "--out", "out")
	in.Env = append(in.Env, "PATH="+dir)
	in.exits(exitOpen).says("n1 died unasked", "Address already in use").givesNoVerdict()
	if _, err := os.Stat(filepath.Join(dir, "out", "history.jsonl")); err == nil {
		t.Error("a run that never began has claimed its folder")
	}
}

// held starts a run, and returns once one of its clients is paused for minutes.
func held(t *testing.T, dir, scenario string) *invocation {
	in := command(t, dir, "run", scenario, "--set", "ttl=5m", "--out", "out", "--json")
	if err := in.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the history shows a stopped client", func() bool {
		history, _ := os.ReadFile(filepath.Join(dir, "out", "history.jsonl"))
		return bytes.Contains(history, []byte("seen stopped"))
	})
	return in
}

func TestAServerThatDiesUnasked(t *testing.T) {
	dir := t.TempDir()
	in := held(t, dir, "redis-gc-pause")
	processes, _ := traces(strconv.Itoa(in.Process.Pid), dir)
	// Of our own descendants, only the server works in a folder of its own.
	server := processes[slices.IndexFunc(processes, func(cwd string) bool {
		folder, _ := os.Readlink(cwd)
		return filepath.Base(folder) == "n1"
	})]
	pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(server)))
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	in.exits(exitOpen).says("n1 died unasked").givesNoVerdict()
	command(t, dir, "check", "out/history.jsonl").exits(exitOpen)
}
