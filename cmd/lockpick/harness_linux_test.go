package main

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// limited runs the command under a shell's ulimit.
func (in *invocation) limited(limit string) *invocation {
	in.Args = append([]string{"sh", "-c", "ulimit " + limit + `; exec "$@"`, "sh", in.Path}, in.Args[1:]...)
	in.Path = "/bin/sh"
	return in
}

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
