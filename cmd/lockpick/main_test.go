package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/cmd/lockpick/serve"
	"github.com/lockpick/lockpick/internal/cluster/docker"
	"github.com/lockpick/lockpick/internal/results"
)

// asProduct makes the test binary act as lockpick, so that the race detector covers it too.
const asProduct = "LOCKPICK_TEST_AS_PRODUCT"

func TestMain(m *testing.M) {
	if os.Getenv(asProduct) != "" {
		os.Exit(execute(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// invocation is one use of the command, in a folder of its own.
type invocation struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func command(t *testing.T, dir string, args ...string) *invocation {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	in := &invocation{Cmd: exec.CommandContext(t.Context(), self, args...), t: t}
	in.Dir, in.Stdout, in.Stderr = dir, &in.stdout, &in.stderr
	in.Env = append(os.Environ(), asProduct+"=1", docker.NoPull+"=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	return in
}

// served returns a shell command that serves a built-in lock, as a user's driver would.
func served(lock string) string { return "'" + strings.Join(serve.Command(lock), "' '") + "'" }

// limited runs the command under a shell's ulimit.
func (in *invocation) limited(limit string) *invocation {
	in.Args = append([]string{"sh", "-c", "ulimit " + limit + `; exec "$@"`, "sh", in.Path}, in.Args[1:]...)
	in.Path = "/bin/sh"
	return in
}

// exits runs the command, or waits for it, and checks its exit code.
func (in *invocation) exits(want ...int) *invocation {
	in.t.Helper()
	if in.Process == nil {
		if err := in.Start(); err != nil {
			in.t.Fatal(err)
		}
	}
	_ = in.Wait()
	for _, code := range want {
		if in.ProcessState.ExitCode() == code {
			return in
		}
	}
	in.t.Fatalf("%v: %v, want exit %v\n%s%.4000s", in.Args[1:], in.ProcessState, want, &in.stderr, &in.stdout)
	return nil
}

func (in *invocation) says(texts ...string) *invocation {
	in.t.Helper()
	all := strings.Join(strings.Fields(in.stderr.String()+in.stdout.String()), " ")
	for _, text := range texts {
		if !strings.Contains(all, text) {
			in.t.Errorf("%v does not say %q:\n%s", in.Args[1:], text, all)
		}
	}
	return in
}

func decode[T any](in *invocation) T {
	in.t.Helper()
	var value T
	if err := json.Unmarshal(in.stdout.Bytes(), &value); err != nil {
		in.t.Fatalf("stdout is not one JSON value: %v\n%s", err, &in.stdout)
	}
	return value
}

// verdicts checks the verdicts in a command's JSON.
func (in *invocation) verdicts(want map[checker.Property]checker.Verdict) results.Run {
	in.t.Helper()
	run := decode[results.Run](in)
	for property, verdict := range want {
		if got := run.Properties[property]; got.Verdict != verdict {
			in.t.Errorf("%v: %s is %+v, want %s", in.Args[1:], property, got, verdict)
		}
	}
	return run
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
